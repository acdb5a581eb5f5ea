#pragma once

#include <stop_token>

#include "tools/restream/config/config.h"
#include "tools/restream/ingest/source.h"

namespace cudafilters::restream::ingest {

GstElement* add_rtsp_source(const common::Pipeline& pipeline, const config::SourceSettings& camera,
                            bool over_udp, PadHandlers handlers);

// Explains an error from inside the RTSP source. It may connect to the camera to find the cause.
common::Failure rtsp_failure(GstMessage* error, const config::SourceSettings& camera,
                             const std::stop_token& stop);

}  // namespace cudafilters::restream::ingest
