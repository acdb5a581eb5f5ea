#include "examples/restream/filters.h"

#include <algorithm>

namespace cudafilters::restream {
namespace {

const std::vector<std::string> kElements{"cudabm3d", "cudahog", "cudagaussianblur"};

std::string element_of(const Setting& setting) {
  return setting.key.substr(0, setting.key.find('.'));
}

const Setting* find(const CameraConfig& camera, const std::string& key) {
  const auto found = std::ranges::find(camera.properties, key, &Setting::key);
  return found != camera.properties.end() ? &*found : nullptr;
}

GParamSpec* property_of(GstElement* element, const Setting& setting) {
  const std::string name = setting.key.substr(setting.key.find('.') + 1);
  if (name == "cuda-device-id")
    throw ConfigError(setting, "set gpu instead, which moves the decoder and the encoder too");
  guint count = 0;
  g_autofree GParamSpec** specs =
      g_object_class_list_properties(G_OBJECT_GET_CLASS(element), &count);
  std::vector<std::string> names;
  for (guint i = 0; i < count; i++) {
    if ((specs[i]->flags & G_PARAM_WRITABLE) == 0 || specs[i]->owner_type == GST_TYPE_OBJECT)
      continue;
    if (name == specs[i]->name) return specs[i];
    names.emplace_back(specs[i]->name);
  }
  throw ConfigError(setting, quoted(name) + " is no property to set on " + element_of(setting) +
                                 ". Use " + joined(names) + ".");
}

int to_enum(const Setting& setting, const GEnumClass& type) {
  std::vector<std::string> nicks;
  for (guint i = 0; i < type.n_values; i++) nicks.emplace_back(type.values[i].value_nick);
  return type.values[to_choice(setting, nicks)].value;
}

std::string range_of(GParamSpec* spec) {
  const auto between = [](const char* kind, auto* typed) {
    g_autofree char* text = g_strdup_printf("a %s from %.10g to %.10g", kind, 1.0 * typed->minimum,
                                            1.0 * typed->maximum);
    return std::string(text);
  };
  if (G_IS_PARAM_SPEC_INT(spec)) return between("whole number", G_PARAM_SPEC_INT(spec));
  if (G_IS_PARAM_SPEC_UINT(spec)) return between("whole number", G_PARAM_SPEC_UINT(spec));
  return G_IS_PARAM_SPEC_DOUBLE(spec) ? between("number", G_PARAM_SPEC_DOUBLE(spec)) : "a number";
}

void set_property(GstElement* element, const Setting& setting) {
  GParamSpec* spec = property_of(element, setting);
  g_auto(GValue) value = G_VALUE_INIT;
  g_value_init(&value, spec->value_type);
  if (G_IS_PARAM_SPEC_STRING(spec)) {
    g_value_set_string(&value, setting.value.c_str());
  } else if (G_IS_PARAM_SPEC_BOOLEAN(spec)) {
    g_value_set_boolean(&value, static_cast<gboolean>(to_boolean(setting)));
  } else if (G_IS_PARAM_SPEC_ENUM(spec)) {
    g_value_set_enum(&value, to_enum(setting, *G_PARAM_SPEC_ENUM(spec)->enum_class));
  } else if (setting.value.empty() ||
             gst_value_deserialize(&value, setting.value.c_str()) == FALSE ||
             g_param_value_validate(spec, &value) != FALSE) {
    throw ConfigError(setting,
                      setting.key + " takes " + range_of(spec) + ", not " + quoted(setting.value));
  }
  g_object_set_property(G_OBJECT(element), spec->name, &value);
}

void try_property(const Setting& setting) {
  const std::string name = element_of(setting);
  if (std::ranges::find(kElements, name) == kElements.end())
    throw ConfigError(setting, quoted(name) + " is no element. Use " + joined(kElements) + ".");
  const Pipeline pipeline;
  GstElement* element = pipeline.add(name.c_str(), {{"backend", "cpu"}});
  set_property(element, setting);
  link({pipeline.add("videotestsrc", {{"num-buffers", "1"}}),
        pipeline.add("capsfilter", {{"caps", "video/x-raw, format=NV12, width=32, height=32"}}),
        element, pipeline.add("fakesink", {{"async", "false"}})});
  try {
    pipeline.play_through();
  } catch (const Failure& failure) {
    throw ConfigError(setting, failure.what());
  }
}

bool is_hiding(const CameraConfig& camera) {
  return camera.hide_people || find(camera, "cudagaussianblur.regions") != nullptr ||
         find(camera, "cudagaussianblur.roi-type") != nullptr;
}

// What differs from the element's own defaults, unless the user sets it.
void set_defaults(GstElement* element, const std::string& name, const CameraConfig& camera) {
  if (camera.gpu == CameraConfig::kNoGpu) set_properties(element, {{"backend", "cpu"}});
  if (name == "cudahog") {
    set_properties(element, {{"attach-descriptor", "false"}});
    if (camera.hide_people) set_properties(element, {{"model", "people"}});
  } else if (name == "cudagaussianblur" && is_hiding(camera)) {
    set_properties(element, {{"fill", "solid"}});
    if (camera.hide_people) set_properties(element, {{"roi-type", "*"}});
    // For fill=blur, since the element's own sigma hides nothing.
    if (find(camera, "cudagaussianblur.sigma") == nullptr)
      set_properties(element, {{"relative-sigma", "0.15"}});
  }
}

// Refuses settings under which a mask would let through what it is there to hide.
void check_masks(const CameraConfig& camera) {
  const Setting* model = find(camera, "cudahog.model");
  const bool detects = model != nullptr ? !model->value.empty() : camera.hide_people;
  const Setting* roi_type = find(camera, "cudagaussianblur.roi-type");
  if (!detects && (camera.hide_people || roi_type != nullptr)) {
    throw ConfigError(model != nullptr ? *model : *roi_type,
                      "nothing would be found to hide. Set cudahog.model=people.");
  }
  if (const Setting* fill = find(camera, "cudagaussianblur.fill");
      fill != nullptr && is_hiding(camera) && lower_case(fill->value) == "blur") {
    const Pipeline pipeline;
    double sigma = 0;
    double relative = 0;
    g_object_get(add_filters(pipeline, camera).back(), "sigma", &sigma, "relative-sigma", &relative,
                 nullptr);
    if (relative == 0 && sigma < 2)
      throw ConfigError(*fill, "a sigma under 2 hides nothing. Raise it, or set relative-sigma.");
  }
  for (const std::string key : {"cudagaussianblur.invert", "cudagaussianblur.roi-type"}) {
    if (const Setting* setting = find(camera, key); setting != nullptr && camera.hide_people)
      throw ConfigError(*setting, key + " could show what hide-people hides. Remove one of them.");
  }
}

}  // namespace

void check_filters(const CameraConfig& camera) {
  std::ranges::for_each(camera.properties, try_property);
  const Setting* regions = find(camera, "cudagaussianblur.regions");
  if (regions != nullptr && find(camera, "cudagaussianblur.regions-size") == nullptr) {
    throw ConfigError(*regions,
                      "regions needs regions-size=WxH, the frame size that it was drawn for, so "
                      "that it stays in place when the camera changes size");
  }
  check_masks(camera);
}

std::vector<GstElement*> add_filters(const Pipeline& pipeline, const CameraConfig& camera) {
  std::vector<GstElement*> filters;
  for (const std::string& name : kElements) {
    const auto is_for_it = [&](const Setting& setting) { return element_of(setting) == name; };
    if (!filters.empty() && !camera.hide_people &&
        std::ranges::none_of(camera.properties, is_for_it))
      continue;
    filters.push_back(pipeline.add(name.c_str()));
    set_defaults(filters.back(), name, camera);
    for (const Setting& setting : camera.properties) {
      if (is_for_it(setting)) set_property(filters.back(), setting);
    }
  }
  return filters;
}

}  // namespace cudafilters::restream
