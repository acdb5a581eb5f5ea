#include "tools/common/filters.h"

#include <algorithm>
#include <span>

#include "tools/common/property.h"

namespace cudafilters::common {
namespace {

std::vector<Setting> properties_of(const std::string& element, const FilterSettings& settings) {
  std::vector<Setting> properties;
  for (const auto& [key, setting] : settings.properties) {
    // With no mask, a regions-size alone would add a blur of the whole picture.
    if (key == kRegionsSize && !settings.has_mask()) continue;
    if (element_of(setting) == element) properties.push_back(setting);
  }
  return properties;
}

// The programs' defaults, where they differ from the element's own.
void set_defaults(GstElement* element, const std::string& name, const FilterSettings& settings) {
  if (settings.gpu.mode == GpuChoice::Mode::kNone) set_properties(element, {{"backend", "cpu"}});
  if (name == "cudahog") {
    set_properties(element, {{"attach-descriptor", "false"}});
    if (settings.hide_people) set_properties(element, {{"model", "people"}});
    if (settings.masks_detections()) set_properties(element, {{"mode", "cover"}});
  } else if (name == "cudagaussianblur" && settings.has_mask()) {
    set_properties(element, {{"fill", "solid"}});
    if (settings.hide_people) set_properties(element, {{"roi-type", "*"}});
    // With fill=blur, the element's default sigma is too small to hide anything.
    if (settings.property("cudagaussianblur.sigma") == nullptr)
      set_properties(element, {{"relative-sigma", "0.15"}});
  }
}

// Only properties that differ are set, because setting one can restart the element's work.
void copy_properties(GstElement* from, GstElement* to) {
  guint count = 0;
  g_autofree GParamSpec** specs = g_object_class_list_properties(G_OBJECT_GET_CLASS(to), &count);
  for (GParamSpec* spec : std::span(specs, count)) {
    if ((spec->flags & GST_PARAM_MUTABLE_PLAYING) == 0) continue;
    g_auto(GValue) wanted = G_VALUE_INIT;
    g_auto(GValue) present = G_VALUE_INIT;
    g_object_get_property(G_OBJECT(from), spec->name, &wanted);
    g_object_get_property(G_OBJECT(to), spec->name, &present);
    if (g_param_values_cmp(spec, &wanted, &present) != 0)
      g_object_set_property(G_OBJECT(to), spec->name, &wanted);
  }
}

void discard(const Pipeline& pipeline, GstElement* element) {
  gst_element_set_locked_state(element, TRUE);
  gst_element_set_state(element, GST_STATE_NULL);
  gst_bin_remove(GST_BIN(pipeline.get()), element);
}

void move_to(const Pipeline& pipeline, GstElement* element) {
  const Owned<GstElement> held(GST_ELEMENT(gst_object_ref(element)));
  gst_bin_remove(GST_BIN(GST_OBJECT_PARENT(element)), element);
  gst_bin_add(GST_BIN(pipeline.get()), element);
}

}  // namespace

std::vector<GstElement*> FilterChain::elements() const {
  std::vector<GstElement*> present{denoiser, detector, blur};
  std::erase(present, nullptr);
  return present;
}

FilterChain add_filters(const Pipeline& pipeline, const FilterSettings& settings) {
  const auto add = [&](const char* name, bool is_required) -> GstElement* {
    const std::vector<Setting> properties = properties_of(name, settings);
    if (!is_required && properties.empty()) return nullptr;
    GstElement* element = pipeline.add(name);
    set_defaults(element, name, settings);
    for (const Setting& setting : properties) set_property(element, setting);
    return element;
  };
  return {.denoiser = add("cudabm3d", true),
          .detector = add("cudahog", settings.hide_people),
          .blur = add("cudagaussianblur", settings.hide_people)};
}

void change_filters(const Pipeline& pipeline, FilterChain& chain, GstElement* next,
                    const FilterSettings& settings) {
  const std::vector<GstElement*> earlier = chain.elements();
  const Pipeline scratch;
  const FilterChain wanted = add_filters(scratch, settings);
  for (const auto place : {&FilterChain::denoiser, &FilterChain::detector, &FilterChain::blur}) {
    if (chain.*place != nullptr && wanted.*place != nullptr) {
      copy_properties(wanted.*place, chain.*place);
      continue;
    }
    if (chain.*place != nullptr) discard(pipeline, chain.*place);
    if (wanted.*place != nullptr) move_to(pipeline, wanted.*place);
    chain.*place = wanted.*place;
  }
  std::vector<GstElement*> elements = chain.elements();
  if (elements == earlier) return;
  for (GstElement* element : elements) {
    const Owned<GstPad> output(gst_element_get_static_pad(element, "src"));
    if (const Owned<GstPad> peer{gst_pad_get_peer(output.get())})
      gst_pad_unlink(output.get(), peer.get());
  }
  elements.push_back(next);
  link(elements);
  for (GstElement* element : chain.elements()) gst_element_sync_state_with_parent(element);
}

}  // namespace cudafilters::common
