// How a source hands over its encoded streams, and the sources for files and URIs.
#pragma once

#include <functional>
#include <stop_token>

#include "tools/common/pipeline.h"
#include "tools/restream/config/config.h"

namespace cudafilters::restream::ingest {

// Each is called at most once, on a streaming thread, to link the pad of an encoded stream. It may
// throw Failure.
struct PadHandlers {
  using Handler = std::function<void(GstPad*, const GstCaps*)>;

  Handler video;
  Handler audio;  // empty leaves audio out
};

// It adds its elements to a pipeline, and must outlive that pipeline's threads.
class Source {
 public:
  virtual ~Source() = default;

  [[nodiscard]] virtual GstElement* element() const = 0;
  // Whether the other end has agreed to send, though it may not have begun.
  [[nodiscard]] virtual bool has_answered() const { return false; }
  // Explains an error from inside the element.
  [[nodiscard]] virtual common::Failure explain(GstMessage* error,
                                                const std::stop_token& stop) const = 0;
};

// A parsebin that gives its first video stream and its first audio stream to the handlers.
GstElement* add_parser(const common::Pipeline& pipeline, PadHandlers handlers);

// For a file, or any URI but RTSP's.
std::unique_ptr<Source> add_plain_source(const common::Pipeline& pipeline,
                                         const config::SourceSettings& settings,
                                         PadHandlers handlers);

}  // namespace cudafilters::restream::ingest
