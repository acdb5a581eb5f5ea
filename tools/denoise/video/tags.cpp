#include "tools/denoise/video/tags.h"

#include "tools/common/setting.h"

namespace cudafilters::denoise::video {
namespace {

// With the keys in lower case, since containers differ in that.
std::vector<std::pair<std::string, const AVDictionaryEntry*>> entries_of(const AVDictionary* tags) {
  std::vector<std::pair<std::string, const AVDictionaryEntry*>> entries;
  for (const AVDictionaryEntry* tag = nullptr;
       (tag = av_dict_get(tags, "", tag, AV_DICT_IGNORE_SUFFIX)) != nullptr;)
    entries.emplace_back(common::lower_case(tag->key), tag);
  return entries;
}

bool may_be_thumbnail(const std::string& key, std::string_view value) {
  const auto has = [](std::string_view text, const char* part) {
    return text.find(part) != std::string_view::npos;
  };
  // A picture in a tag is in Base64 or hexadecimal, which makes a longer word than any text has.
  constexpr size_t kLongestWord = 200;
  size_t word = 0;
  for (const char letter : value) {
    word = letter == ' ' ? 0 : word + 1;
    if (word > kLongestWord) return true;
  }
  return key == "xmp" || has(key, "thumb") || has(key, "cover") || has(key, "artwork") ||
         has(key, "picture") || has(value, "base64");
}

bool is_repeated(const AVDictionary* tags, const std::string& key, const char* value) {
  constexpr size_t kSuffix = std::string_view("-eng").size();
  return key.size() > kSuffix && key[key.size() - kSuffix] == '-' &&
         tag_of(tags, key.substr(0, key.size() - kSuffix).c_str()) == value;
}

// ISO 639-2 has two codes for these languages. Any other is returned as it is.
std::string other_spelling(const std::string& language) {
  constexpr std::pair<const char*, const char*> kCodes[] = {
      {"alb", "sqi"}, {"arm", "hye"}, {"baq", "eus"}, {"bur", "mya"}, {"chi", "zho"},
      {"cze", "ces"}, {"dut", "nld"}, {"fre", "fra"}, {"geo", "kat"}, {"ger", "deu"},
      {"gre", "ell"}, {"ice", "isl"}, {"mac", "mkd"}, {"mao", "mri"}, {"may", "msa"},
      {"per", "fas"}, {"rum", "ron"}, {"slo", "slk"}, {"tib", "bod"}, {"wel", "cym"}};
  for (const auto& [one, other] : kCodes) {
    if (language == one) return other;
    if (language == other) return one;
  }
  return language;
}

void fit_dates(const Task& task, const AVFormatContext& input, const Container& container,
               AVFormatContext& output) {
  const std::string created = tag_of(output.metadata, "creation_time");
  if (container.is({"avi"}) && !created.empty() && tag_of(output.metadata, "date").empty()) {
    av_dict_set(&output.metadata, "date", created.c_str(), 0);
    av_dict_set(&output.metadata, "creation_time", nullptr, 0);
  }
  if (!created.empty() && std::ranges::any_of(streams_of(input), [](const AVStream* stream) {
        return stream->codecpar->codec_id == AV_CODEC_ID_DVVIDEO;
      }))
    task.report.notice("of the recording dates within DV's frames, only the first is kept");
  if (container.is({"dv"}) && created.empty())
    task.report.notice("it has no recording date, so the .dv file states 1970, or to some 2070");
}

}  // namespace

void copy_tags(const Task& task, const AVDictionary* from, AVDictionary** to) {
  for (const auto& [key, tag] : entries_of(from)) {
    if (is_one_of(key, {"major_brand", "minor_version", "compatible_brands", "encoder"})) continue;
    if (drops(task, Part::kTags) && !is_one_of(key, {"filename", "mimetype"})) {
      tell_of_drop(task, Part::kTags, "the tags");
      continue;
    }
    if (task.options.filters.has_mask() && may_be_thumbnail(key, tag->value)) {
      task.report.notice("the tag " + key + " is left out, since it may hold the unmasked picture");
    } else {
      av_dict_set(to, tag->key, tag->value, 0);
    }
  }
}

void remove_statistics(AVDictionary** tags) {
  for (const auto& [key, tag] : entries_of(*tags)) {
    if (key.starts_with("bps") || key.starts_with("number_of_") ||
        key.starts_with("_statistics_") || key == "alpha_mode")
      av_dict_set(tags, key.c_str(), nullptr, 0);
  }
}

void copy_file_tags(const Task& task, const AVFormatContext& input, const Container& container,
                    int64_t shift, AVFormatContext& output, Losses& losses) {
  copy_tags(task, input.metadata, &output.metadata);
  if (std::string_view(input.iformat->name).starts_with("mov") &&
      !tag_of(output.metadata, "xmp").empty()) {
    av_dict_set(&output.metadata, "xmp", nullptr, 0);
    task.report.notice("its XMP is left out, since FFmpeg cannot write it. ExifTool can copy it");
  }
  fit_dates(task, input, container, output);
  for (const auto& [key, tag] : entries_of(output.metadata)) {
    if (container.holds_tag(key) || is_repeated(output.metadata, key, tag->value)) continue;
    if (is_one_of(key, {"title", "creation_time", "date", "location", "artist", "comment",
                        "copyright"})) {
      losses.push_back({Part::kTags, "the tag " + key, "write an .mkv file"});
    } else if (key != "software" && !container.is_kind_of(input)) {
      task.report.notice("the tag " + key + " is left out, since the output has no place for it");
    }
  }

  if (input.nb_chapters == 0) return;
  if (drops(task, Part::kChapters)) return tell_of_drop(task, Part::kChapters, "the chapters");
  if (!container.holds_chapters())
    return losses.push_back({Part::kChapters, "the chapters", "write an .mkv file"});
  output.chapters =
      static_cast<AVChapter**>(allocated(av_calloc(input.nb_chapters, sizeof(AVChapter*))));
  for (const AVChapter* original : std::span(input.chapters, input.nb_chapters)) {
    auto* chapter = static_cast<AVChapter*>(allocated(av_mallocz(sizeof(AVChapter))));
    output.chapters[output.nb_chapters++] = chapter;
    const int64_t offset = av_rescale_q(shift, kMicroseconds, original->time_base);
    chapter->id = original->id;
    chapter->time_base = original->time_base;
    chapter->start = std::max<int64_t>(original->start + offset, 0);
    chapter->end = std::max(original->end + offset, chapter->start);
    copy_tags(task, original->metadata, &chapter->metadata);
  }
}

void fit_track_tags(const Container& container, AVFormatContext& output, Losses& losses) {
  for (AVStream* stream : streams_of(output)) {
    if (!container.holds_track_titles() && !tag_of(stream->metadata, "title").empty())
      losses.push_back({Part::kTags, "the titles of the tracks", "write an .mkv file"});
    const std::string language = tag_of(stream->metadata, "language");
    if (is_one_of(language, {"", "und"}) || container.holds_language(language)) continue;
    // Cameras call their video English, which says nothing.
    if (language == "eng" && stream->codecpar->codec_type == AVMEDIA_TYPE_VIDEO) continue;
    if (const std::string other = other_spelling(language); container.holds_language(other)) {
      av_dict_set(&stream->metadata, "language", other.c_str(), 0);
    } else {
      losses.push_back({Part::kTags, "the language " + language, "write an .mkv file"});
    }
  }
}

void remove_repeated_tags(AVDictionary** tags) {
  std::vector<std::string> keys;
  for (const auto& [key, tag] : entries_of(*tags)) {
    if (is_repeated(*tags, key, tag->value)) keys.push_back(key);
  }
  for (const std::string& key : keys) av_dict_set(tags, key.c_str(), nullptr, 0);
}

std::vector<std::string> tags_needing_keys(const AVFormatContext& output) {
  const bool is_mov = std::string_view(output.oformat->name) == "mov";
  std::vector<std::string> keys;
  for (const auto& [key, tag] : entries_of(output.metadata)) {
    const bool has_atom =
        is_one_of(key, {"title", "artist", "album", "date", "comment", "genre", "copyright",
                        "creation_time", "timecode"}) ||
        key.starts_with("location") ||
        (is_mov ? is_one_of(key, {"make", "model", "keywords"})
                : is_one_of(key, {"album_artist", "composer", "grouping", "lyrics", "description",
                                  "synopsis", "show", "episode_id", "network", "keywords",
                                  "episode_sort", "season_number", "media_type", "hd_video",
                                  "gapless_playback", "compilation", "track", "disc"}));
    if (!has_atom && !is_repeated(output.metadata, key, tag->value)) keys.push_back(key);
  }
  return keys;
}

}  // namespace cudafilters::denoise::video
