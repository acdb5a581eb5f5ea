#include "tools/restream/ingest/filter_stage.h"

#include <gst/video/video.h>

namespace cudafilters::restream::ingest {

using common::enum_nick;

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
  noisy_.watch(chain_.blur);
  common::add_probe(next, "sink", GST_PAD_PROBE_TYPE_BUFFER, [this](GstPad* pad, auto* info) {
    return after_filters(pad, GST_PAD_PROBE_INFO_BUFFER(info));
  });
}

std::string FilterStage::active_backend() const { return enum_nick(denoiser_, "active-backend"); }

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

  noisy_.enter(chain_, pad, frame, feed_.preview->wants_before());
  frame_started_ = common::now();
  return GST_PAD_PROBE_OK;
}

void FilterStage::take_settings(WantedFilters::Settings wanted) {
  // A chain that is only half changed must not see a frame.
  has_failed_ = true;
  pipeline_.guarded([&] {
    const bool had_blur = chain_.blur != nullptr;
    common::change_filters(pipeline_, chain_, next_, *wanted);
    if (!had_blur) noisy_.watch(chain_.blur);
    settings_ = std::move(wanted);
    has_failed_ = false;
  });
}

GstPadProbeReturn FilterStage::after_filters(GstPad* pad, GstBuffer* frame) {
  if (noisy_.intercept(pad, frame)) return GST_PAD_PROBE_DROP;
  turn_.reset();
  feed_.counters.filter_time += common::now() - frame_started_;
  double noise = 0;
  g_object_get(denoiser_, "measured-sigma", &noise, nullptr);
  feed_.counters.noise = noise;
  feed_.preview->write({common::sample_at(pad, frame), noisy_.take()},
                       [this] { return feed_.filters.get() == settings_; });
  return GST_PAD_PROBE_OK;
}

}  // namespace cudafilters::restream::ingest
