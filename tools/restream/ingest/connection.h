#pragma once

#include <functional>
#include <stop_token>

#include "tools/common/codecs.h"
#include "tools/restream/config/config.h"
#include "tools/restream/ingest/encoder.h"
#include "tools/restream/ingest/filter_stage.h"
#include "tools/restream/ingest/key_frames.h"
#include "tools/restream/ingest/retry.h"
#include "tools/restream/ingest/source.h"
#include "tools/restream/ingest/watchdog.h"

namespace cudafilters::restream::ingest {

// One attempt to play a camera, or one pass through a file:
//
//   source - queue - decoder - leaky queue - filters - leaky queue - encoder - stream
//          |                                         ` leaky queue - scaler - encoder - substream
//          ` queue - audio adapter - stream
class Connection {
 public:
  // run() calls these with text for the log, and may repeat the same text many times.
  struct Callbacks {
    std::function<void(const std::string&)> on_playing, on_warning;
  };

  // Throws Failure. `gpu` may be null.
  Connection(const config::CameraSettings& camera, const common::Gpu* gpu, Fallbacks fallbacks,
             Feed& feed, std::stop_token stop);

  // Returns when stopped or at the end of a file, and otherwise throws Failure.
  void run(const Callbacks& callbacks);

 private:
  void add_filters_and_encoders(const config::CameraSettings& camera);
  void add_substream(GstElement* tee, const Encoder::Settings& settings);
  GstElement* add_leaky_queue();
  GstElement* add_sink(stream::Stream& stream, stream::Track track);
  void note_if_recording(GstPad* pad);
  void link_video(GstPad* pad, const GstCaps* caps);
  void link_audio(GstPad* pad, const GstCaps* caps);

  // These run on streaming threads.
  GstPadProbeReturn before_decoder(GstElement* queue, GstBuffer* buffer);
  void count_frame();

  void handle(GstMessage* message, const Callbacks& callbacks);
  [[nodiscard]] std::string description() const;

  const config::SourceSettings& settings_;
  const common::Gpu* gpu_;
  const Fallbacks fallbacks_;
  Feed& feed_;
  const std::stop_token stop_;
  GstElement* filter_queue_ = nullptr;
  std::unique_ptr<Source> source_;
  common::Codec decoder_;
  std::optional<FilterStage> filters_;
  std::optional<Encoder> encoder_, substream_encoder_;

  Watchdog watchdog_;
  DecoderGate decoder_gate_;  // used by one streaming thread only

  common::Pipeline pipeline_;  // last, so that its threads end before what they use is destroyed
};

}  // namespace cudafilters::restream::ingest
