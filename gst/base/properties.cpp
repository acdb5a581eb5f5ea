#include "gst/base/properties.h"

namespace cudafilters {
namespace {

GQuark accessors_quark() { return g_quark_from_static_string("cudafilters-accessors"); }

const Accessors& accessors_of(GParamSpec* spec) {
  return *static_cast<Accessors*>(g_param_spec_get_qdata(spec, accessors_quark()));
}

void set_property(GObject* object, guint /*id*/, const GValue* value, GParamSpec* spec) {
  const ObjectLock lock(object);
  accessors_of(spec).set(object, value);
}

void get_property(GObject* object, guint /*id*/, GValue* value, GParamSpec* spec) {
  const ObjectLock lock(object);
  accessors_of(spec).get(object, value);
}

}  // namespace

void install_property(GObjectClass* klass, GParamSpec* spec, Accessors accessors) {
  klass->set_property = set_property;
  klass->get_property = get_property;
  g_param_spec_set_qdata_full(spec, accessors_quark(), new Accessors(std::move(accessors)),
                              [](gpointer data) { delete static_cast<Accessors*>(data); });
  // Accessors are found through the spec, so the id only has to be unique in the class.
  guint count = 0;
  g_free(static_cast<gpointer>(g_object_class_list_properties(klass, &count)));
  g_object_class_install_property(klass, count + 1, spec);
}

}  // namespace cudafilters
