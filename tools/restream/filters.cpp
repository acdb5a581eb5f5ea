#include "tools/restream/filters.h"

#include <algorithm>
#include <array>

#include "tools/restream/property.h"

namespace cudafilters::restream {
namespace {

bool is_about_masks(const Setting& setting) {
  return std::ranges::any_of(
      std::array{"fill", "fill-color", "invert", "regions-size", "relative-sigma"},
      [&](auto name) { return setting.key == std::string("cudagaussianblur.") + name; });
}

// Defaults that say how to mask must not blur or black out the cameras that have no mask.
Settings settings_for(const std::string& element, const CameraConfig& camera) {
  Settings settings = camera.properties;
  std::erase_if(settings, [&](const Setting& setting) { return element_of(setting) != element; });
  if (camera.has_mask()) return settings;
  const auto is_default = [](const Setting& setting) {
    return setting.scope != Setting::Scope::kCamera;
  };
  if (std::ranges::any_of(settings, [&](auto& it) { return is_default(it) && is_about_masks(it); }))
    std::erase_if(settings, is_default);
  std::erase_if(settings, [](auto& it) { return it.key == "cudagaussianblur.regions-size"; });
  return settings;
}

// What differs from the element's own defaults, unless the user sets it.
void set_defaults(GstElement* element, const std::string& name, const CameraConfig& camera) {
  if (camera.gpu == CameraConfig::kNoGpu) set_properties(element, {{"backend", "cpu"}});
  if (name == "cudahog") {
    set_properties(element, {{"attach-descriptor", "false"}});
    if (camera.hide_people) set_properties(element, {{"model", "people"}});
  } else if (name == "cudagaussianblur" && camera.has_mask()) {
    set_properties(element, {{"fill", "solid"}});
    if (camera.hide_people) set_properties(element, {{"roi-type", "*"}});
    // For fill=blur, since the element's own sigma hides nothing.
    if (camera.property("cudagaussianblur.sigma") == nullptr)
      set_properties(element, {{"relative-sigma", "0.15"}});
  }
}

}  // namespace

std::vector<GstElement*> add_filters(const Pipeline& pipeline, const CameraConfig& camera) {
  std::vector<GstElement*> filters;
  for (const std::string& name : kElements) {
    const Settings settings = settings_for(name, camera);
    if (!filters.empty() && !camera.hide_people && settings.empty()) continue;
    filters.push_back(pipeline.add(name.c_str()));
    set_defaults(filters.back(), name, camera);
    for (const Setting& setting : settings) set_property(filters.back(), setting);
  }
  return filters;
}

}  // namespace cudafilters::restream
