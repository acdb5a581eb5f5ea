#pragma once

#include <mutex>
#include <optional>

#include "tools/denoise/video/picture.h"

namespace cudafilters::denoise::video {

// Writes the output. Two threads may write packets. Functions throw Failure or Interrupted.
class Muxer {
 public:
  // Plans the streams and the tags, and adds what they would lose. It writes nothing.
  Muxer(const Task& task, const Demuxer& input, const Picture& picture, const Container& container,
        const AVCodecContext& encoder, Losses& losses);

  void start(const std::stop_token& abandon);
  // The packet has the index and the time base of its stream in the input.
  void write(Packet packet);
  // Checks a frame's time, before the encoder reorders it.
  void place(AVFrame& frame);
  void finish();

 private:
  struct Route {
    AVStream* stream = nullptr;  // null if it is left out
    AVRational time_base{};      // of the packets that come
    int64_t last_dts = AV_NOPTS_VALUE;
    // Where the output puts the next packet of sound, in seconds, if it only counts samples.
    std::optional<double> counted_time = std::nullopt;
  };

  AVStream& add_video(const AVCodecContext& encoder);
  void copy_programmes(Losses& losses);
  [[nodiscard]] Settings settings(Losses& losses);
  [[nodiscard]] bool keep_in_order(Route& route, AVPacket& packet) const;
  void check_sound_time(Route& route, const AVPacket& packet) const;
  void repeat_theora_frame(int64_t until);
  void check_written(int result) const;

  const Task& task_;
  const Demuxer& input_;
  const Picture& picture_;
  const Container& container_;
  const int video_index_;
  const AVRational video_time_base_;  // the input's
  const bool has_constant_rate_;
  int64_t shift_ = 0;  // of all times, in microseconds
  int64_t frames_placed_ = 0;
  Settings settings_;

  std::mutex lock_;
  std::optional<FileIo> io_;
  Av<AVFormatContext> file_;
  std::vector<Route> routes_;  // by the index in the input
};

}  // namespace cudafilters::denoise::video
