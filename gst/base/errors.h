// Turns exceptions into bus errors, one for each cause.
#pragma once

#include <gst/gst.h>

#include <atomic>
#include <exception>

namespace cudafilters {

class ErrorReporter {
 public:
  explicit ErrorReporter(GstElement* element) : element_(element) {}

  // The barrier that keeps exceptions out of GStreamer's C code. Returns FALSE if it caught one.
  template <typename Work>
  gboolean guard(const Work& work) try {
    work();
    return TRUE;
  } catch (const std::exception& error) {
    report(error);
    return FALSE;
  }

  void report(const std::exception& error);
  void report_invalid_settings(const char* message);
  // Lets the next failure be posted. Call it when a frame succeeds or the stream restarts.
  void reset() { is_failing_ = false; }

 private:
  GstElement* element_;
  std::atomic<bool> is_failing_ = false;
};

// GstBaseTransform warns "not negotiated" when a flush or a stop meets a renegotiation. Nothing is
// wrong then, and it tries again with the next frame.
bool is_spurious_negotiation_warning(GstMessage* message, GstPad* source_pad);

}  // namespace cudafilters
