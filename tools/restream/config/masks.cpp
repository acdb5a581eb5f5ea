#include "tools/restream/config/masks.h"

#include <algorithm>
#include <array>

namespace cudafilters::restream::config {
namespace {

using common::kRegions;
using common::kRegionsSize;
using common::Setting;

const std::string kBlur = "cudagaussianblur.";

const Setting* default_of(const Table& table, const std::string& key) {
  const auto found = table.find({Scope::kDefaults, "", key});
  return found != table.end() ? &found->second : nullptr;
}

const Setting* own(const Table& table, const CameraSettings& camera, const std::string& key) {
  const auto found = table.find({Scope::kCamera, camera.name, key});
  return found != table.end() ? &found->second : nullptr;
}

// Whether `kept` hides less than `replaced`, or something else.
bool drops_mask(const Setting& kept, const Setting& replaced) {
  return kept.key == "hide-people" ? common::to_boolean(replaced) && !common::to_boolean(kept)
                                   : kept.value != replaced.value;
}

// Goes through the places that can give the key, from the one that wins to the weakest.
void report_replaced(const CameraSettings& camera, const std::string& key, const Tables& tables,
                     Config& config) {
  const Setting* flag_for_all = default_of(tables.flags, key);
  const Setting* own_line = own(tables.file, camera, key);
  std::vector<const Setting*> given{own(tables.flags, camera, key), own_line, flag_for_all,
                                    default_of(tables.file, key)};
  std::erase(given, nullptr);
  if (given.size() < 2 || !drops_mask(*given[0], *given[1])) return;
  // Whoever writes a flag for every camera may not know of the camera's line in the file.
  if (given[0] == own_line && given[1] == flag_for_all) {
    throw common::ConfigError(*flag_for_all, key + " would not reach " + camera.name +
                                                 ", which has its own at " + own_line->origin.text +
                                                 ". To replace that, use --set " + camera.name +
                                                 ":" + key + "=VALUE.");
  }
  config.notices.emplace_back(camera.name, key + " from " + given[0]->origin.text +
                                               " replaces that from " + given[1]->origin.text);
}

// A flag overrides the file's size, as it does any setting, but that moves the file's regions.
void report_resized(const CameraSettings& camera, const Tables& tables, Config& config) {
  const Setting* regions = camera.filters.property(kRegions);
  const Setting* size = camera.filters.property(kRegionsSize);
  if (regions == nullptr || size == nullptr) return;
  const bool is_own = own(tables.all, camera, kRegions) != nullptr;
  const auto beside_them = [&](const Table& table, const std::string& key) {
    return is_own ? own(table, camera, key) : default_of(table, key);
  };
  const Setting* drawn_for = beside_them(tables.file, kRegionsSize);
  if (beside_them(tables.flags, kRegions) != nullptr || drawn_for == nullptr ||
      drawn_for->value == size->value)
    return;
  config.notices.emplace_back(camera.name, "regions-size from " + size->origin.text +
                                               " moves the regions from " + regions->origin.text);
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

void reconcile_masks(CameraSettings& camera, const Tables& tables, Config& config) {
  for (const std::string& key :
       {std::string(kRegions), kBlur + "roi-type", std::string("hide-people")})
    report_replaced(camera, key, tables, config);
  keep_size_of_default_regions(camera, tables.all, config);
  report_resized(camera, tables, config);
  skip_mask_defaults(camera, tables.all, config);
}

}  // namespace cudafilters::restream::config
