// What goes wrong in an element, as one error on the bus for each cause.
#pragma once

#include <gst/gst.h>

#include <atomic>

#include "kernels/core/backend.h"

namespace cudafilters {

// The buffer does not hold what its caps promise.
class BadBuffer : public Error {
 public:
  using Error::Error;
};

class Errors {
 public:
  explicit Errors(GstElement* element) : element_(element) {}

  // No exception gets past this into C. False if there was one.
  template <typename Work>
  gboolean guard(const Work& work) try {
    work();
    return TRUE;
  } catch (const std::exception& error) {
    report(error);
    return FALSE;
  }

  void report(const std::exception& error);
  void report_mistake(const char* in_the_properties);
  // A frame has got through, or the stream starts again, so the next failure is a new one.
  void recover() { is_failing_ = false; }

 private:
  GstElement* element_;
  std::atomic<bool> is_failing_ = false;
};

// GstBaseTransform warns "not negotiated" when a flush or a stop meets a renegotiation. Nothing is
// wrong then, and it tries again with the next frame.
bool is_false_alarm(GstMessage* message, GstPad* source_pad);

}  // namespace cudafilters
