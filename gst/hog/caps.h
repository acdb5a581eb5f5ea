// Negotiating application/x-hog, whose buffers are descriptors.
#pragma once

#include "gst/owned.h"
#include "kernels/hog/hog.h"

namespace cudafilters {

constexpr const char* kDescriptorMediaType = "application/x-hog";

// The fields that caps and metas share.
void set_descriptor_fields(GstStructure* structure, const hog::Params& params, Size frame);

// What can be made of some video, and what video can make some descriptors. Each ignores the other
// media type. `params` is null before the element starts.
Owned<GstCaps> descriptors_from(const GstCaps* caps, const hog::Params* params);
Owned<GstCaps> video_for(const GstCaps* caps);

}  // namespace cudafilters
