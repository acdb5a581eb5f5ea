#include "tools/common/filter_settings.h"

#include <glib.h>

#include <algorithm>

namespace cudafilters::common {
namespace {

GpuChoice to_gpu_choice(const Setting& setting) {
  using enum GpuChoice::Mode;
  if (g_ascii_isdigit(setting.value[0]))
    return {kFixed, to_number(setting, 0, 255), setting.origin};
  // The numbers cannot match here. They are listed so that the error message shows them.
  const bool is_auto = to_choice(setting, {"auto", "none", "0", "1", "2"}) == 0;
  return {is_auto ? kAuto : kNone, 0, setting.origin};
}

}  // namespace

const Setting* FilterSettings::property(const std::string& key) const {
  const auto found = properties.find(key);
  return found != properties.end() ? &found->second : nullptr;
}

std::string FilterSettings::text_of(const std::string& key) const {
  const Setting* setting = property(key);
  return setting != nullptr ? setting->value : "";
}

bool FilterSettings::masks_detections() const {
  return hide_people || properties.contains("cudagaussianblur.roi-type");
}

bool FilterSettings::has_mask() const {
  return masks_detections() || properties.contains(kRegions);
}

void FilterSettings::keep_shape_of_fractions(int width, int height) {
  const auto size = properties.find(kRegionsSize);
  if (size != properties.end() && lower_case(size->second.value) == "1x1")
    size->second.value += "@" + std::to_string(width) + "x" + std::to_string(height);
}

bool FilterSettings::can_change_live_to(const FilterSettings& other) const {
  const auto start_properties = [](std::map<std::string, Setting> all) {
    std::erase_if(all, [](const auto& entry) {
      return !entry.first.ends_with(".backend") && !entry.first.ends_with(".n-threads");
    });
    return all;
  };
  return gpu == other.gpu && start_properties(properties) == start_properties(other.properties);
}

std::string canonical_key(const std::string& key) {
  return key.starts_with("regions") ? "cudagaussianblur." + key : key;
}

void apply_setting(const Setting& setting, FilterSettings& filters,
                   std::vector<std::string> program_keys) {
  if (setting.key.find('.') != std::string::npos) {
    filters.properties[setting.key] = setting;
  } else if (setting.key == "gpu") {
    filters.gpu = to_gpu_choice(setting);
  } else if (setting.key == "hide-people") {
    filters.hide_people = to_boolean(setting);
  } else {
    program_keys.insert(program_keys.end(), {"gpu", "hide-people"});
    std::ranges::sort(program_keys);
    program_keys.insert(program_keys.end(), {"regions", "regions-size"});
    throw ConfigError(setting, quoted_if_like(setting.key, program_keys) + " is no key here. Use " +
                                   joined(program_keys) + " or ELEMENT.PROPERTY.");
  }
}

}  // namespace cudafilters::common
