// The time between frames, from their timestamps.
#pragma once

#include <gst/video/video.h>

#include <cmath>
#include <utility>

namespace cudafilters::hog {

class Timeline {
 public:
  explicit Timeline(const GstVideoInfo& info)
      : frame_time_(info.fps_n > 0 ? 1.0 * info.fps_d / info.fps_n : kAssumedFrameTime) {}

  // Takes the next frame's timestamp, and returns the seconds since the previous frame. They are
  // positive in reverse playback too.
  double advance(GstClockTime timestamp) {
    const GstClockTime previous = std::exchange(timestamp_, timestamp);
    if (!GST_CLOCK_TIME_IS_VALID(previous) || !GST_CLOCK_TIME_IS_VALID(timestamp) ||
        timestamp == previous)
      return frame_time_;
    return std::abs(static_cast<double>(GST_CLOCK_DIFF(previous, timestamp))) / GST_SECOND;
  }

  void reset() { timestamp_ = GST_CLOCK_TIME_NONE; }

 private:
  static constexpr double kAssumedFrameTime = 1.0 / 25;

  double frame_time_;  // for frames with no timestamp of their own
  GstClockTime timestamp_ = GST_CLOCK_TIME_NONE;
};

}  // namespace cudafilters::hog
