#include "tools/common/property.h"

namespace cudafilters::common {
namespace {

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
  throw ConfigError(setting, quoted_if_like(name, names) + " is no property to set on " +
                                 element_of(setting) + ". Use " + joined(names) + ".");
}

int to_enum(const Setting& setting, const GEnumClass& type) {
  std::vector<std::string> nicks;
  nicks.reserve(type.n_values);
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

}  // namespace

std::string element_of(const Setting& setting) {
  return setting.key.substr(0, setting.key.find('.'));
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

}  // namespace cudafilters::common
