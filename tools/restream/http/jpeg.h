#pragma once

#include <gst/gst.h>

#include <string>
#include <vector>

namespace cudafilters::restream::http {

// Encodes raw frames of one size as one JPEG, each under the one before. A frame that is wider than
// `max_width` is scaled down to it. Throws Failure.
std::string encode_jpeg(const std::vector<GstSample*>& frames, int max_width);

}  // namespace cudafilters::restream::http
