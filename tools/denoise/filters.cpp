#include "tools/denoise/filters.h"

namespace cudafilters::denoise {
namespace {

// A frame that is kept would otherwise stay out of its pool, which may have a limit.
Owned<GstSample> deep_copy(const Owned<GstSample>& sample) {
  const Owned<GstBuffer> copy(gst_buffer_copy_deep(gst_sample_get_buffer(sample.get())));
  return Owned<GstSample>(
      gst_sample_new(copy.get(), gst_sample_get_caps(sample.get()), nullptr, nullptr));
}

}  // namespace

Filters::Filters(const common::Pipeline& pipeline, const common::FilterSettings& settings,
                 const common::Gpu* gpu)
    : chain_(common::add_filters(pipeline, settings)) {
  if (gpu != nullptr) gst_element_set_context(pipeline.get(), gpu->context.get());
  common::link(chain_.elements());

  common::add_probe(first(), "sink", GST_PAD_PROBE_TYPE_BUFFER, [this](GstPad* pad, auto* info) {
    noisy_.enter(chain_, pad, GST_PAD_PROBE_INFO_BUFFER(info),
                 report_.load()->wants_comparison_of_next_frame());
    frame_started_ = common::now();
    return GST_PAD_PROBE_OK;
  });
  noisy_.watch(chain_.blur);
  common::add_probe(last(), "src", GST_PAD_PROBE_TYPE_BUFFER, [this](GstPad* pad, auto* info) {
    return on_output(pad, GST_PAD_PROBE_INFO_BUFFER(info));
  });

  GstBus* bus = GST_ELEMENT_BUS(pipeline.get());
  gst_bus_enable_sync_message_emission(bus);
  common::on_signal(bus, "sync-message::warning", [this](GstMessage* message) {
    if (message->src != GST_OBJECT(first()) && message->src != GST_OBJECT_CAST(chain_.blur)) return;
    g_autoptr(GError) warning = nullptr;
    gst_message_parse_warning(message, &warning, nullptr);
    report_.load()->notice(warning->message);
  });
}

GstPadProbeReturn Filters::on_output(GstPad* pad, GstBuffer* frame) {
  if (noisy_.intercept(pad, frame)) return GST_PAD_PROBE_DROP;
  Report& report = *report_;
  double noise = 0;
  g_object_get(chain_.denoiser, "measured-sigma", &noise, nullptr);
  report.count_frame(noise, common::now() - frame_started_,
                     common::enum_nick(chain_.denoiser, "active-backend"));
  if (const Owned<GstSample> before = noisy_.take())
    report.set_comparison(deep_copy(before), deep_copy(common::sample_at(pad, frame)));
  return GST_PAD_PROBE_OK;
}

}  // namespace cudafilters::denoise
