#pragma once

#include <atomic>

#include "tools/common/codecs.h"
#include "tools/restream/ingest/frame_rate.h"
#include "tools/restream/ingest/key_frames.h"
#include "tools/restream/stream/stream.h"

namespace cudafilters::restream::ingest {

// Encodes a connection's frames while the stream has readers. It must outlive the pipeline's
// threads.
class Encoder {
 public:
  // It goes between the two elements. `gpu` may be null. Throws Failure.
  Encoder(const common::Pipeline& pipeline, GstElement* queue, GstElement* sink, int bitrate,
          const common::Gpu* gpu, stream::Stream& stream);

  [[nodiscard]] const std::string& factory() const { return codec_.factory; }
  // Whether a frame has come as far as it should.
  [[nodiscard]] bool has_worked() const { return has_worked_; }

 private:
  // These run on the queue's thread.
  GstPadProbeReturn on_event(GstPadProbeInfo* info);
  GstPadProbeReturn on_frame(GstPad* pad, GstBuffer* frame);
  void set_open(bool is_open);

  stream::Stream& stream_;
  const common::Codec codec_;
  GstElement* queue_;
  std::atomic<bool> has_worked_ = false;

  bool is_open_ = true;
  GstClockTime last_read_ = 0;
  FrameRateMeter frame_rate_;
  KeyFrameTimer key_frame_timer_;
};

}  // namespace cudafilters::restream::ingest
