// How a mask tells a frame with nobody in it from one whose boxes were lost on the way.
//
// A detector marks every frame that it has searched. The mark is a meta with the tags of a region
// of interest, so an element that drops the boxes drops the mark too. A mask asks upstream which
// detectors there are, and expects the mark of each.
#pragma once

#include <gst/gst.h>

#include <functional>

#include "kernels/core/image.h"

namespace cudafilters {

struct DetectorTag {
  gconstpointer element;  // only ever compared
  GQuark label;           // of its boxes; 0 while it has no model
};

void mark_as_searched(GstBuffer* buffer, DetectorTag detector, Size frame);
// Whether the buffer has the detector's mark, and its boxes are still in the pixels of a frame of
// this size. Unless the frame is made of several, a mark with the same label will do, because a
// selector or a funnel passes on frames from more than one detector.
bool was_searched(GstBuffer* buffer, DetectorTag detector, Size frame);

// Calls `visit` for each detector upstream of the sink pad, with whether its stream has ended.
void for_each_upstream_detector(GstPad* sink, const std::function<void(DetectorTag, bool)>& visit);
// Adds the detector if this is that query. The detector must then pass it on, like any other.
void answer_detector_query(GstQuery* query, DetectorTag detector, bool has_ended);

}  // namespace cudafilters
