#pragma once

#include <atomic>
#include <functional>
#include <stop_token>

#include "tools/restream/broadcast.h"
#include "tools/restream/codecs.h"
#include "tools/restream/config.h"

namespace cudafilters::restream {

// What connections tell their camera, from their streaming threads.
struct Vitals {
  std::atomic<guint64> frames = 0, drops = 0;
  std::atomic<double> noise = 0;
  std::atomic<GstClockTime> last_frame = 0;  // by now(); 0 once the signal is lost
  std::atomic<int> width = 1280, height = 720;
};

// What a connection does without, because it made the one before fail.
struct Fallbacks {
  bool no_tcp = false, no_nvdec = false, no_nvenc = false, no_audio = false;
};

// One attempt to play a camera, or one pass through a file:
//
//   source - queue - decoder - leaky queue - filters - leaky queue - encoder - broadcast
//          ` queue - audio adapter - broadcast
class Connection {
 public:
  // Both may be told the same text many times.
  struct Reports {
    std::function<void(const std::string&)> playing, warning;
  };

  // Throws Failure. `gpu` may be null.
  Connection(const CameraConfig& camera, const Gpu* gpu, Fallbacks fallbacks, Broadcast& broadcast,
             Vitals& vitals);

  // Returns when stopped or at the end of a file, and otherwise throws Failure.
  void run(const std::stop_token& stop, const Reports& reports);

 private:
  GstElement* add_leaky_queue();
  GstElement* add_sink(void (Broadcast::*send)(GstSample*, GstClockTime));
  void link_video(GstPad* pad, const GstCaps* caps);
  void link_audio(GstPad* pad, const GstCaps* caps);
  GstPadProbeReturn before_decoder(GstElement* queue, GstBuffer* buffer);
  GstPadProbeReturn before_encoder(GstPad* pad);
  void note_caps(GstPadProbeInfo* info);
  void handle(GstMessage* message, const std::stop_token& stop, const Reports& reports);
  void check_signal() const;
  [[nodiscard]] std::string description() const;

  const CameraConfig& camera_;
  const Gpu* gpu_;
  Fallbacks fallbacks_;
  Broadcast& broadcast_;
  Vitals& vitals_;
  GstElement *source_ = nullptr, *filter_queue_ = nullptr, *denoiser_ = nullptr;
  Chain decoder_, encoder_;

  const GstClockTime started_ = now();
  std::atomic<GstClockTime> last_data_ = 0;
  std::atomic<bool> has_encoded_ = false;
  // These belong to one streaming thread each.
  bool needs_key_frame_ = true;
  GstClockTime last_key_frame_ = 0;

  Pipeline pipeline_;  // last, so that its threads end before what they use
};

}  // namespace cudafilters::restream
