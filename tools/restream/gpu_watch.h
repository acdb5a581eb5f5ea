#pragma once

#include "gst/owned.h"

namespace cudafilters::restream {

// Opens a GPU as common::open_cuda_context() does. If its context ever dies, the process ends with
// status 1, so that its supervisor starts a new one.
Owned<GstContext> open_watched_gpu(int id);

}  // namespace cudafilters::restream
