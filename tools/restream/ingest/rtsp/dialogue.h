// What rtspsrc leaves out of its dialogue with a camera: logins as RFC 7616 has them, and
// keep-alives while packets flow over TCP. It also mends replies that lack what rtspsrc needs.
//
// rtspsrc shows its replies only to a GstRTSPExtension, so this registers one.
#pragma once

#include <gst/rtsp/gstrtspextension.h>

#include <atomic>
#include <mutex>

#include "gst/owned.h"
#include "tools/restream/ingest/rtsp/authenticator.h"

namespace cudafilters::restream::ingest::rtsp {

// rtspsrc looks for extensions once, so this must come before the process makes the first rtspsrc.
void register_extension();

// It must outlive the source's threads.
class Dialogue {
 public:
  Dialogue(GstElement* source, const config::Login& login);

  // Call it for each packet, on the thread that received it. That thread is then between two
  // messages, whereas interrupting it from outside could cut one in half.
  void keep_alive();
  [[nodiscard]] bool is_playing() const { return is_playing_; }
  [[nodiscard]] bool awaits_acceptance_of_login() const;

  // For the extension.
  void after_send(GstRTSPExtension* extension, GstRTSPMessage* request, GstRTSPMessage* reply);

 private:
  void before_send(GstRTSPMessage* request);
  void take_refusal(GstRTSPMessage* reply);
  void take_success(GstRTSPMessage* request, GstRTSPMessage* reply);

  GstElement* source_;
  std::atomic<bool> is_playing_ = false;

  mutable std::mutex lock_;  // for the rest
  Authenticator authenticator_;
  Owned<GstRTSPExtension> extension_;
  std::string session_url_;
  GstRTSPMethod keep_alive_method_ = GST_RTSP_OPTIONS;
  // A third of the timeout, which RTSP takes to be a minute where a camera states none.
  GstClockTime keep_alive_interval_ = 20 * GST_SECOND;
  GstClockTime next_keep_alive_ = GST_CLOCK_TIME_NONE;
};

}  // namespace cudafilters::restream::ingest::rtsp
