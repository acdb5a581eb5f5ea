#include "tests/elements/torture/source.h"

#include <gst/base/gstbasesrc.h>

#include <algorithm>

namespace cudafilters::test {
namespace {

struct SourceElement {
  GstBaseSrc parent;
  const Source* source;
  Rng rng;
  Playhead playhead;
  bool is_negotiated;
};
struct SourceElementClass {
  GstBaseSrcClass parent_class;
};
G_DEFINE_TYPE(SourceElement, source_element, GST_TYPE_BASE_SRC)

SourceElement& as_source_element(gpointer object) { return *static_cast<SourceElement*>(object); }

const Segment& next_segment(const SourceElement& self) {
  return self.source->segment_at(std::clamp(self.playhead.next, 0, Source::kFrames - 1));
}

// Null if downstream's pool is missing or inactive, as it is during a flush.
Owned<GstBuffer> from_downstreams_pool(GstBaseSrc* base, const Picture& picture) {
  const Owned<GstBufferPool> pool(gst_base_src_get_buffer_pool(base));
  GstBuffer* buffer = nullptr;
  if (!pool || gst_buffer_pool_acquire_buffer(pool.get(), &buffer, nullptr) != GST_FLOW_OK)
    return nullptr;
  if (gpu::context_of(buffer) != nullptr) {
    gpu::upload(picture, buffer);
  } else {
    gst_buffer_fill(buffer, 0, picture.bytes().data(), picture.bytes().size());
  }
  return Owned<GstBuffer>(buffer);
}

GstFlowReturn create(GstBaseSrc* base, guint64 /*offset*/, guint /*size*/, GstBuffer** out) {
  SourceElement& self = as_source_element(base);
  if (self.playhead.is_done()) return GST_FLOW_EOS;
  const Segment& segment = next_segment(self);
  const Owned<GstCaps> caps(gst_pad_get_current_caps(base->srcpad));
  if (!self.is_negotiated || !caps || gst_caps_is_equal(caps.get(), segment.caps().get()) == FALSE)
    self.is_negotiated = gst_base_src_negotiate(base) != FALSE;

  const SourceFrame frame = segment.frame(self.playhead.advance());
  Owned<GstBuffer> pooled = self.is_negotiated && self.rng.one_in(3)
                                ? from_downstreams_pool(base, frame.picture)
                                : nullptr;
  *out = (pooled ? stamped(std::move(pooled), frame) : segment.random_buffer(frame, self.rng))
             .release();
  return GST_FLOW_OK;
}

void source_element_class_init(SourceElementClass* klass) {
  const Owned<GstCaps> any(gst_caps_new_any());
  gst_element_class_add_pad_template(
      GST_ELEMENT_CLASS(klass),
      gst_pad_template_new("src", GST_PAD_SRC, GST_PAD_ALWAYS, any.get()));
  GstBaseSrcClass& source_class = klass->parent_class;
  source_class.create = create;
  source_class.is_seekable = [](GstBaseSrc* /*base*/) -> gboolean { return TRUE; };
  source_class.do_seek = [](GstBaseSrc* base, GstSegment* range) -> gboolean {
    range->time = range->start;
    as_source_element(base).playhead = Playhead(*range);
    return TRUE;
  };
  source_class.negotiate = [](GstBaseSrc* base) {
    as_source_element(base).is_negotiated = false;
    return gst_base_src_set_caps(base, next_segment(as_source_element(base)).caps().get());
  };
}

void source_element_init(SourceElement* self) {
  gst_base_src_set_format(&self->parent, GST_FORMAT_TIME);
}

}  // namespace

Playhead::Playhead(const GstSegment& range)
    : next(static_cast<int>(range.start / kFrameTime)),
      end(static_cast<int>(std::min<guint64>(range.stop / kFrameTime, Source::kFrames))) {
  if (range.rate < 0) std::tie(next, end, direction) = std::tuple(end - 1, next - 1, -1);
}

GstElement* make_source_element(const Source& source, unsigned seed) {
  gpointer source_element = g_object_new(source_element_get_type(), nullptr);
  as_source_element(source_element).source = &source;
  std::construct_at(&as_source_element(source_element).rng, seed);
  return GST_ELEMENT(source_element);
}

}  // namespace cudafilters::test
