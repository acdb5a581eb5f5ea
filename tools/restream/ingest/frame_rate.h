// An encoder spreads its bit rate over the frame rate in its caps. Many cameras state none, or a
// wrong one, and some slow down at night. So the rate is measured.
#pragma once

#include <gst/gst.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

namespace cudafilters::restream::ingest {

struct FrameRate {
  int frames = 0;
  int seconds = 1;

  [[nodiscard]] double value() const { return 1.0 * frames / seconds; }
};

class FrameRateMeter {
 public:
  // The rate for the caps. The stated one holds until the frames show that it is wrong.
  FrameRate believed(FrameRate stated) {
    believed_ = measured_.value_or(stated.frames > 0 ? stated : kAssumed);
    return believed_;
  }

  // Takes a frame's time, and returns whether the believed rate has changed.
  bool count(GstClockTime time) {
    if (!GST_CLOCK_TIME_IS_VALID(start_) || time < start_) restart(time);
    if (time < start_ + kWindow) {
      frames_++;
      return false;
    }
    const double rate =
        frames_ * static_cast<double>(GST_SECOND) / static_cast<double>(time - start_);
    restart(time);
    frames_ = 1;
    // A single pause or burst must not count, so it takes two windows in a row. Too low a rate
    // overspends the bit rate, so any two faster windows raise it. To lower it, they must agree.
    const double before = std::exchange(last_rate_, rate);
    const double lower = std::min(rate, before);
    const double higher = std::max(rate, before);
    const double believed = believed_.value();
    const bool is_faster = exceeds(lower, believed);
    const bool is_slower = exceeds(believed, higher) && !exceeds(higher, lower);
    if (!is_faster && !is_slower) return false;
    measured_ = {std::max(static_cast<int>(std::lround(higher * 10)), 1), 10};
    return true;
  }

 private:
  static constexpr FrameRate kAssumed{25, 1};
  static constexpr GstClockTime kWindow = GST_SECOND;
  // Each change restarts the encoder, which costs a key frame.
  static constexpr double kToleratedRatio = 1.15;

  static bool exceeds(double rate, double other) { return rate >= other * kToleratedRatio; }

  void restart(GstClockTime time) {
    start_ = time;
    frames_ = 0;
  }

  FrameRate believed_ = kAssumed;
  std::optional<FrameRate> measured_;
  GstClockTime start_ = GST_CLOCK_TIME_NONE;
  int frames_ = 0;  // since then
  double last_rate_ = 0;
};

// Thins frames out to a rate. A source that is no faster keeps all its frames, despite jitter.
class Decimator {
 public:
  explicit Decimator(int frame_rate) : interval_(GST_SECOND / frame_rate) {}

  // Whether the frame with this time is kept.
  bool admit(GstClockTime time) {
    const bool has_jumped = time > next_ + interval_ || time + 2 * interval_ < next_;
    if (has_jumped) next_ = time;
    if (time + interval_ / 2 < next_) return false;
    next_ += interval_;
    return true;
  }

 private:
  GstClockTime interval_;
  GstClockTime next_ = 0;
};

}  // namespace cudafilters::restream::ingest
