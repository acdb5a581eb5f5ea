// The caps that every element here takes: the same video on both pads, in either memory.
#pragma once

#include "gst/owned.h"

namespace cudafilters {

Owned<GstCaps> template_caps();

bool is_video(const GstCaps* fixed_caps);

// The caps that the other pad can have, with the same memory listed first. Without a GPU,
// CUDAMemory is left out.
Owned<GstCaps> in_either_memory(const GstCaps* caps, GstCaps* template_caps);

// Applies the filter of a caps query, which may be null.
Owned<GstCaps> filtered(Owned<GstCaps> caps, GstCaps* filter);

}  // namespace cudafilters
