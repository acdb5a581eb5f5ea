#include "tests/stand-in-nvcodec/encoder_properties.h"

#include <gst/gst.h>

#include <array>
#include <string>
#include <vector>

namespace {

constexpr GEnumValue value(int number, const char* nick) { return {number, nick, nick}; }

constexpr std::array kOldPresets{value(0, "default"), value(1, "low-latency-hq"), GEnumValue{}};
constexpr std::array kPresets{value(0, "default"), value(1, "low-latency-hq"), value(2, "p4"),
                              GEnumValue{}};
constexpr std::array kTunes{value(0, "default"), value(1, "low-latency"), GEnumValue{}};
constexpr std::array kRateControls{value(0, "default"), value(1, "cbr"), GEnumValue{}};

GParamSpec* choice(const char* name, const GEnumValue* values) {
  const std::string type_name = std::string("StandIn-") + name;
  GType type = g_type_from_name(type_name.c_str());
  if (type == 0) type = g_enum_register_static(type_name.c_str(), values);
  return g_param_spec_enum(name, nullptr, nullptr, type, 0, G_PARAM_WRITABLE);
}

std::vector<GParamSpec*> properties_of(int version) {
  const bool has_new_names = version >= 26;
  std::vector properties{
      g_param_spec_uint("bitrate", nullptr, nullptr, 0, 2'048'000, 0, G_PARAM_WRITABLE),
      g_param_spec_uint("vbv-buffer-size", nullptr, nullptr, 0, G_MAXUINT, 0, G_PARAM_WRITABLE),
      g_param_spec_int("gop-size", nullptr, nullptr, -1, G_MAXINT, 0, G_PARAM_WRITABLE),
      g_param_spec_boolean(has_new_names ? "zerolatency" : "zero-reorder-delay", nullptr, nullptr,
                           FALSE, G_PARAM_WRITABLE),
      choice(has_new_names ? "rc-mode" : "rate-control", kRateControls.data()),
      choice("preset", version >= 24 ? kPresets.data() : kOldPresets.data())};
  if (version >= 24) properties.push_back(choice("tune", kTunes.data()));
  return properties;
}

}  // namespace

void install_encoder_properties(GObjectClass* klass) {
  klass->set_property = [](GObject*, guint, const GValue* given, GParamSpec* spec) {
    g_autofree char* text = gst_value_serialize(given);
    g_printerr("NVENC has %s=%s\n", spec->name, text);
  };
  const char* version = g_getenv("STAND_IN_VERSION");
  guint id = 100;
  for (GParamSpec* spec : properties_of(version != nullptr ? std::stoi(version) : 28)) {
    if (g_strcmp0(spec->name, g_getenv("STAND_IN_LACKS")) != 0) {
      g_object_class_install_property(klass, id++, spec);
    } else {
      g_param_spec_unref(g_param_spec_ref_sink(spec));
    }
  }
}
