#include "tools/denoise/video/container.h"

#include <array>

#include "tools/common/failure.h"
#include "tools/common/setting.h"

namespace cudafilters::denoise::video {
namespace {

const AVOutputFormat* muxer_for(const std::filesystem::path& output) {
  const std::string extension = output == kPipe ? ".y4m" : common::lower_case(output.extension());
  // Only the ending is passed on, since a name with %d in it would mean a series of pictures.
  const std::string name = "output" + (extension == ".m4v" ? ".mp4" : extension);
  const AVOutputFormat* format = av_guess_format(nullptr, name.c_str(), nullptr);
  if (format == nullptr || (format->flags & AVFMT_NOFILE) != 0 ||
      is_one_of(format->video_codec,
                {AV_CODEC_ID_NONE, AV_CODEC_ID_PNG, AV_CODEC_ID_GIF, AV_CODEC_ID_WEBP}))
    throw common::Failure(
        "the output's name is not that of a video. End it in .mkv, .mp4 or .mov.");
  return format;
}

// A reader of the header that the muxer writes. Null if it refuses.
Av<AVIOContext> trial_header(AVFormatContext& file) {
  check(avio_open_dyn_buf(&file.pb), "the output cannot be prepared");
  const bool is_written = avformat_write_header(&file, nullptr) >= 0;
  uint8_t* header = nullptr;
  const int size = avio_close_dyn_buf(file.pb, &header);
  file.pb = nullptr;
  Av<AVIOContext> reader(
      allocated(avio_alloc_context(header, size, 0, nullptr, nullptr, nullptr, nullptr)));
  return is_written ? std::move(reader) : nullptr;
}

}  // namespace

Container::Container(const Task& task)
    : format_(muxer_for(task.output)),
      is_m2ts_(is_one_of(common::lower_case(task.output.extension()), {".m2ts", ".mts"})) {}

bool Container::is_kind_of(const AVFormatContext& input) const {
  return av_match_name(is_program_stream() ? "mpeg" : format_->name, input.iformat->name) != 0;
}

bool Container::holds_rotation() const {
  return is_mp4_or_mov() || (is_matroska() && avformat_version() >= AV_VERSION_INT(60, 16, 100));
}

bool Container::holds_chapters() const { return describes_video() || is({"nut", "asf"}); }

bool Container::holds_tag(std::string_view key) const {
  if (is({"avi"}))
    return is_one_of(key, {"title", "date", "artist", "comment", "copyright", "album", "genre",
                           "language", "track", "encoded_by", "timecode"});
  if (is({"mxf", "dv"})) return is_one_of(key, {"creation_time", "timecode"});
  return describes_video() || is({"nut", "asf", "flv", "ogg", "ogv"});
}

bool Container::holds_language(const std::string& language) const {
  if (!is_mp4_or_mov()) return is_matroska() || is({"mpegts", "nut", "asf", "ogg", "ogv"});
  // MOV has a list of languages that differs between FFmpeg's versions, so a header is read back.
  const Av<AVFormatContext> file = new_file();
  AVStream& stream = *allocated(avformat_new_stream(file.get(), nullptr));
  stream.codecpar->codec_type = AVMEDIA_TYPE_AUDIO;
  stream.codecpar->codec_id = AV_CODEC_ID_AAC;
  stream.codecpar->sample_rate = 48000;
  av_channel_layout_default(&stream.codecpar->ch_layout, 1);
  av_dict_set(&stream.metadata, "language", language.c_str(), 0);
  av_opt_set(file->priv_data, "movflags", "empty_moov", 0);
  const Av<AVIOContext> bytes = trial_header(*file);
  const Av<AVFormatContext> header =
      bytes ? read_header(*bytes, av_find_input_format("mov")) : nullptr;
  return header && header->nb_streams == 1 &&
         tag_of(header->streams[0]->metadata, "language") == language;
}

bool Container::needs_constant_rate(const AVFormatContext& input) const {
  // These can skip frames, but only on the grid of their rate.
  if (is({"avi", "ogg", "ogv"})) return av_match_name(input.iformat->name, "avi,ogg") == 0;
  return is({"yuv4mpegpipe", "dv", "mxf"}) || (format_->flags & AVFMT_NOTIMESTAMPS) != 0;
}

// Some muxers take any stream, and write it in a way that nothing can read.
bool Container::can_name(const AVCodecParameters& codec) const {
  const AVCodecID id = codec.codec_id;
  const bool is_in_mpeg = is_one_of(
      id, {AV_CODEC_ID_MPEG1VIDEO, AV_CODEC_ID_MPEG2VIDEO, AV_CODEC_ID_MPEG4, AV_CODEC_ID_H264,
           AV_CODEC_ID_MP2, AV_CODEC_ID_MP3, AV_CODEC_ID_AC3, AV_CODEC_ID_DTS});
  if (is_program_stream())
    return is_in_mpeg ||
           is_one_of(id, {AV_CODEC_ID_PCM_DVD, AV_CODEC_ID_PCM_S16BE, AV_CODEC_ID_DVD_SUBTITLE});
  if (is_m2ts_ && is_one_of(id, {AV_CODEC_ID_PCM_BLURAY, AV_CODEC_ID_HDMV_PGS_SUBTITLE}))
    return true;
  if (is({"mpegts"})) {
    return is_in_mpeg ||
           is_one_of(id, {AV_CODEC_ID_HEVC, AV_CODEC_ID_AAC, AV_CODEC_ID_AAC_LATM, AV_CODEC_ID_EAC3,
                          AV_CODEC_ID_TRUEHD, AV_CODEC_ID_OPUS, AV_CODEC_ID_S302M,
                          AV_CODEC_ID_DVB_SUBTITLE, AV_CODEC_ID_DVB_TELETEXT, AV_CODEC_ID_SMPTE_KLV,
                          AV_CODEC_ID_TIMED_ID3});
  }
  if (codec.codec_type == AVMEDIA_TYPE_ATTACHMENT) return is({"matroska"});
  if (codec.codec_type == AVMEDIA_TYPE_DATA || codec.codec_type == AVMEDIA_TYPE_UNKNOWN) {
    // libavformat does not pass on the sample descriptions of any others.
    if (is_mp4_or_mov())
      return is_one_of(codec.codec_tag, {MKTAG('g', 'p', 'm', 'd'), MKTAG('t', 'm', 'c', 'd')});
    return is({"nut", "mxf"});
  }
  if (is({"avi"}) && codec.codec_type == AVMEDIA_TYPE_SUBTITLE) return id == AV_CODEC_ID_XSUB;
  // Matroska's muxer wraps QuickTime's own codecs without their depth, which decoders need.
  if (is_matroska() && codec.codec_type == AVMEDIA_TYPE_VIDEO &&
      avformat_query_codec(format_, id, FF_COMPLIANCE_NORMAL) == 0) {
    const std::array<const AVCodecTag*, 2> tags{avformat_get_riff_video_tags(), nullptr};
    return av_codec_get_tag(tags.data(), id) != 0;
  }
  return is_matroska() || avformat_query_codec(format_, id, FF_COMPLIANCE_NORMAL) != 0 ||
         id == format_->video_codec;
}

bool Container::holds(const AVCodecContext& video, const AVStream* other) const {
  const Av<AVFormatContext> file = new_file();
  const AVCodecParameters& codec = *add_encoded_stream(*file, video).codecpar;
  // An attachment needs its name and its type.
  if (other != nullptr)
    av_dict_copy(&add_copied_stream(*file, *other).metadata, other->metadata, 0);
  // A raw stream's muxer knows one codec, and does not check for it.
  if ((format_->flags & AVFMT_NOTIMESTAMPS) != 0 && !is({"yuv4mpegpipe", "mxf"}))
    return other == nullptr && codec.codec_id == format_->video_codec;
  return can_name(other != nullptr ? *other->codecpar : codec) && trial_header(*file) != nullptr;
}

Av<AVFormatContext> Container::new_file() const {
  AVFormatContext* file = nullptr;
  check(avformat_alloc_output_context2(&file, format_, nullptr, nullptr),
        "the output cannot be prepared");
  // This allows deep YUV4MPEG2, and FLAC, projections and Dolby Vision in MP4.
  file->strict_std_compliance = is_matroska() ? FF_COMPLIANCE_NORMAL : FF_COMPLIANCE_EXPERIMENTAL;
  if (is_m2ts_) av_opt_set_int(file->priv_data, "mpegts_m2ts_mode", 1, 0);
  return Av<AVFormatContext>(file);
}

AVStream& add_encoded_stream(AVFormatContext& file, const AVCodecContext& encoder) {
  AVStream& stream = *allocated(avformat_new_stream(&file, nullptr));
  check(avcodec_parameters_from_context(stream.codecpar, &encoder),
        "the output cannot be prepared");
  stream.time_base = encoder.time_base;
  stream.avg_frame_rate = encoder.framerate;
  stream.sample_aspect_ratio = encoder.sample_aspect_ratio;
  // Apple's players take HEVC only under this tag.
  constexpr unsigned kHvc1 = MKTAG('h', 'v', 'c', '1');
  if (encoder.codec_id == AV_CODEC_ID_HEVC && av_match_name(file.oformat->name, "mp4,mov") != 0)
    stream.codecpar->codec_tag = kHvc1;
  return stream;
}

AVStream& add_copied_stream(AVFormatContext& file, const AVStream& original) {
  AVStream& stream = *allocated(avformat_new_stream(&file, nullptr));
  AVCodecParameters& codec = *stream.codecpar;
  check(avcodec_parameters_copy(&codec, original.codecpar), "a stream cannot be copied");
  // The tag stays unless this container has another for the codec.
  const AVCodecTag* const* tags = file.oformat->codec_tag;
  if (unsigned own = 0; tags != nullptr &&
                        av_codec_get_id(tags, codec.codec_tag) != codec.codec_id &&
                        av_codec_get_tag2(tags, codec.codec_id, &own) != 0)
    codec.codec_tag = 0;
  // AVI would count these codecs' time in blocks, though their packets vary in size.
  if (is_one_of(codec.codec_id,
                {AV_CODEC_ID_AAC, AV_CODEC_ID_MP2, AV_CODEC_ID_MP3, AV_CODEC_ID_AC3}))
    codec.block_align = 0;
  stream.time_base = original.time_base;
  stream.avg_frame_rate = original.avg_frame_rate;
  stream.sample_aspect_ratio = original.sample_aspect_ratio;
  for (const AVPacketSideData& entry : side_data_of(original))
    set_side_data(stream, entry.type, {entry.data, entry.size});
  return stream;
}

}  // namespace cudafilters::denoise::video
