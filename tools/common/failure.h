#pragma once

#include <gst/gst.h>

#include <stdexcept>
#include <string>

namespace cudafilters::common {

// Why a pipeline stopped. The text is for the log, so it never holds any part of a source's URL.
class Failure : public std::runtime_error {
 public:
  // The part that failed, which decides what the next attempt does differently.
  enum class Kind {
    kOther,
    kSourceAbsent,  // it does not answer, or has stopped sending
    kNoSuchStream,  // it answers, but has nothing at that path
    kLogin,         // it has refused the login
    kTransport,     // the source does not offer the transport that was asked for
    kNvdec,
    kNvenc,
    kSubstream,  // its scaler or its encoder
    kAudio,
    kAnyCodec,  // a decoder, an encoder or the audio failed without posting an error of its own
  };

  explicit Failure(const std::string& cause, Kind kind = Kind::kOther)
      : std::runtime_error(cause), kind(kind) {}

  Kind kind;
};

// Makes failure_of() give this kind to errors from the element or its children. Returns the
// element.
GstElement* tag_errors(GstElement* element, Failure::Kind kind);
// Posts the failure on the bus as an error, from which failure_of() restores it.
void post_failure(GstElement* element, const Failure& failure);
Failure failure_of(GstMessage* error);

}  // namespace cudafilters::common
