// Object detections in GstAnalytics, which GStreamer has from 1.24 on. The library is loaded at run
// time, so that one binary serves 1.22 and later. Without it, these do nothing.
#pragma once

#include <gst/gst.h>

#include <functional>

namespace cudafilters::analytics {

struct Object {
  GQuark type;
  int x, y, width, height;
  float confidence;
};

void add_object(GstBuffer* buffer, const Object& object);
// The same, related to a tracking entry.
void add_tracked_object(GstBuffer* buffer, const Object& object, guint64 id,
                        GstClockTime first_seen);

void for_each_object(GstBuffer* buffer, const std::function<void(const Object&)>& visit);

}  // namespace cudafilters::analytics
