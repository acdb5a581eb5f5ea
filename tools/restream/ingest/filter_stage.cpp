#include "tools/restream/ingest/filter_stage.h"

#include <gst/video/video.h>

namespace cudafilters::restream::ingest {
namespace {

std::string enum_nick(GstElement* element, const char* property) {
  int value = 0;
  g_object_get(element, property, &value, nullptr);
  const GParamSpec* spec = g_object_class_find_property(G_OBJECT_GET_CLASS(element), property);
  return g_enum_get_value(G_PARAM_SPEC_ENUM(spec)->enum_class, value)->value_nick;
}

Owned<GstSample> sample_at(GstPad* pad, GstBuffer* frame) {
  const Owned<GstCaps> caps(gst_pad_get_current_caps(pad));
  return Owned<GstSample>(gst_sample_new(frame, caps.get(), nullptr, nullptr));
}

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

FilterStage::FilterStage(const common::Pipeline& pipeline, GstElement* queue, GstElement* next,
                         const common::Gpu* gpu, Feed& feed, std::stop_token stop)
    : pipeline_(pipeline),
      next_(next),
      feed_(feed),
      stop_(std::move(stop)),
      settings_(feed.filters.get()),
      chain_(common::add_filters(pipeline, *settings_)),
      denoiser_(chain_.denoiser),
      shared_gpu_(enum_nick(denoiser_, "backend") != "cpu" ? gpu : nullptr) {
  std::vector elements{queue};
  common::append(elements, chain_.elements());
  elements.push_back(next);
  common::link(elements);

  common::on_video_caps(queue, "src", [this](const GstVideoInfo& video) {
    feed_.counters.width = video.width;
    feed_.counters.height = video.height;
  });
  common::add_probe(queue, "src", GST_PAD_PROBE_TYPE_BUFFER, [this](GstPad* pad, auto* info) {
    return before_filters(pad, GST_PAD_PROBE_INFO_BUFFER(info));
  });
  watch_blur();
  common::add_probe(next, "sink", GST_PAD_PROBE_TYPE_BUFFER, [this](GstPad* pad, auto* info) {
    return after_filters(pad, GST_PAD_PROBE_INFO_BUFFER(info));
  });
}

std::string FilterStage::active_backend() const { return enum_nick(denoiser_, "active-backend"); }

void FilterStage::watch_blur() {
  if (chain_.blur == nullptr) return;
  common::add_probe(chain_.blur, "sink", GST_PAD_PROBE_TYPE_BUFFER,
                    [this](GstPad* pad, auto* info) {
                      if (unmasked_) mask_noisy_frame(pad, GST_PAD_PROBE_INFO_BUFFER(info));
                      return GST_PAD_PROBE_OK;
                    });
}

GstPadProbeReturn FilterStage::before_filters(GstPad* pad, GstBuffer* frame) {
  turn_.reset();
  if (shared_gpu_ != nullptr) turn_ = shared_gpu_->turnstile.wait(common::now());
  if (!has_failed_ && !stop_.stop_requested()) {
    WantedFilters::Settings wanted =
        feed_.filters.get_for_frame(feed_.counters.width, feed_.counters.height);
    if (wanted != settings_) take_settings(std::move(wanted));
  }
  // If those settings are meant for another source, a stop has been requested by now.
  if (has_failed_ || stop_.stop_requested()) {
    turn_.reset();
    return GST_PAD_PROBE_DROP;
  }

  unmasked_.reset();
  before_.reset();
  if (feed_.preview->wants_before()) {
    if (chain_.blur != nullptr) unmasked_.reset(gst_buffer_copy(frame));
    if (chain_.blur == nullptr) before_ = sample_at(pad, frame);
  }
  frame_started_ = common::now();
  return GST_PAD_PROBE_OK;
}

void FilterStage::take_settings(WantedFilters::Settings wanted) {
  // A chain that is only half changed must not see a frame.
  has_failed_ = true;
  pipeline_.guarded([&] {
    const bool had_blur = chain_.blur != nullptr;
    common::change_filters(pipeline_, chain_, next_, *wanted);
    if (!had_blur) watch_blur();
    settings_ = std::move(wanted);
    has_failed_ = false;
  });
}

// The same element masks it, with the same boxes, just ahead of the denoised frame.
void FilterStage::mask_noisy_frame(GstPad* blur_input, GstBuffer* denoised) {
  copy_boxes(denoised, unmasked_.get());
  is_masking_noisy_frame_ = true;
  gst_pad_chain(blur_input, unmasked_.release());
  is_masking_noisy_frame_ = false;
}

GstPadProbeReturn FilterStage::after_filters(GstPad* pad, GstBuffer* frame) {
  if (is_masking_noisy_frame_) {
    before_ = sample_at(pad, frame);
    return GST_PAD_PROBE_DROP;
  }
  turn_.reset();
  feed_.counters.filter_time += common::now() - frame_started_;
  double noise = 0;
  g_object_get(denoiser_, "measured-sigma", &noise, nullptr);
  feed_.counters.noise = noise;
  feed_.preview->write({sample_at(pad, frame), std::move(before_)},
                       [this] { return feed_.filters.get() == settings_; });
  return GST_PAD_PROBE_OK;
}

}  // namespace cudafilters::restream::ingest
