#include "gst/hog/metas.h"

#include <dlfcn.h>
#include <gst/video/video.h>

#include "gst/hog/caps.h"

namespace cudafilters::hog {
namespace {

constexpr const char* kHogMeta = "GstHogMeta";
// GstAnalytics keeps a matrix of every pair of objects, and takes seconds over a few thousand.
constexpr size_t kMaxAnalyticsObjects = 256;

// GstAnalytics, which GStreamer has from 1.24 on. It is loaded at run time, so that one binary
// serves 1.22 and later.
class Analytics {
 public:
  void add_detection(GstBuffer* buffer, GQuark label, const Detection& box) const {
    if (get_meta_ == nullptr || add_meta_ == nullptr || add_object_ == nullptr) return;
    Object added{};
    GstMeta* meta = get_meta_(buffer);
    add_object_(meta != nullptr ? meta : add_meta_(buffer), label, box.x, box.y, box.width,
                box.height, box.score, &added);
  }

 private:
  // The layout of GstAnalyticsODMtd. We have no use for the result, but 1.24 writes it without
  // checking for null.
  struct Object {
    guint id;
    GstMeta* meta;
  };
  using GetMeta = GstMeta*(GstBuffer*);
  using AddObject = gboolean(GstMeta*, GQuark, gint, gint, gint, gint, gfloat, Object*);

  template <typename Function>
  Function* find(const char* name) const {
    return library_ != nullptr ? reinterpret_cast<Function*>(dlsym(library_, name)) : nullptr;
  }

  void* library_ = dlopen("libgstanalytics-1.0.so.0", RTLD_NOW);
  GetMeta* get_meta_ = find<GetMeta>("gst_buffer_get_analytics_relation_meta");
  GetMeta* add_meta_ = find<GetMeta>("gst_buffer_add_analytics_relation_meta");
  AddObject* add_object_ = find<AddObject>("gst_analytics_relation_meta_add_od_mtd");
};

GstStructure* describe(GQuark label, const Detection& box) {
  return gst_structure_new("detection", "label", G_TYPE_STRING, g_quark_to_string(label), "x",
                           G_TYPE_INT, box.x, "y", G_TYPE_INT, box.y, "width", G_TYPE_INT,
                           box.width, "height", G_TYPE_INT, box.height, "score", G_TYPE_DOUBLE,
                           double{box.score}, nullptr);
}

void remove_descriptor(GstBuffer* buffer) {
  if (GstCustomMeta* meta = gst_buffer_get_custom_meta(buffer, kHogMeta))
    gst_buffer_remove_meta(buffer, &meta->meta);
}

}  // namespace

void register_meta() {
  // With no tags, converters and scalers keep it.
  static const gchar* no_tags[] = {nullptr};
  gst_meta_register_custom(kHogMeta, no_tags, nullptr, nullptr, nullptr);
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
  static const Analytics analytics;
  for (const Detection& box : detections) {
    gst_video_region_of_interest_meta_add_param(
        gst_buffer_add_video_region_of_interest_meta_id(buffer, label, box.x, box.y, box.width,
                                                        box.height),
        describe(label, box));
  }
  for (const Detection& box : detections.first(std::min(detections.size(), kMaxAnalyticsObjects)))
    analytics.add_detection(buffer, label, box);
}

GstMessage* new_detections_message(GstObject* sender, GstClockTime timestamp, GQuark label,
                                   std::span<const Detection> detections) {
  GValue array = G_VALUE_INIT;
  gst_value_array_init(&array, detections.size());
  for (const Detection& box : detections) {
    GValue item = G_VALUE_INIT;
    g_value_take_boxed(g_value_init(&item, GST_TYPE_STRUCTURE), describe(label, box));
    gst_value_array_append_and_take_value(&array, &item);
  }
  GstStructure* fields =
      gst_structure_new("cudahog", "timestamp", G_TYPE_UINT64, timestamp, nullptr);
  gst_structure_take_value(fields, "detections", &array);
  return gst_message_new_element(sender, fields);
}

}  // namespace cudafilters::hog
