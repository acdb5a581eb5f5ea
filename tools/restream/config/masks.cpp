#include "tools/restream/config/masks.h"

#include <algorithm>
#include <array>

namespace cudafilters::restream::config {
namespace {

using common::Setting;

const std::string kBlur = "cudagaussianblur.";
const std::string kRegions = kBlur + "regions";
const std::string kRegionsSize = kBlur + "regions-size";

const Setting* default_of(const Table& table, const std::string& key) {
  const auto found = table.find({Scope::kDefaults, "", key});
  return found != table.end() ? &found->second : nullptr;
}

const Setting* own(const Table& table, const CameraSettings& camera, const std::string& key) {
  const auto found = table.find({Scope::kCamera, camera.name, key});
  return found != table.end() ? &found->second : nullptr;
}

// Whoever writes a flag for every camera may not know of the camera's line in the file.
void report_replaced_masks(const CameraSettings& camera, const Table& all, const Table& flags,
                           Config& config) {
  for (const std::string& key : {kRegions, kBlur + "roi-type", std::string("hide-people")}) {
    const Setting* replaced = default_of(all, key);
    const Setting* kept = own(all, camera, key);
    if (replaced == nullptr || kept == nullptr || replaced->value == kept->value) continue;
    if (key == "hide-people" && (camera.filters.hide_people || !common::to_boolean(*replaced)))
      continue;
    if (default_of(flags, key) != nullptr && own(flags, camera, key) == nullptr) {
      throw common::ConfigError(*replaced, key + " would not reach " + camera.name +
                                               ", which has its own at " + kept->origin.text +
                                               ". To replace that, use --set " + camera.name + ":" +
                                               key + "=VALUE.");
    }
    config.notices.emplace_back(
        camera.name,
        key + " from " + kept->origin.text + " replaces the default from " + replaced->origin.text);
  }
}

void keep_size_of_default_regions(CameraSettings& camera, const Table& all, Config& config) {
  const Setting* size = default_of(all, kRegionsSize);
  const Setting* unused = own(all, camera, kRegionsSize);
  if (default_of(all, kRegions) == nullptr || own(all, camera, kRegions) != nullptr ||
      size == nullptr || unused == nullptr)
    return;
  camera.filters.properties[kRegionsSize] = *size;
  config.notices.emplace_back(camera.name, "regions-size from " + unused->origin.text +
                                               " is not used, because the default regions keep "
                                               "the size that they were drawn for");
}

// If the defaults say how to mask, their blur properties are meant for masks. On a camera that has
// no mask they would blur or black out the whole picture, so it skips them.
void skip_mask_defaults(CameraSettings& camera, const Table& all, Config& config) {
  auto& properties = camera.filters.properties;
  const auto is_blur_default = [&](const std::string& key) {
    return key.starts_with(kBlur) && properties.contains(key) && own(all, camera, key) == nullptr;
  };
  const bool describe_masks = std::ranges::any_of(
      std::array{"fill", "fill-color", "invert", "margin", "regions-size", "relative-sigma"},
      [&](const char* name) { return is_blur_default(kBlur + name); });
  if (camera.filters.has_mask() || !describe_masks) return;
  for (auto property = properties.begin(); property != properties.end();) {
    const auto current = property++;
    if (is_blur_default(current->first))
      config.skipped_defaults.insert(properties.extract(current));
  }
}

}  // namespace

void reconcile_masks(CameraSettings& camera, const Table& all, const Table& flags, Config& config) {
  report_replaced_masks(camera, all, flags, config);
  keep_size_of_default_regions(camera, all, config);
  skip_mask_defaults(camera, all, config);
}

}  // namespace cudafilters::restream::config
