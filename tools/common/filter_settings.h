// The keys that every program takes: gpu, hide-people, regions, regions-size and ELEMENT.PROPERTY.
#pragma once

#include <map>

#include "tools/common/setting.h"

namespace cudafilters::common {

inline constexpr const char* kRegions = "cudagaussianblur.regions";
inline constexpr const char* kRegionsSize = "cudagaussianblur.regions-size";

struct GpuChoice {
  enum class Mode { kAuto, kNone, kFixed };

  Mode mode = Mode::kAuto;
  int id = 0;  // for kFixed
  Origin origin{};

  bool operator==(const GpuChoice&) const = default;
};

struct FilterSettings {
  GpuChoice gpu;
  bool hide_people = false;
  // By ELEMENT.PROPERTY. Only the element knows a value's type, so check_filters() checks these.
  std::map<std::string, Setting> properties;

  // Null if it is not set.
  [[nodiscard]] const Setting* property(const std::string& key) const;
  // Empty if it is not set.
  [[nodiscard]] std::string text_of(const std::string& key) const;
  [[nodiscard]] bool masks_detections() const;
  [[nodiscard]] bool has_mask() const;
  // Ties regions that are in fractions to frames of this shape, unless they have one. A new element
  // would otherwise take them for whatever shape its first frame has.
  void keep_shape_of_fractions(int width, int height);
  // False if the two differ in something that an element reads only when it starts.
  [[nodiscard]] bool can_change_live_to(const FilterSettings& other) const;

  bool operator==(const FilterSettings&) const = default;
};

// Expands the short keys regions and regions-size to the properties that they stand for.
std::string canonical_key(const std::string& key);

// Takes a setting with a canonical key, in place of any earlier one. Throws ConfigError. The error
// for an unknown key also lists `program_keys`, which the caller handles itself.
void apply_setting(const Setting& setting, FilterSettings& filters,
                   std::vector<std::string> program_keys = {});

}  // namespace cudafilters::common
