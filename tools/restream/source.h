// Where a camera's streams come from: an RTSP server, or a file.
#pragma once

#include <functional>
#include <stop_token>

#include "tools/restream/config.h"
#include "tools/restream/pipeline.h"

namespace cudafilters::restream {

// Each is called at most once, on a streaming thread, with a pad of the encoded stream to link. It
// may throw Failure.
struct Outlets {
  using Outlet = std::function<void(GstPad*, const GstCaps*)>;

  Outlet video;
  Outlet audio;  // empty leaves audio out
};

GstElement* add_file_source(const Pipeline& pipeline, const std::string& path, Outlets outlets);
GstElement* add_rtsp_source(const Pipeline& pipeline, const CameraConfig& camera, bool over_udp,
                            Outlets outlets);

// What an error from inside the RTSP source means. It may call the camera to find out.
Failure rtsp_failure(GstMessage* error, const CameraConfig& camera, const std::stop_token& stop);

}  // namespace cudafilters::restream
