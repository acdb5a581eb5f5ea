// How descriptors and detections leave the element: as metas, messages, or buffers of their own.
#pragma once

#include "gst/owned.h"
#include "kernels/hog/hog.h"

namespace cudafilters::hog {

void register_metas();

// Replaces any GstHogMeta that the buffer has.
void attach_descriptor(GstBuffer* buffer, const Params& params, Size frame, GstBuffer* data);
// Returns the descriptor that is attached to `frame`, with the frame's times, flags and other
// metas.
Owned<GstBuffer> into_descriptor(Owned<GstBuffer> frame);

void attach_detections(GstBuffer* buffer, GQuark label, std::span<const Detection> detections);
GstMessage* new_detections_message(GstObject* sender, GstClockTime timestamp, GQuark label,
                                   std::span<const Detection> detections);

}  // namespace cudafilters::hog
