#include "gst/hog/metas.h"

#include <gst/video/video.h>

#include "gst/base/analytics.h"
#include "gst/hog/caps.h"

namespace cudafilters::hog {
namespace {

constexpr const char* kHogMeta = "GstHogMeta";
constexpr const char* kDetectionsMeta = "GstHogDetectionsMeta";
// GstAnalytics keeps a matrix of every pair of objects, and takes seconds over a few thousand.
constexpr size_t kMaxAnalyticsObjects = 256;
static_assert(kMaxCoverBoxes <= kMaxAnalyticsObjects, "a mask may go by the objects alone");

GstStructure* describe(GQuark label, const Detection& box) {
  return gst_structure_new("detection", "label", G_TYPE_STRING, g_quark_to_string(label), "id",
                           G_TYPE_INT, box.id, "x", G_TYPE_INT, box.x, "y", G_TYPE_INT, box.y,
                           "width", G_TYPE_INT, box.width, "height", G_TYPE_INT, box.height,
                           "score", G_TYPE_DOUBLE, double{box.score}, nullptr);
}

// Takes over the structure.
void append(GValue& array, GstStructure* structure) {
  GValue item = G_VALUE_INIT;
  g_value_take_boxed(g_value_init(&item, GST_TYPE_STRUCTURE), structure);
  gst_value_array_append_and_take_value(&array, &item);
}

void remove_descriptor(GstBuffer* buffer) {
  if (GstCustomMeta* meta = gst_buffer_get_custom_meta(buffer, kHogMeta))
    gst_buffer_remove_meta(buffer, &meta->meta);
}

}  // namespace

void register_metas() {
  // With no tags, converters and scalers keep them.
  static const gchar* no_tags[] = {nullptr};
  for (const char* name : {kHogMeta, kDetectionsMeta})
    gst_meta_register_custom(name, no_tags, nullptr, nullptr, nullptr);
}

void attach_descriptor(GstBuffer* buffer, const Params& params, Size frame, GstBuffer* data) {
  remove_descriptor(buffer);
  GstStructure* fields =
      gst_custom_meta_get_structure(gst_buffer_add_custom_meta(buffer, kHogMeta));
  set_descriptor_fields(fields, params, frame);
  gst_structure_set(fields, "data", GST_TYPE_BUFFER, data, nullptr);
}

Owned<GstBuffer> into_descriptor(Owned<GstBuffer> frame) {
  GstBuffer* data = nullptr;
  gst_structure_get(
      gst_custom_meta_get_structure(gst_buffer_get_custom_meta(frame.get(), kHogMeta)), "data",
      GST_TYPE_BUFFER, &data, nullptr);
  remove_descriptor(frame.get());
  gst_buffer_copy_into(data, frame.get(), GST_BUFFER_COPY_METADATA, 0, -1);
  return Owned<GstBuffer>(data);
}

void attach_detections(GstBuffer* buffer, GQuark label, std::span<const Detection> detections) {
  GstCustomMeta* list = gst_buffer_get_custom_meta(buffer, kDetectionsMeta);
  if (list == nullptr) list = gst_buffer_add_custom_meta(buffer, kDetectionsMeta);
  GstStructure* fields = gst_custom_meta_get_structure(list);
  GValue array = G_VALUE_INIT;
  gst_value_array_init(&array, detections.size());
  if (const GValue* earlier = gst_structure_get_value(fields, "detections"))
    g_value_copy(earlier, &array);

  for (size_t i = 0; const Detection& box : detections) {
    GstVideoRegionOfInterestMeta* region = gst_buffer_add_video_region_of_interest_meta_id(
        buffer, label, box.x, box.y, box.width, box.height);
    region->id = box.id;
    GstStructure* description = describe(label, box);
    append(array, gst_structure_copy(description));
    gst_video_region_of_interest_meta_add_param(region, description);

    const analytics::Object object{label, box.x, box.y, box.width, box.height, box.score};
    if (box.first_seen) {
      analytics::add_tracked_object(buffer, object, box.id, *box.first_seen);
    } else if (i < kMaxAnalyticsObjects) {
      analytics::add_object(buffer, object);
    }
    i++;
  }
  gst_structure_take_value(fields, "detections", &array);
}

GstMessage* new_detections_message(GstObject* sender, GstClockTime timestamp, GQuark label,
                                   std::span<const Detection> detections) {
  GstStructure* fields =
      gst_structure_new("cudahog", "timestamp", G_TYPE_UINT64, timestamp, nullptr);
  GValue array = G_VALUE_INIT;
  gst_value_array_init(&array, detections.size());
  for (const Detection& box : detections) append(array, describe(label, box));
  gst_structure_take_value(fields, "detections", &array);
  return gst_message_new_element(sender, fields);
}

}  // namespace cudafilters::hog
