// An element's properties. Each is declared once, with the field that holds it and its default.
#pragma once

#include <gst/gst.h>

#include <functional>
#include <type_traits>

namespace cudafilters {

constexpr auto kReadOnlyProperty =
    static_cast<GParamFlags>(G_PARAM_READABLE | G_PARAM_STATIC_STRINGS);
constexpr auto kStartProperty =
    static_cast<GParamFlags>(G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_READY);
// For values that a controller cannot interpolate.
constexpr auto kLiveStepProperty = static_cast<GParamFlags>(
    G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_PLAYING);
constexpr auto kLiveProperty = static_cast<GParamFlags>(kLiveStepProperty | GST_PARAM_CONTROLLABLE);

template <typename Enum>
constexpr GEnumValue choice(Enum value, const char* nick, const char* description) {
  return {static_cast<int>(value), description, nick};
}

struct About {
  const char* name;
  const char* nick;
  const char* blurb;
  GParamFlags flags = kLiveProperty;
};

// Both are called under the object lock.
struct Accessors {
  std::function<void(GObject*, const GValue*)> set;
  std::function<void(GObject*, GValue*)> get;
};

void install_property(GObjectClass* klass, GParamSpec* spec, Accessors accessors);

// Installs properties whose values lie in one struct of each instance.
template <typename Settings>
class PropertiesIn {
 public:
  using Locate = std::function<Settings&(gpointer instance)>;

  PropertiesIn(GObjectClass* klass, Locate locate) : class_(klass), locate_(std::move(locate)) {}

  // For the fields of a member, whose own defaults count.
  template <typename Member>
  [[nodiscard]] PropertiesIn<Member> within(Member Settings::*member) const {
    const auto locate_member = [member, locate = locate_](gpointer self) -> Member& {
      return locate(self).*member;
    };
    return {class_, locate_member};
  }

  void add(const About& about, double Settings::*field, double least, double most) const {
    add_field(field, g_value_get_double, g_value_set_double,
              g_param_spec_double(about.name, about.nick, about.blurb, least, most,
                                  defaults_.*field, about.flags));
  }

  void add(const About& about, int Settings::*field, int least, int most) const {
    add_field(field, g_value_get_int, g_value_set_int,
              g_param_spec_int(about.name, about.nick, about.blurb, least, most, defaults_.*field,
                               about.flags));
  }

  void add(const About& about, guint Settings::*field, guint least, guint most) const {
    add_field(field, g_value_get_uint, g_value_set_uint,
              g_param_spec_uint(about.name, about.nick, about.blurb, least, most, defaults_.*field,
                                about.flags));
  }

  void add(const About& about, bool Settings::*field) const {
    add_field(
        field, g_value_get_boolean, g_value_set_boolean,
        g_param_spec_boolean(about.name, about.nick, about.blurb, defaults_.*field, about.flags));
  }

  template <typename Enum, typename Base>
  void add(const About& about, Enum Base::*field, GType choices) const {
    static_assert(std::is_enum_v<Enum>);
    add_field<Enum>(field, g_value_get_enum, g_value_set_enum,
                    g_param_spec_enum(about.name, about.nick, about.blurb, choices,
                                      static_cast<int>(defaults_.*field), about.flags));
  }

  // Text, of which null is unset. `set` and `get` may be methods.
  void add_text(const About& about, std::function<void(Settings&, const char*)> set,
                std::function<const char*(const Settings&)> get) const {
    add(
        g_param_spec_string(about.name, about.nick, about.blurb, get(defaults_), about.flags),
        [set](Settings& settings, const GValue* value) {
          set(settings, g_value_get_string(value));
        },
        [get](const Settings& settings, GValue* value) {
          g_value_set_string(value, get(settings));
        });
  }

  // For a value that is no plain field.
  template <typename Set, typename Get>
  void add(GParamSpec* spec, Set set, Get get) const {
    install_property(
        class_, spec,
        {[set, locate = locate_](GObject* self, const GValue* value) { set(locate(self), value); },
         [get, locate = locate_](GObject* self, GValue* value) { get(locate(self), value); }});
  }

 private:
  template <typename Field, typename Held>
  void add_field(Field Settings::*field, Held (*read)(const GValue*), void (*write)(GValue*, Held),
                 GParamSpec* spec) const {
    add(
        spec,
        [=](Settings& settings, const GValue* value) {
          settings.*field = static_cast<Field>(read(value));
        },
        [=](const Settings& settings, GValue* value) {
          write(value, static_cast<Held>(settings.*field));
        });
  }

  GObjectClass* class_;
  Locate locate_;
  Settings defaults_{};
};

}  // namespace cudafilters
