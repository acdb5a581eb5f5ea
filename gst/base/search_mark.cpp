#include "gst/base/search_mark.h"

#include <gst/video/video.h>

#include <cmath>
#include <optional>

#include "gst/owned.h"

namespace cudafilters {
namespace {

constexpr const char* kQueryName = "cudafilters-detectors";

struct Mark {
  GstMeta meta;
  DetectorTag detector;
  Size frame;  // that the boxes are for; 0x0 if an element has moved them into a frame of any size
};

GType mark_api() {
  static const gchar* tags[] = {GST_META_TAG_VIDEO_STR, GST_META_TAG_VIDEO_ORIENTATION_STR,
                                GST_META_TAG_VIDEO_SIZE_STR, nullptr};
  static const GType type = gst_meta_api_type_register("GstCudaFiltersSearchMarkAPI", tags);
  return type;
}

double display_aspect(const GstVideoInfo& info) {
  return 1.0 * info.width * info.par_n / (1.0 * info.height * info.par_d);
}

// The frame that the boxes are for after a transform, or nothing if that misplaces or drops them.
std::optional<Size> transformed(Size frame, GQuark type, gpointer data) {
  if (GST_META_TRANSFORM_IS_COPY(type)) return frame;
  // From GStreamer 1.28 on, elements that flip, crop or compose move the boxes by a matrix.
  if (type == g_quark_from_static_string("gst-video-matrix")) return Size{};
  if (!GST_VIDEO_META_TRANSFORM_IS_SCALE(type)) return std::nullopt;

  const auto [in, out] = *static_cast<GstVideoMetaTransform*>(data);
  const bool was_cropped = frame != Size{} && frame != Size{in->width, in->height};
  // A scaler may add borders to keep the aspect, and scales the boxes as if it had not.
  const bool is_reshaped = std::abs(display_aspect(*out) / display_aspect(*in) - 1) > 0.01;
  if (was_cropped || is_reshaped) return std::nullopt;
  return Size{out->width, out->height};
}

const GstMetaInfo* mark_info() {
  static const GstMetaInfo* const info = gst_meta_register(
      mark_api(), "GstCudaFiltersSearchMark", sizeof(Mark),
      [](GstMeta*, gpointer, GstBuffer*) -> gboolean { return TRUE; }, nullptr,
      [](GstBuffer* to, GstMeta* meta, GstBuffer*, GQuark type, gpointer data) -> gboolean {
        const Mark& mark = *reinterpret_cast<Mark*>(meta);
        const std::optional<Size> frame = transformed(mark.frame, type, data);
        if (frame) mark_as_searched(to, mark.detector, *frame);
        return static_cast<gboolean>(frame.has_value());
      });
  return info;
}

}  // namespace

void mark_as_searched(GstBuffer* buffer, DetectorTag detector, Size frame) {
  Mark& mark = *reinterpret_cast<Mark*>(gst_buffer_add_meta(buffer, mark_info(), nullptr));
  mark.detector = detector;
  mark.frame = frame;
}

bool was_searched(GstBuffer* buffer, DetectorTag detector, Size frame) {
  gpointer position = nullptr;
  while (const GstMeta* meta = gst_buffer_iterate_meta_filtered(buffer, &position, mark_api())) {
    const Mark& mark = *reinterpret_cast<const Mark*>(meta);
    if (mark.detector.element == detector.element && mark.frame == Size{}) return true;
    if (mark.frame == frame &&
        (mark.detector.element == detector.element || mark.detector.label == detector.label))
      return true;
  }
  return false;
}

// Each detector adds a field. None returns TRUE, so an element with several sink pads asks through
// all of them.
void for_each_upstream_detector(GstPad* sink, const std::function<void(DetectorTag, bool)>& visit) {
  const Owned<GstQuery> query(
      gst_query_new_custom(GST_QUERY_CUSTOM, gst_structure_new_empty(kQueryName)));
  gst_pad_peer_query(sink, query.get());
  const GstStructure* answers = gst_query_get_structure(query.get());
  for (int i = 0; i < gst_structure_n_fields(answers); i++) {
    const GValue* answer =
        gst_structure_get_value(answers, gst_structure_nth_field_name(answers, i));
    DetectorTag detector{};
    gboolean has_ended = FALSE;
    gst_structure_get(gst_value_get_structure(answer), "element", G_TYPE_POINTER, &detector.element,
                      "label", G_TYPE_UINT, &detector.label, "ended", G_TYPE_BOOLEAN, &has_ended,
                      nullptr);
    visit(detector, has_ended != FALSE);
  }
}

void answer_detector_query(GstQuery* query, DetectorTag detector, bool has_ended) {
  const GstStructure* answers = gst_query_get_structure(query);
  if (GST_QUERY_TYPE(query) != GST_QUERY_CUSTOM || answers == nullptr ||
      gst_structure_has_name(answers, kQueryName) == FALSE)
    return;
  g_autofree char* name = g_strdup_printf("detector-%d", gst_structure_n_fields(answers));
  g_autoptr(GstStructure) answer = gst_structure_new(
      "detector", "element", G_TYPE_POINTER, detector.element, "label", G_TYPE_UINT, detector.label,
      "ended", G_TYPE_BOOLEAN, static_cast<gboolean>(has_ended), nullptr);
  gst_structure_set(gst_query_writable_structure(query), name, GST_TYPE_STRUCTURE, answer, nullptr);
}

}  // namespace cudafilters
