#pragma once

#include <gst/gst.h>

#include <stdexcept>
#include <string>

namespace cudafilters::restream {

// Why a pipeline stopped. The text is for the log, so it never holds any part of a camera's URL.
class Failure : public std::runtime_error {
 public:
  // What to do differently at the next attempt depends on this. Elements often fail without a word,
  // which leaves kSomeCodec: a decoder, an encoder or the audio.
  enum class Kind { kOther, kCameraAbsent, kTransport, kNvdec, kNvenc, kAudio, kSomeCodec };

  explicit Failure(const std::string& cause, Kind kind = Kind::kOther)
      : std::runtime_error(cause), kind(kind) {}

  Kind kind;
};

// Errors from this element, or from inside it, become failures of this kind.
GstElement* blame(GstElement* element, Failure::Kind kind);
// Puts it on the bus as an error, from which failure_of() gives it back.
void post_failure(GstElement* element, const Failure& failure);
Failure failure_of(GstMessage* error);

}  // namespace cudafilters::restream
