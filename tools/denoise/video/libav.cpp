#include "tools/denoise/video/libav.h"

#include <array>

#include "tools/common/failure.h"

// FFmpeg 6.1 moved a stream's side data to its codec's parameters, and a frame's fields to flags.
#define HAS_FFMPEG_6_1 (LIBAVCODEC_VERSION_INT >= AV_VERSION_INT(60, 31, 100))
#define HAS_FFMPEG_7_1 (LIBAVCODEC_VERSION_INT >= AV_VERSION_INT(61, 19, 100))

namespace cudafilters::denoise::video {

void AvFree::operator()(AVFormatContext* file) const {
  if (file->iformat != nullptr) return avformat_close_input(&file);
  avformat_free_context(file);
}

void AvFree::operator()(AVIOContext* io) const {
  av_free(io->buffer);
  avio_context_free(&io);
}

std::string error_text(int error) {
  std::array<char, AV_ERROR_MAX_STRING_SIZE> text{};
  av_strerror(error, text.data(), text.size());
  return text.data();
}

void check(int result, const char* what_failed) {
  if (result < 0) throw common::Failure(std::string(what_failed) + ": " + error_text(result));
}

Frame new_frame() { return Frame(allocated(av_frame_alloc())); }

Packet new_packet() { return Packet(allocated(av_packet_alloc())); }

Frame frame_like(const AVFrame& model) {
  Frame frame = new_frame();
  check(av_frame_copy_props(frame.get(), &model), "a frame cannot be copied");
  return frame;
}

void shift_times(AVPacket& packet, int64_t offset) {
  for (int64_t* time : {&packet.pts, &packet.dts}) {
    if (*time != AV_NOPTS_VALUE) *time += offset;
  }
}

Dictionary::Dictionary(const Settings& settings) {
  for (const auto& [key, value] : settings) av_dict_set(&entries_, key.c_str(), value.c_str(), 0);
}

Av<AVFormatContext> read_header(AVIOContext& io, const AVInputFormat* format) {
  AVFormatContext* file = allocated(avformat_alloc_context());
  file->pb = &io;
  // On failure, this frees the context and clears the pointer.
  avformat_open_input(&file, "", format, nullptr);
  return Av<AVFormatContext>(file);
}

std::string tag_of(const AVDictionary* tags, const char* key) {
  const AVDictionaryEntry* entry = av_dict_get(tags, key, nullptr, 0);
  return entry != nullptr ? entry->value : "";
}

Bytes side_data_of(const AVStream& stream, AVPacketSideDataType type) {
  for (const AVPacketSideData& entry : side_data_of(stream)) {
    if (entry.type == type) return {entry.data, entry.size};
  }
  return {};
}

Bytes side_data_of(const AVFrame& frame, AVFrameSideDataType type) {
  const AVFrameSideData* entry = av_frame_get_side_data(&frame, type);
  return entry != nullptr ? Bytes(entry->data, entry->size) : Bytes();
}

#if HAS_FFMPEG_6_1

std::span<const AVPacketSideData> side_data_of(const AVStream& stream) {
  const AVCodecParameters& codec = *stream.codecpar;
  return {codec.coded_side_data, static_cast<size_t>(codec.nb_coded_side_data)};
}

void set_side_data(AVStream& stream, AVPacketSideDataType type, Bytes data) {
  AVCodecParameters& codec = *stream.codecpar;
  const AVPacketSideData* entry = allocated(av_packet_side_data_new(
      &codec.coded_side_data, &codec.nb_coded_side_data, type, data.size(), 0));
  std::ranges::copy(data, entry->data);
}

Fields fields_of(const AVFrame& frame) {
  if ((frame.flags & AV_FRAME_FLAG_INTERLACED) == 0) return Fields::kProgressive;
  return (frame.flags & AV_FRAME_FLAG_TOP_FIELD_FIRST) != 0 ? Fields::kTopFirst
                                                            : Fields::kBottomFirst;
}

void set_fields(AVFrame& frame, Fields fields) {
  frame.flags &= ~(AV_FRAME_FLAG_INTERLACED | AV_FRAME_FLAG_TOP_FIELD_FIRST);
  if (fields != Fields::kProgressive) frame.flags |= AV_FRAME_FLAG_INTERLACED;
  if (fields == Fields::kTopFirst) frame.flags |= AV_FRAME_FLAG_TOP_FIELD_FIRST;
}

int64_t duration_of(const AVFrame& frame) { return frame.duration; }

void set_duration(AVFrame& frame, int64_t duration) { frame.duration = duration; }

#else

std::span<const AVPacketSideData> side_data_of(const AVStream& stream) {
  return {stream.side_data, static_cast<size_t>(stream.nb_side_data)};
}

void set_side_data(AVStream& stream, AVPacketSideDataType type, Bytes data) {
  std::ranges::copy(data, allocated(av_stream_new_side_data(&stream, type, data.size())));
}

Fields fields_of(const AVFrame& frame) {
  if (frame.interlaced_frame == 0) return Fields::kProgressive;
  return frame.top_field_first != 0 ? Fields::kTopFirst : Fields::kBottomFirst;
}

void set_fields(AVFrame& frame, Fields fields) {
  frame.interlaced_frame = fields != Fields::kProgressive;
  frame.top_field_first = fields == Fields::kTopFirst;
}

int64_t duration_of(const AVFrame& frame) { return frame.pkt_duration; }

void set_duration(AVFrame& frame, int64_t duration) { frame.pkt_duration = duration; }

#endif

std::vector<AVPixelFormat> formats_of(const AVCodec& encoder) {
#if HAS_FFMPEG_7_1
  const void* list = nullptr;
  avcodec_get_supported_config(nullptr, &encoder, AV_CODEC_CONFIG_PIX_FORMAT, 0, &list, nullptr);
  const auto* format = static_cast<const AVPixelFormat*>(list);
#else
  const AVPixelFormat* format = encoder.pix_fmts;
#endif
  std::vector<AVPixelFormat> formats;
  for (; format != nullptr && *format != AV_PIX_FMT_NONE; format++) formats.push_back(*format);
  return formats;
}

}  // namespace cudafilters::denoise::video
