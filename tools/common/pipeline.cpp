#include "tools/common/pipeline.h"

namespace cudafilters::common {
namespace {

// A bin gives up at the first child that fails to stop, and skips those whose state is
// locked. The threads of the rest would outlive what their probes point to.
void stop_all(GstElement* element) {
  gst_element_set_state(element, GST_STATE_NULL);
  if (!GST_IS_BIN(element)) return;
  g_autoptr(GstIterator) children = gst_bin_iterate_sorted(GST_BIN(element));
  const auto stop_child = [](const GValue* child, gpointer) {
    stop_all(GST_ELEMENT(g_value_get_object(child)));
  };
  while (gst_iterator_foreach(children, stop_child, nullptr) == GST_ITERATOR_RESYNC)
    gst_iterator_resync(children);
}

}  // namespace

GstClockTime now() {
  const Owned<GstClock> clock(gst_system_clock_obtain());
  return gst_clock_get_time(clock.get());
}

std::string media_type(const GstCaps* caps) {
  return gst_structure_get_name(gst_caps_get_structure(caps, 0));
}

bool has_property(GstElement* element, const char* name) {
  return g_object_class_find_property(G_OBJECT_GET_CLASS(element), name) != nullptr;
}

std::string enum_nick(GstElement* element, const char* property) {
  int value = 0;
  g_object_get(element, property, &value, nullptr);
  const GParamSpec* spec = g_object_class_find_property(G_OBJECT_GET_CLASS(element), property);
  return g_enum_get_value(G_PARAM_SPEC_ENUM(spec)->enum_class, value)->value_nick;
}

void set_properties(GstElement* element, Properties properties) {
  for (const auto& [name, value] : properties)
    gst_util_set_object_arg(G_OBJECT(element), name, value.c_str());
}

GstElement* add_element(GstElement* bin, const char* factory, Properties properties) {
  GstElement* element = gst_element_factory_make(factory, nullptr);
  if (element == nullptr) {
    throw Failure(std::string("GStreamer has no element ") + factory + ". " +
                  (g_str_has_prefix(factory, "cuda")
                       ? "Install gst-cudafilters, or add its folder to GST_PLUGIN_PATH."
                       : "Install its base, good, bad, ugly and libav plugins."));
  }
  set_properties(element, properties);
  gst_bin_add(GST_BIN(bin), element);
  return element;
}

void append(std::vector<GstElement*>& chain, const std::vector<GstElement*>& more) {
  chain.insert(chain.end(), more.begin(), more.end());
}

void link(const std::vector<GstElement*>& chain) {
  for (size_t i = 1; i < chain.size(); i++) {
    if (gst_element_link(chain[i - 1], chain[i]) != FALSE) continue;
    throw Failure(std::string(GST_OBJECT_NAME(chain[i])) + " takes no format that " +
                      GST_OBJECT_NAME(chain[i - 1]) + " gives",
                  Failure::Kind::kAnyCodec);
  }
}

void attach_chain(GstPad* pad, const std::vector<GstElement*>& chain) {
  link(chain);
  for (size_t i = chain.size(); i-- > 0;) gst_element_sync_state_with_parent(chain[i]);
  // The link is not checked, because a wrong format is reported on the bus at the first buffer.
  const Owned<GstPad> sink(gst_element_get_static_pad(chain.front(), "sink"));
  gst_pad_link_full(pad, sink.get(), GST_PAD_LINK_CHECK_NOTHING);
}

void add_probe(GstPad* pad, int types, Probe probe) {
  gst_pad_add_probe(
      pad, static_cast<GstPadProbeType>(types),
      [](GstPad* pad, GstPadProbeInfo* info, gpointer data) {
        return (*static_cast<Probe*>(data))(pad, info);
      },
      new Probe(std::move(probe)), [](gpointer data) { delete static_cast<Probe*>(data); });
}

void add_probe(GstElement* element, const char* pad, int types, Probe probe) {
  add_probe(Owned<GstPad>(gst_element_get_static_pad(element, pad)).get(), types, std::move(probe));
}

void on_video_caps(GstElement* element, const char* pad,
                   std::function<void(const GstVideoInfo&)> handler) {
  add_probe(element, pad, GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM,
            [handler = std::move(handler)](GstPad*, GstPadProbeInfo* info) {
              const GstCaps* caps = caps_in(info);
              if (caps == nullptr) return GST_PAD_PROBE_OK;
              GstVideoInfo video;
              if (gst_video_info_from_caps(&video, caps) != FALSE) handler(video);
              return GST_PAD_PROBE_OK;
            });
}

Owned<GstSample> sample_at(GstPad* pad, GstBuffer* frame) {
  const Owned<GstCaps> caps(gst_pad_get_current_caps(pad));
  return Owned<GstSample>(gst_sample_new(frame, caps.get(), nullptr, nullptr));
}

GstCaps* caps_in(GstPadProbeInfo* info) {
  GstCaps* caps = nullptr;
  if (GST_EVENT_TYPE(info->data) == GST_EVENT_CAPS)
    gst_event_parse_caps(GST_PAD_PROBE_INFO_EVENT(info), &caps);
  return caps;
}

void replace_caps(GstPadProbeInfo* info, GstCaps* caps) {
  gst_event_unref(GST_PAD_PROBE_INFO_EVENT(info));
  info->data = gst_event_new_caps(caps);
}

Pipeline::Pipeline() : pipeline_(GST_ELEMENT(gst_object_ref_sink(gst_pipeline_new(nullptr)))) {
  const Owned<GstClock> clock(gst_system_clock_obtain());
  gst_pipeline_use_clock(GST_PIPELINE(get()), clock.get());
}

Pipeline::~Pipeline() { stop_all(get()); }

Owned<GstMessage> Pipeline::pop(int types, GstClockTime timeout) const {
  return Owned<GstMessage>(gst_bus_timed_pop_filtered(GST_ELEMENT_BUS(get()), timeout,
                                                      static_cast<GstMessageType>(types)));
}

void Pipeline::run_to_eos(const std::function<void(const GError&)>& on_warning) const {
  gst_element_set_state(get(), GST_STATE_PLAYING);
  for (;;) {
    const Owned<GstMessage> message =
        pop(GST_MESSAGE_EOS | GST_MESSAGE_ERROR | GST_MESSAGE_WARNING, GST_CLOCK_TIME_NONE);
    if (GST_MESSAGE_TYPE(message.get()) == GST_MESSAGE_EOS) return;
    if (GST_MESSAGE_TYPE(message.get()) == GST_MESSAGE_ERROR) throw failure_of(message.get());
    g_autoptr(GError) warning = nullptr;
    gst_message_parse_warning(message.get(), &warning, nullptr);
    if (on_warning) on_warning(*warning);
  }
}

void Pipeline::guarded(const std::function<void()>& work) const {
  try {
    work();
  } catch (const Failure& failure) {
    post_failure(get(), failure);
  } catch (const std::exception& error) {
    post_failure(get(), Failure(error.what()));
  }
}

}  // namespace cudafilters::common
