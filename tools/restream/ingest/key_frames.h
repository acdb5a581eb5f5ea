// Where a connection resumes decoding after a backlog, and when it has a key frame encoded.
#pragma once

#include <gst/gst.h>

#include <optional>

namespace cudafilters::restream::ingest {

// Makes a decoder that has fallen behind skip frames. It resumes at a key frame if the camera marks
// any, and otherwise as soon as the decoder has caught up.
class DecoderGate {
 public:
  // Whether the frame may pass. `lag` is the duration of the frames queued for the decoder.
  bool admit(bool is_key_frame, GstClockTime lag, GstClockTime now) {
    if (is_key_frame) last_key_frame_ = now;
    const bool expects_key_frame = last_key_frame_ && now < *last_key_frame_ + kMaxKeyFrameInterval;
    if (lag > kMaxLag) {
      is_open_ = false;
    } else if (is_key_frame || (lag == 0 && !expects_key_frame)) {
      is_open_ = true;
    }
    return is_open_;
  }

 private:
  static constexpr GstClockTime kMaxLag = GST_SECOND;
  static constexpr GstClockTime kMaxKeyFrameInterval = 10 * GST_SECOND;

  bool is_open_ = true;
  std::optional<GstClockTime> last_key_frame_;
};

class KeyFrameTimer {
 public:
  // Whether the frame that is encoded now must be a key frame. If so, the interval starts again.
  bool is_due(GstClockTime now, bool is_requested) {
    if (!is_requested && now < next_) return false;
    next_ = now + kInterval;
    return true;
  }

 private:
  // Recorders can cut only at key frames, so they need some even when no reader asks.
  static constexpr GstClockTime kInterval = 2 * GST_SECOND;

  GstClockTime next_ = 0;
};

}  // namespace cudafilters::restream::ingest
