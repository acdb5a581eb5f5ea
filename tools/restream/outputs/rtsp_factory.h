#pragma once

#include <gst/rtsp-server/rtsp-server.h>

#include <memory>
#include <stop_token>

#include "tools/restream/stream/stream.h"

namespace cudafilters::restream::outputs {

// A media factory that gives each RTSP client a pipeline of its own, which reads the stream. A stop
// request on `unmounted` disconnects those clients.
Owned<GstRTSPMediaFactory> make_rtsp_factory(std::shared_ptr<stream::Stream> stream,
                                             std::stop_token unmounted);

}  // namespace cudafilters::restream::outputs
