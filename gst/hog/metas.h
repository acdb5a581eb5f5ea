// How descriptors and detections leave the element: as metas, messages, or buffers of their own.
#pragma once

#include "gst/owned.h"
#include "kernels/hog/hog.h"

namespace cudafilters {

void register_hog_meta();

// Replaces any GstHogMeta that the buffer has.
void attach_descriptor(GstBuffer* buffer, const hog::Params& params, Size frame, GstBuffer* data);
// The frame's descriptor, with the frame's times, flags and metas.
Owned<GstBuffer> into_descriptor(Owned<GstBuffer> frame);

void attach_detections(GstBuffer* buffer, GQuark label, std::span<const hog::Detection> detections);
GstMessage* new_detections_message(GstObject* sender, GstClockTime timestamp, GQuark label,
                                   std::span<const hog::Detection> detections);

}  // namespace cudafilters
