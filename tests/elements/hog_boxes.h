// Reads cudahog's boxes back from its metas and messages.
#pragma once

#include "kernels/hog/hog.h"
#include "tests/support/harness.h"

namespace cudafilters::test {

inline hog::Detection detection_in(const GstStructure* structure) {
  hog::Detection box{};
  double score = 0;
  ck_assert(gst_structure_get(structure, "x", G_TYPE_INT, &box.x, "y", G_TYPE_INT, &box.y, "width",
                              G_TYPE_INT, &box.width, "height", G_TYPE_INT, &box.height, "score",
                              G_TYPE_DOUBLE, &score, "id", G_TYPE_INT, &box.id, nullptr));
  box.score = static_cast<float>(score);
  return box;
}

inline std::vector<hog::Detection> detections_in(const GstStructure* structure) {
  const GValue* array = gst_structure_get_value(structure, "detections");
  std::vector<hog::Detection> boxes(gst_value_array_get_size(array));
  for (guint i = 0; i < boxes.size(); i++)
    boxes[i] = detection_in(gst_value_get_structure(gst_value_array_get_value(array, i)));
  return boxes;
}

inline std::vector<hog::Detection> regions_on(GstBuffer* buffer, const char* label) {
  std::vector<hog::Detection> boxes;
  gpointer position = nullptr;
  while (GstMeta* meta = gst_buffer_iterate_meta_filtered(
             buffer, &position, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE)) {
    auto* roi = reinterpret_cast<GstVideoRegionOfInterestMeta*>(meta);
    const hog::Detection box =
        detection_in(gst_video_region_of_interest_meta_get_param(roi, "detection"));
    ck_assert(roi->roi_type == g_quark_from_string(label) && roi->x == static_cast<guint>(box.x) &&
              roi->h == static_cast<guint>(box.height) && roi->id == box.id);
    boxes.push_back(box);
  }
  return boxes;
}

}  // namespace cudafilters::test
