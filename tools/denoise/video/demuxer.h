#pragma once

#include <deque>
#include <optional>
#include <stop_token>

#include "tools/denoise/task.h"
#include "tools/denoise/video/file_io.h"
#include "tools/denoise/video/libav_log.h"

namespace cudafilters::denoise::video {

// Reads the input's packets, and notices if it is cut off. Functions throw Failure or Interrupted.
class Demuxer {
 public:
  // `abandon` ends any wait, as the task's stop does.
  Demuxer(const Task& task, std::stop_token abandon);

  [[nodiscard]] AVFormatContext& file() const { return *file_; }
  // The stream to denoise.
  [[nodiscard]] AVStream& video() const { return *file_->streams[video_index_]; }
  [[nodiscard]] bool is_live() const { return is_live_; }

  // Null at the end, which for a live input a stop request brings about.
  Packet read();
  // Goes back to the first packet. It works once, and references to the file do not outlast it.
  void rewind();

 private:
  void open();
  [[nodiscard]] int open_url(AVFormatContext*& file) const;
  Packet read_new();
  void remember(const AVPacket& packet);
  void join_clock_jump(AVPacket& packet);
  void note_extent(const AVPacket& packet);
  void note_dv_date(const AVPacket& packet);
  void check_index() const;
  void check_end() const;
  [[nodiscard]] int64_t stated_duration() const;
  [[nodiscard]] int64_t withheld_asf_duration() const;
  [[nodiscard]] bool lacks_avi_frames() const;
  [[nodiscard]] bool ends_within_packet() const;
  [[nodiscard]] bool is(std::string_view format) const;
  [[nodiscard]] bool should_stop() const;

  const Task& task_;
  const std::stop_token abandon_;
  DamageFlag has_logged_error_ = false;
  std::optional<FileIo> io_;  // a URL has none
  Av<AVFormatContext> file_;
  int video_index_ = 0;
  bool is_live_ = false;

  // What was read before rewind(). If that is too much, the file is opened again instead.
  std::deque<Packet> held_;
  size_t held_bytes_ = 0;
  bool is_rewound_ = false;

  struct Clock {
    int64_t last_time = INT64_MIN, offset = 0;
  };
  struct Position {
    bool has_key_frame = false;
    bool has_ended = false;
    int64_t last_packet_start = 0, last_packet_end = 0;  // in bytes
    int64_t latest_time = INT64_MIN;                     // in microseconds, as are the rest
    int64_t latest_video_time = 0;
    int64_t clock_offset = 0;
    std::map<int, Clock> clocks;  // by stream
  } position_;
};

}  // namespace cudafilters::denoise::video
