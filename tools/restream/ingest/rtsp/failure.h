#pragma once

#include <stop_token>

#include "tools/common/failure.h"
#include "tools/restream/config/config.h"

namespace cudafilters::restream::ingest::rtsp {

// Explains an error from inside rtspsrc. It may connect to the camera to find the cause.
common::Failure failure_of(GstMessage* error, const config::SourceSettings& camera,
                           bool awaits_login, const std::stop_token& stop);

}  // namespace cudafilters::restream::ingest::rtsp
