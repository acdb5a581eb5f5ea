// How a source hands over its encoded streams, and the source for files.
#pragma once

#include <functional>

#include "tools/common/pipeline.h"

namespace cudafilters::restream::ingest {

// Each is called at most once, on a streaming thread, to link the pad of an encoded stream. It may
// throw Failure.
struct PadHandlers {
  using Handler = std::function<void(GstPad*, const GstCaps*)>;

  Handler video;
  Handler audio;  // empty leaves audio out
};

// A parsebin that gives its first video stream and its first audio stream to the handlers.
GstElement* add_parser(const common::Pipeline& pipeline, PadHandlers handlers);

GstElement* add_file_source(const common::Pipeline& pipeline, const std::string& path,
                            PadHandlers handlers);

}  // namespace cudafilters::restream::ingest
