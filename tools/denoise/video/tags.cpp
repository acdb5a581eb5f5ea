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
  return has(key, "thumb") || has(key, "cover") || has(key, "artwork") || has(key, "picture") ||
         has(value, "base64");
}

}  // namespace

void copy_tags(const Task& task, const AVDictionary* from, AVDictionary** to) {
  for (const auto& [key, tag] : entries_of(from)) {
    if (is_one_of(key, {"major_brand", "minor_version", "compatible_brands", "encoder"})) continue;
    if (drops(task, Part::kTags) && !is_one_of(key, {"filename", "mimetype"})) continue;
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
  for (const auto& [key, tag] : entries_of(output.metadata)) {
    if (is_one_of(key, {"title", "creation_time", "date", "location", "artist", "comment",
                        "copyright"}) &&
        !container.holds_tag(key))
      losses.push_back({Part::kTags, "the tag " + key, "write an .mkv file"});
  }

  if (input.nb_chapters == 0 || drops(task, Part::kChapters)) return;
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
    if (!has_atom) keys.push_back(key);
  }
  return keys;
}

}  // namespace cudafilters::denoise::video
