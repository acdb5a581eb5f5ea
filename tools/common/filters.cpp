#include "tools/common/filters.h"

#include <algorithm>

#include "tools/common/property.h"

namespace cudafilters::common {
namespace {

std::vector<Setting> properties_of(const std::string& element, const FilterSettings& settings) {
  std::vector<Setting> properties;
  for (const auto& [key, setting] : settings.properties) {
    // With no mask, a regions-size alone would add a blur of the whole picture.
    if (key == "cudagaussianblur.regions-size" && !settings.has_mask()) continue;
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

}  // namespace cudafilters::common
