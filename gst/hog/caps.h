// Negotiating application/x-hog, whose buffers are descriptors.
#pragma once

#include "gst/owned.h"
#include "kernels/hog/hog.h"

namespace cudafilters::hog {

constexpr const char* kDescriptorMediaType = "application/x-hog";

// Sets the fields that the caps and GstHogMeta both have.
void set_descriptor_fields(GstStructure* structure, const Params& params, Size frame);

// The descriptor caps for the video in `caps`. `params` is null before the element starts.
Owned<GstCaps> descriptors_from(const GstCaps* caps, const Params* params);
// The video caps that can give the descriptors in `caps`.
Owned<GstCaps> video_for(const GstCaps* caps);

}  // namespace cudafilters::hog
