#include "tools/common/filter_checks.h"

#include <algorithm>

#include "tools/common/filters.h"
#include "tools/common/property.h"

namespace cudafilters::common {
namespace {

const std::vector<std::string> kElements{"cudabm3d", "cudahog", "cudagaussianblur"};

// A blur below these hides nothing.
constexpr double kMinSigma = 2;
constexpr double kMinRelativeSigma = 0.02;
constexpr int kMinKernelSize = 9;
// Few people score above this.
constexpr double kMaxHitThreshold = 2;

// Throws ConfigError on an error. Returns the first warning about a setting, or "".
std::string play_a_frame(const Pipeline& pipeline, std::vector<GstElement*> filters,
                         const std::string& origin) {
  for (GstElement* filter : filters) set_properties(filter, {{"backend", "cpu"}});
  filters.insert(filters.begin(),
                 {pipeline.add("videotestsrc", {{"num-buffers", "1"}}),
                  pipeline.add_caps_filter("video/x-raw, format=NV12, width=32, height=32")});
  filters.push_back(pipeline.add("fakesink", {{"async", "false"}}));
  link(filters);
  std::string complaint;
  try {
    pipeline.run_to_eos([&](const GError& warning) {
      if (complaint.empty() && warning.domain == GST_RESOURCE_ERROR &&
          warning.code == GST_RESOURCE_ERROR_SETTINGS)
        complaint = warning.message;
    });
  } catch (const Failure& failure) {
    throw ConfigError(origin, failure.what());
  }
  return complaint;
}

// The element only warns of a region that hides nothing.
void check_regions(const Setting& regions, const Setting* size) {
  if (size == nullptr) {
    throw ConfigError(regions,
                      "regions needs regions-size=WxH, the frame size that it was drawn for, so "
                      "that it stays in place when the camera changes size. For fractions of the "
                      "frame, that is 1x1.");
  }
  const Pipeline pipeline;
  GstElement* blur = pipeline.add("cudagaussianblur");
  set_property(blur, regions);
  set_property(blur, *size);
  const std::string complaint = play_a_frame(pipeline, {blur}, regions.origin.text);
  if (!complaint.empty()) throw ConfigError(regions, complaint);
}

void check_label(GstElement* detector, const Setting& roi_type) {
  g_autofree char* label = nullptr;
  g_object_get(detector, "label", &label, nullptr);
  g_autofree char* folded_label = g_utf8_casefold(label, -1);
  g_autofree char* folded_types = g_utf8_casefold(roi_type.value.c_str(), -1);
  g_auto(GStrv) types = g_strsplit_set(folded_types, ",;", -1);
  for (char** type = types; *type != nullptr; type++) {
    if (stripped(*type) == folded_label || stripped(*type) == "*") return;
  }
  throw ConfigError(roi_type, "nothing would be hidden, since cudahog labels what it finds " +
                                  quoted(label) + ". Name that type, or *.");
}

void check_strength(GstElement* blur, const Setting& fill) {
  double sigma = 0;
  double sigma_y = 0;
  double relative = 0;
  int kernel_size = 0;
  g_object_get(blur, "sigma", &sigma, "sigma-y", &sigma_y, "relative-sigma", &relative,
               "kernel-size", &kernel_size, nullptr);
  const bool is_strong = sigma >= kMinSigma && (sigma_y == 0 || sigma_y >= kMinSigma) &&
                         (kernel_size == 0 || kernel_size >= kMinKernelSize);
  if (relative > 0 ? relative >= kMinRelativeSigma : is_strong) return;
  throw ConfigError(fill,
                    "so weak a blur hides nothing. Set relative-sigma to 0.02 or more, or else "
                    "sigma and sigma-y to 2 or more and kernel-size to 0.");
}

// Refuses settings under which a mask would let through what it is there to hide.
void check_masks(const FilterSettings& settings) {
  const Setting* model = settings.property("cudahog.model");
  const bool detects = model != nullptr ? !model->value.empty() : settings.hide_people;
  const Setting* roi_type = settings.property("cudagaussianblur.roi-type");
  if (!detects && (settings.hide_people || roi_type != nullptr)) {
    throw ConfigError(model != nullptr ? *model : *roi_type,
                      "nothing would be found to hide. Set cudahog.model=people.");
  }
  for (const std::string key : {"cudagaussianblur.invert", "cudagaussianblur.roi-type"}) {
    if (const Setting* setting = settings.property(key); setting != nullptr && settings.hide_people)
      throw ConfigError(*setting, key + " could show what hide-people hides. Remove one of them.");
  }
  const Setting* mode = settings.property("cudahog.mode");
  if (settings.hide_people && mode != nullptr && lower_case(mode->value) != "cover")
    throw ConfigError(*mode, "hide-people needs cudahog.mode=cover. Remove this setting.");
  const Pipeline pipeline;
  const FilterChain filters = add_filters(pipeline, settings);
  if (const Setting* threshold = settings.property("cudahog.hit-threshold");
      threshold != nullptr && settings.hide_people) {
    double value = 0;
    g_object_get(filters.detector, "hit-threshold", &value, nullptr);
    if (value > kMaxHitThreshold)
      throw ConfigError(*threshold, "hardly anyone would be found to hide. Set it to 2 or less.");
  }
  if (roi_type != nullptr) check_label(filters.detector, *roi_type);
  const Setting* fill = settings.property("cudagaussianblur.fill");
  if (fill != nullptr && lower_case(fill->value) == "blur") check_strength(filters.blur, *fill);
}

}  // namespace

void check_property(const Setting& setting) {
  const std::string name = element_of(setting);
  if (std::ranges::find(kElements, name) == kElements.end())
    throw ConfigError(setting, quoted_if_like(name, kElements) + " is no element. Use " +
                                   joined(kElements) + ".");
  const Pipeline pipeline;
  GstElement* element = pipeline.add(name.c_str());
  set_property(element, setting);
  // The mode is valid only with a model, so check_filters() tries the two together.
  if (setting.key != "cudahog.mode") play_a_frame(pipeline, {element}, setting.origin.text);
}

void check_filters(const FilterSettings& settings, const std::string& name) {
  for (const auto& [key, setting] : settings.properties) check_property(setting);
  if (const Setting* regions = settings.property(kRegions))
    check_regions(*regions, settings.property(kRegionsSize));
  if (settings.has_mask()) check_masks(settings);
  const Setting* mode = settings.property("cudahog.mode");
  if (settings.hide_people || mode != nullptr) {
    // This fails with no model, and in a build that lacks the people detector.
    const Pipeline pipeline;
    play_a_frame(pipeline, add_filters(pipeline, settings).elements(),
                 mode != nullptr ? mode->origin.text : "hide-people of " + name);
  }
}

}  // namespace cudafilters::common
