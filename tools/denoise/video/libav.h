// Ownership of FFmpeg's objects, and what differs between its versions from 5.1 to 8.
#pragma once

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
#include <libavutil/avstring.h>
#include <libavutil/opt.h>
#include <libavutil/pixdesc.h>
#include <libswscale/swscale.h>
}

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

namespace cudafilters::denoise::video {

struct AvFree {
  void operator()(AVBufferPool* pool) const { av_buffer_pool_uninit(&pool); }
  void operator()(AVBufferRef* buffer) const { av_buffer_unref(&buffer); }
  void operator()(AVCodecContext* codec) const { avcodec_free_context(&codec); }
  void operator()(AVFrame* frame) const { av_frame_free(&frame); }
  void operator()(AVPacket* packet) const { av_packet_free(&packet); }
  void operator()(SwsContext* scaler) const { sws_freeContext(scaler); }
  void operator()(AVFormatContext* file) const;
  void operator()(AVIOContext* io) const;
};

template <typename T>
using Av = std::unique_ptr<T, AvFree>;
using Frame = Av<AVFrame>;
using Packet = Av<AVPacket>;
using Bytes = std::span<const uint8_t>;

inline constexpr AVRational kMicroseconds{1, AV_TIME_BASE};

template <typename T>
bool is_one_of(const T& value, std::initializer_list<std::type_identity_t<T>> values) {
  return std::ranges::find(values, value) != values.end();
}

template <typename T>
T* allocated(T* object) {
  if (object == nullptr) throw std::bad_alloc();
  return object;
}

std::string error_text(int error);
// Throws Failure if the result is an error.
void check(int result, const char* what_failed);

Frame new_frame();
Packet new_packet();
// It has the times, tags and side data of `model`, and no pixels.
Frame frame_like(const AVFrame& model);

// Moves those of its times that are set.
void shift_times(AVPacket& packet, int64_t offset);

using Settings = std::map<std::string, std::string>;

// Settings in the form that FFmpeg's functions take, which skip those that they do not know.
class Dictionary {
 public:
  explicit Dictionary(const Settings& settings);
  ~Dictionary() { av_dict_free(&entries_); }
  Dictionary(const Dictionary&) = delete;
  Dictionary& operator=(const Dictionary&) = delete;

  AVDictionary** get() { return &entries_; }

 private:
  AVDictionary* entries_ = nullptr;
};

// Reads no packets. Null if it fails. The result must not outlast `io`.
Av<AVFormatContext> read_header(AVIOContext& io, const AVInputFormat* format);

// Empty if there is none.
std::string tag_of(const AVDictionary* tags, const char* key);

inline std::span<AVStream* const> streams_of(const AVFormatContext& file) {
  return {file.streams, file.nb_streams};
}

std::span<const AVPacketSideData> side_data_of(const AVStream& stream);
// These are empty if there is none of the type.
Bytes side_data_of(const AVStream& stream, AVPacketSideDataType type);
Bytes side_data_of(const AVFrame& frame, AVFrameSideDataType type);
void set_side_data(AVStream& stream, AVPacketSideDataType type, Bytes data);

enum class Fields { kProgressive, kTopFirst, kBottomFirst };
Fields fields_of(const AVFrame& frame);
void set_fields(AVFrame& frame, Fields fields);

int64_t duration_of(const AVFrame& frame);
void set_duration(AVFrame& frame, int64_t duration);

inline AVPixelFormat format_of(const AVFrame& frame) {
  return static_cast<AVPixelFormat>(frame.format);
}
// Empty if the encoder does not say.
std::vector<AVPixelFormat> formats_of(const AVCodec& encoder);

}  // namespace cudafilters::denoise::video
