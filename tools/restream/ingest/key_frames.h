// Where a connection resumes decoding after a backlog, and when it has a key frame encoded.
#pragma once

#include <gst/gst.h>

#include "tools/restream/stream/key_frame_gate.h"

namespace cudafilters::restream::ingest {

// Makes a decoder that has fallen behind skip to a later key frame.
class DecoderGate {
 public:
  // Whether the frame may pass. `lag` is the duration of the frames queued for the decoder.
  bool admit(bool is_key_frame, GstClockTime lag) {
    if (lag <= kMaxLag) return gate_.admit(is_key_frame);
    gate_.close();
    return false;
  }

 private:
  static constexpr GstClockTime kMaxLag = GST_SECOND;

  stream::KeyFrameGate gate_;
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
