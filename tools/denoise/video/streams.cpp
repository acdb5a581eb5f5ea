#include "tools/denoise/video/streams.h"

#include <array>

#include "tools/denoise/video/tags.h"

namespace cudafilters::denoise::video {
namespace {

Part part_of(const AVStream& stream) {
  switch (stream.codecpar->codec_type) {
    case AVMEDIA_TYPE_VIDEO:
      return (stream.disposition & AV_DISPOSITION_ATTACHED_PIC) != 0 ? Part::kCovers
                                                                     : Part::kOtherVideo;
    case AVMEDIA_TYPE_AUDIO:
      return Part::kSound;
    case AVMEDIA_TYPE_SUBTITLE:
      return Part::kSubtitles;
    case AVMEDIA_TYPE_ATTACHMENT:
      return Part::kAttachments;
    default:
      return Part::kData;
  }
}

std::string fourcc_of(const AVStream& stream) {
  std::array<char, AV_FOURCC_MAX_STRING_SIZE> text{};
  return av_fourcc_make_string(text.data(), stream.codecpar->codec_tag);
}

// Such as "stream 2 (sound, aac)".
std::string describe_stream(const AVStream& stream) {
  static const std::map<Part, std::string> kNouns{{Part::kCovers, "a cover"},
                                                  {Part::kOtherVideo, "a second video"},
                                                  {Part::kAttachments, "an attachment"}};
  const Part part = part_of(stream);
  const AVCodecID id = stream.codecpar->codec_id;
  std::string detail = is_one_of(id, {AV_CODEC_ID_NONE, AV_CODEC_ID_BIN_DATA})
                           ? fourcc_of(stream)
                           : avcodec_get_name(id);
  if (part == Part::kAttachments) detail = tag_of(stream.metadata, "filename");
  return "stream " + std::to_string(stream.index) + " (" +
         (kNouns.contains(part) ? kNouns.at(part) : name_of(part)) + ", " + detail + ")";
}

bool may_show_picture(const AVStream& stream) {
  if (part_of(stream) != Part::kAttachments)
    return stream.codecpar->codec_type == AVMEDIA_TYPE_VIDEO;
  const std::string type = tag_of(stream.metadata, "mimetype");
  return !is_one_of(stream.codecpar->codec_id, {AV_CODEC_ID_TTF, AV_CODEC_ID_OTF}) &&
         !type.starts_with("font/") && type != "text/plain";
}

// Whether the stream is left out without being a loss.
bool is_left_out(const Task& task, const AVFormatContext& input, const AVStream& stream) {
  const Part part = part_of(stream);
  // The muxer makes this track again from the chapters.
  if (part == Part::kData && input.nb_chapters > 0 &&
      is_one_of(fourcc_of(stream), {"text", "tx3g"}))
    return true;
  if (drops(task, part)) {
    tell_of_drop(task, part, describe_stream(stream));
    return true;
  }
  const char* reason = nullptr;
  if (task.options.filters.has_mask() && may_show_picture(stream)) {
    reason = "it may show the unmasked picture";
  } else if (is_one_of(fourcc_of(stream), {"rtp ", "fdsc"}) ||
             is_one_of(stream.codecpar->codec_id, {AV_CODEC_ID_DVD_NAV, AV_CODEC_ID_EPG})) {
    // These are streaming hints, GoPro's data for recovery, and the tables of DVDs and broadcasts.
    reason = "it only describes the old file";
  } else if (part == Part::kData && std::string_view(input.iformat->name).starts_with("mov") &&
             avformat_index_get_entries_count(&stream) == 0 && stream.duration <= 0) {
    reason = "it is empty";
  }
  if (reason != nullptr)
    task.report.notice(describe_stream(stream) + " is left out, since " + reason);
  return reason != nullptr;
}

// The demuxer presents Matroska's attached pictures as video, but the muxer takes them only as
// attachments.
void attach_cover(const Task& task, const AVStream& cover, AVFormatContext& output) {
  AVStream& stream = *allocated(avformat_new_stream(&output, nullptr));
  AVCodecParameters& codec = *stream.codecpar;
  const AVPacket& picture = cover.attached_pic;
  codec.codec_type = AVMEDIA_TYPE_ATTACHMENT;
  codec.codec_id = cover.codecpar->codec_id;
  codec.extradata =
      static_cast<uint8_t*>(allocated(av_mallocz(picture.size + AV_INPUT_BUFFER_PADDING_SIZE)));
  codec.extradata_size = picture.size;
  std::copy_n(picture.data, picture.size, codec.extradata);
  copy_tags(task, cover.metadata, &stream.metadata);
  const std::string ending =
      codec.codec_id == AV_CODEC_ID_MJPEG ? "jpg" : avcodec_get_name(codec.codec_id);
  av_dict_set(&stream.metadata, "filename", ("cover." + ending).c_str(), AV_DICT_DONT_OVERWRITE);
}

bool fits(const AVStream& stream, const Container& container, const AVCodecContext& video) {
  if (part_of(stream) != Part::kCovers) return container.holds(video, &stream);
  // No muxer writes the pictures of chapters.
  if (!container.holds_covers() || (stream.disposition & AV_DISPOSITION_TIMED_THUMBNAILS) != 0)
    return false;
  return container.is_matroska() ||
         is_one_of(stream.codecpar->codec_id,
                   {AV_CODEC_ID_MJPEG, AV_CODEC_ID_PNG, AV_CODEC_ID_BMP});
}

std::string remedy_for(const AVStream& stream, const AVFormatContext& input,
                       const Container& container) {
  const bool is_mp4_only =
      stream.codecpar->codec_id == AV_CODEC_ID_MOV_TEXT || fourcc_of(stream) == "gpmd";
  if (is_mp4_only) return "write an .mp4 file";
  if (part_of(stream) == Part::kData || (stream.disposition & AV_DISPOSITION_TIMED_THUMBNAILS) != 0)
    return "";
  if (!container.is({"matroska"})) return "write an .mkv file";
  return container.is_kind_of(input) ? "" : "give the output the input's ending";
}

}  // namespace

AVStream* carry_stream(const Task& task, const AVFormatContext& input, const AVStream& stream,
                       const Container& container, const AVCodecContext& video,
                       AVFormatContext& output, Losses& losses) {
  if (is_left_out(task, input, stream)) return nullptr;
  if (!fits(stream, container, video)) {
    const std::string timecode = tag_of(stream.metadata, "timecode");
    // Such a track holds one value. From the tag, the MP4 muxer makes the track again.
    // That takes a rate that rounds to a frame a second or more.
    const bool holds_timecode =
        container.is_matroska() || (container.is_mp4_or_mov() && av_q2d(video.framerate) >= 0.5);
    if (fourcc_of(stream) == "tmcd" && !timecode.empty() && holds_timecode) {
      av_dict_set(&output.metadata, "timecode", timecode.c_str(), 0);
    } else {
      losses.push_back(
          {part_of(stream), describe_stream(stream), remedy_for(stream, input, container)});
    }
    return nullptr;
  }
  if (part_of(stream) == Part::kCovers && container.is_matroska()) {
    attach_cover(task, stream, output);
    return nullptr;
  }
  if (part_of(stream) == Part::kOtherVideo)
    task.report.notice(describe_stream(stream) + " is copied, and not denoised");
  AVStream& copy = add_copied_stream(output, stream);
  copy.disposition = stream.disposition;
  copy_tags(task, stream.metadata, &copy.metadata);
  return &copy;
}

void accept_late_stream(const Task& task, const AVFormatContext& input, const AVStream& stream) {
  if (is_left_out(task, input, stream)) return;
  accept(task, {{part_of(stream), describe_stream(stream) + ", which starts midway",
                 "remux the input with FFmpeg and a large -analyzeduration first"}});
}

}  // namespace cudafilters::denoise::video
