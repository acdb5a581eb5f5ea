#include "tools/common/orientation.h"

#include <gst/video/video.h>

namespace cudafilters::common {
namespace {

GstVideoOrientationMethod orientation_of(GstPad* pad) {
  GstVideoOrientationMethod method = GST_VIDEO_ORIENTATION_IDENTITY;
  for (guint i = 0; g_autoptr(GstEvent) event = gst_pad_get_sticky_event(pad, GST_EVENT_TAG, i);
       i++) {
    GstTagList* tags = nullptr;
    gst_event_parse_tag(event, &tags);
    gst_video_orientation_from_tag(tags, &method);
  }
  return method;
}

}  // namespace

std::vector<GstElement*> add_upright_turn(const Pipeline& pipeline, GstPad* pad) {
  const GstVideoOrientationMethod method = orientation_of(pad);
  if (method == GST_VIDEO_ORIENTATION_IDENTITY) return {};
  return {pipeline.add("videoconvert"),
          pipeline.add("videoflip", {{"video-direction", std::to_string(method)}})};
}

}  // namespace cudafilters::common
