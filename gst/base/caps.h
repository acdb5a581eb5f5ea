// The caps that every element here takes: the same video on both pads, in either memory.
#pragma once

#include "gst/owned.h"

namespace cudafilters {

Owned<GstCaps> template_caps();

bool is_video(const GstCaps* fixed_caps);
bool is_cuda_memory(const GstCaps* fixed_caps);

// What the other pad can have: the same memory first. Without a GPU, never CUDAMemory.
Owned<GstCaps> in_either_memory(const GstCaps* caps, GstCaps* template_caps);

}  // namespace cudafilters
