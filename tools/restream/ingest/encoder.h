#pragma once

#include <atomic>

#include "tools/common/codecs.h"
#include "tools/restream/config/config.h"
#include "tools/restream/ingest/frame_rate.h"
#include "tools/restream/ingest/key_frames.h"
#include "tools/restream/stream/stream.h"

namespace cudafilters::restream::ingest {

// Encodes a connection's frames while the stream has readers. It must outlive the pipeline's
// threads.
class Encoder {
 public:
  struct Settings {
    int bitrate = 0;
    std::optional<config::Substream> reduction;
    const common::Gpu* gpu = nullptr;
  };

  // It goes between the two elements. Throws Failure.
  Encoder(const common::Pipeline& pipeline, GstElement* queue, GstElement* sink,
          const Settings& settings, stream::Stream& stream);

  // The names of its elements, for the log.
  [[nodiscard]] const std::string& description() const { return description_; }
  // Whether a frame has come as far as it should.
  [[nodiscard]] bool has_worked() const { return has_worked_; }

 private:
  // These run on the queue's thread.
  GstPadProbeReturn on_event(GstPadProbeInfo* info);
  void correct_frame_rate(GstPadProbeInfo* info);
  GstPadProbeReturn on_frame(GstPad* pad, GstBuffer* frame);
  void set_open(bool is_open);

  stream::Stream& stream_;
  GstElement *queue_, *sink_;
  std::vector<GstElement*> elements_;  // between those two
  std::string description_;
  bool is_nvenc_ = false;
  int max_frame_rate_ = G_MAXINT;
  std::atomic<bool> has_worked_ = false;

  bool is_open_ = true;
  GstClockTime last_read_ = 0;
  std::optional<Decimator> decimator_;
  FrameRateMeter frame_rate_;
  KeyFrameTimer key_frame_timer_;
};

}  // namespace cudafilters::restream::ingest
