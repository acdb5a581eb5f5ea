#include "tools/common/noisy_frame.h"

namespace cudafilters::common {
namespace {

// Copies the detector's boxes, and any other meta that does not describe the frame's memory.
void copy_boxes(GstBuffer* from, GstBuffer* to) {
  GstMetaTransformCopy whole{.region = FALSE, .offset = 0, .size = G_MAXSIZE};
  gpointer position = nullptr;
  while (GstMeta* meta = gst_buffer_iterate_meta(from, &position)) {
    const GstMetaInfo& info = *meta->info;
    if (info.transform_func == nullptr ||
        gst_meta_api_type_has_tag(info.api, _gst_meta_tag_memory) != FALSE)
      continue;
    info.transform_func(to, meta, from, _gst_meta_transform_copy, &whole);
  }
}

}  // namespace

void NoisyFrame::watch(GstElement* blur) {
  if (blur == nullptr) return;
  add_probe(blur, "sink", GST_PAD_PROBE_TYPE_BUFFER, [this](GstPad* pad, GstPadProbeInfo* info) {
    if (!unmasked_) return GST_PAD_PROBE_OK;
    copy_boxes(GST_PAD_PROBE_INFO_BUFFER(info), unmasked_.get());
    is_in_blur_ = true;
    gst_pad_chain(pad, unmasked_.release());
    is_in_blur_ = false;
    return GST_PAD_PROBE_OK;
  });
}

void NoisyFrame::enter(const FilterChain& chain, GstPad* pad, GstBuffer* frame, bool is_wanted) {
  unmasked_.reset(is_wanted && chain.blur != nullptr ? gst_buffer_copy(frame) : nullptr);
  masked_ = is_wanted && chain.blur == nullptr ? sample_at(pad, frame) : nullptr;
}

bool NoisyFrame::intercept(GstPad* pad, GstBuffer* frame) {
  if (is_in_blur_) masked_ = sample_at(pad, frame);
  return is_in_blur_;
}

}  // namespace cudafilters::common
