#include "gst/bm3d/element.h"

#include "gst/base/filter.h"
#include "gst/bm3d/processor.h"

GST_DEBUG_CATEGORY(cudabm3d_debug);
#define GST_CAT_DEFAULT cudabm3d_debug

namespace cudafilters::bm3d {

struct GstCudaBm3d {
  GstCudaFiltersBase parent;
  struct State {
    Settings settings;        // under the object lock
    Settings frame_settings;  // the streaming thread's copy
    std::atomic<float> measured_sigma = 0;
  } state;
};

struct GstCudaBm3dClass {
  GstCudaFiltersBaseClass parent_class;
};

G_DEFINE_TYPE(GstCudaBm3d, element, filter_base_get_type())

namespace {

GstCudaBm3d::State& state_of(gpointer object) { return static_cast<GstCudaBm3d*>(object)->state; }
Settings& settings_of(gpointer object) { return state_of(object).settings; }
float measured_sigma_of(gpointer object) { return state_of(object).measured_sigma; }

bool take_settings(GstCudaFiltersBase* filter) {
  Settings& settings = state_of(filter).frame_settings;
  settings = locked_copy(filter, settings_of(filter));
  settings.method.check();
  return settings.is_identity();
}

void finalize(GObject* object) {
  std::destroy_at(&state_of(object));
  G_OBJECT_CLASS(element_parent_class)->finalize(object);
}

}  // namespace

static void element_class_init(GstCudaBm3dClass* klass) {
  GST_DEBUG_CATEGORY_INIT(cudabm3d_debug, "cudabm3d", 0, "BM3D denoiser");
  G_OBJECT_CLASS(klass)->finalize = finalize;
  install_properties({G_OBJECT_CLASS(klass), settings_of}, measured_sigma_of);
  add_video_pads(GST_ELEMENT_CLASS(klass));
  gst_element_class_set_static_metadata(
      GST_ELEMENT_CLASS(klass), "BM3D denoiser", "Filter/Effect/Video",
      "Removes noise by block matching and 3D filtering, on an NVIDIA GPU or the CPU",
      "The gst-cudafilters authors");

  klass->parent_class.take_settings = take_settings;
  klass->parent_class.make_processor = [](GstCudaFiltersBase* filter, const Setup& setup) {
    return make_processor(GST_ELEMENT(filter), state_of(filter).frame_settings, setup,
                          state_of(filter).measured_sigma);
  };
}

static void element_init(GstCudaBm3d* self) { std::construct_at(&self->state); }

}  // namespace cudafilters::bm3d
