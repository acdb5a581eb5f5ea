#include "gst/blur/warnings.h"

#include <utility>

GST_DEBUG_CATEGORY_EXTERN(cudagaussianblur_debug);
#define GST_CAT_DEFAULT cudagaussianblur_debug

namespace cudafilters::blur {

void MaskWarnings::report_empty_region(const std::string& text) {
  if (std::exchange(empty_region_, text) != text && !text.empty())
    GST_ELEMENT_WARNING(element_, RESOURCE, SETTINGS, ("%s", text.c_str()), (nullptr));
}

void MaskWarnings::report_reshaping(const std::string& text) {
  if (std::exchange(reshaping_, text) != text && !text.empty())
    GST_ELEMENT_WARNING(element_, STREAM, FAILED, ("%s", text.c_str()), (nullptr));
}

void MaskWarnings::report_lost_boxes(GQuark label) {
  if (std::exchange(has_lost_boxes_, true)) return;
  GST_ELEMENT_WARNING(
      element_, STREAM, FAILED,
      ("The whole frame is masked, because the '%s' boxes from cudahog were lost on the way here. "
       "An element in between drops or misplaces them, as do videoflip, videocrop, videobox, "
       "deinterlace, compositor, and a videoscale that changes the aspect. Put it before cudahog "
       "or after the mask.",
       g_quark_to_string(label)),
      (nullptr));
}

void MaskWarnings::report_missing_model() {
  if (!std::exchange(expects_match_, false)) return;
  GST_ELEMENT_WARNING(element_, STREAM, FAILED,
                      ("roi-type is set, but the cudahog upstream has no model and finds nothing "
                       "to hide. Set model=people mode=cover on it."),
                      (nullptr));
}

void MaskWarnings::report_unmatched_box(GQuark type, const char* wanted) {
  if (!std::exchange(expects_match_, false)) return;
  GST_ELEMENT_WARNING(element_, STREAM, FAILED,
                      ("Boxes of type '%s' arrive and are not hidden, and none so far has matched "
                       "roi-type=%s. Add their type to roi-type, or set it to *.",
                       type != 0 ? g_quark_to_string(type) : "", wanted),
                      (nullptr));
}

}  // namespace cudafilters::blur
