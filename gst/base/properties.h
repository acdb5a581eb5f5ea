// An element's properties. Each is declared once, with the field that holds it and its default.
#pragma once

#include <functional>
#include <type_traits>

#include "gst/owned.h"

namespace cudafilters {

constexpr auto kReadOnlyProperty =
    static_cast<GParamFlags>(G_PARAM_READABLE | G_PARAM_STATIC_STRINGS);
// Read when the element starts.
constexpr auto kStartProperty =
    static_cast<GParamFlags>(G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_READY);
// May change while playing, but a controller cannot drive it.
constexpr auto kLiveStepProperty = static_cast<GParamFlags>(
    G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_PLAYING);
// May change while playing, and a controller can drive it.
constexpr auto kLiveProperty = static_cast<GParamFlags>(kLiveStepProperty | GST_PARAM_CONTROLLABLE);

template <typename Enum>
constexpr GEnumValue choice(Enum value, const char* nick, const char* description) {
  return {static_cast<int>(value), description, nick};
}

struct PropertyInfo {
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

// Installs properties whose values are the fields of a struct in each instance. A property's
// default is its field's value in a default-constructed struct.
template <typename Settings>
class PropertyTable {
 public:
  using Locate = std::function<Settings&(gpointer instance)>;

  PropertyTable(GObjectClass* klass, Locate locate) : class_(klass), locate_(std::move(locate)) {}

  // The table for a member that is itself a struct. Its defaults are those of the member's type.
  template <typename Member>
  [[nodiscard]] PropertyTable<Member> within(Member Settings::*member) const {
    const auto locate_member = [member, locate = locate_](gpointer self) -> Member& {
      return locate(self).*member;
    };
    return {class_, locate_member};
  }

  void add(const PropertyInfo& info, double Settings::*field, double min, double max) const {
    add_field(field, g_value_get_double, g_value_set_double,
              g_param_spec_double(info.name, info.nick, info.blurb, min, max, defaults_.*field,
                                  info.flags));
  }

  void add(const PropertyInfo& info, int Settings::*field, int min, int max) const {
    add_field(
        field, g_value_get_int, g_value_set_int,
        g_param_spec_int(info.name, info.nick, info.blurb, min, max, defaults_.*field, info.flags));
  }

  void add(const PropertyInfo& info, guint Settings::*field, guint min, guint max) const {
    add_field(field, g_value_get_uint, g_value_set_uint,
              g_param_spec_uint(info.name, info.nick, info.blurb, min, max, defaults_.*field,
                                info.flags));
  }

  void add(const PropertyInfo& info, bool Settings::*field) const {
    add_field(field, g_value_get_boolean, g_value_set_boolean,
              g_param_spec_boolean(info.name, info.nick, info.blurb, defaults_.*field, info.flags));
  }

  template <typename Enum, typename Base>
  void add(const PropertyInfo& info, Enum Base::*field, GType choices) const {
    static_assert(std::is_enum_v<Enum>);
    add_field<Enum>(field, g_value_get_enum, g_value_set_enum,
                    g_param_spec_enum(info.name, info.nick, info.blurb, choices,
                                      static_cast<int>(defaults_.*field), info.flags));
  }

  // A string, for which null means unset. `set` and `get` may be methods.
  void add_text(const PropertyInfo& info, const std::function<void(Settings&, const char*)>& set,
                const std::function<const char*(const Settings&)>& get) const {
    add(
        g_param_spec_string(info.name, info.nick, info.blurb, get(defaults_), info.flags),
        [set](Settings& settings, const GValue* value) {
          set(settings, g_value_get_string(value));
        },
        [get](const Settings& settings, GValue* value) {
          g_value_set_string(value, get(settings));
        });
  }

  // A property that is not stored as one plain field.
  template <typename Set, typename Get>
  void add(GParamSpec* spec, const Set& set, const Get& get) const {
    install_property(
        class_, spec,
        {[set, locate = locate_](GObject* self, const GValue* value) { set(locate(self), value); },
         [get, locate = locate_](GObject* self, GValue* value) { get(locate(self), value); }});
  }

  // A property that reports something of the instance.
  template <typename Get>
  void add_read_only(GParamSpec* spec, const Get& get) const {
    install_property(class_, spec, {nullptr, [get, locate = locate_](GObject* self, GValue* value) {
                                      get(self, locate(self), value);
                                    }});
  }

 private:
  template <typename Value, typename Held>
  void add_field(Value Settings::*field, Held (*read)(const GValue*), void (*write)(GValue*, Held),
                 GParamSpec* spec) const {
    add(
        spec,
        [=](Settings& settings, const GValue* value) {
          settings.*field = static_cast<Value>(read(value));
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
