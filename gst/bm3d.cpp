#include "gst/bm3d.h"

#include "gst/filter.h"
#include "kernels/bm3d/bm3d.h"

GST_DEBUG_CATEGORY_STATIC(bm3d_debug);
#define GST_CAT_DEFAULT bm3d_debug

namespace cudafilters {
namespace {

enum Property {
  kPropSigma = 1,
  kPropChromaSigma,
  kPropStrength,
  kPropMeasuredSigma,
  kPropPreset,
  kPropEstimate,
  kPropView
};

struct Settings : bm3d::Params {
  bm3d::Preset preset = bm3d::Preset::kBalanced;
};

}  // namespace

struct GstCudaBm3d {
  GstCudaFiltersBase parent;
  // Both are under the object lock.
  Settings settings;
  float measured_sigma;
};

struct GstCudaBm3dClass {
  GstCudaFiltersBaseClass parent_class;
};

G_DEFINE_TYPE(GstCudaBm3d, bm3d_element, filter_base_get_type())

namespace {

GstCudaBm3d& as_bm3d(gpointer object) { return *static_cast<GstCudaBm3d*>(object); }

Settings settings(gpointer object) {
  const ObjectLock lock(object);
  return as_bm3d(object).settings;
}

class Bm3dProcessor final : public Processor {
 public:
  Bm3dProcessor(GstCudaFiltersBase* element, const Backend& backend)
      : element_(element), backend_(backend) {}

  ~Bm3dProcessor() override { report_sigma(0); }

  void process(const Task& task) override {
    const Image& in = task.in;
    const Settings now = settings(element_);
    if (!denoiser_ || now.preset != preset_) {
      GST_DEBUG_OBJECT(element_, "setting up for %dx%d", in.planes[0].width, in.planes[0].height);
      denoiser_.reset();  // first, so that memory does not double
      preset_ = now.preset;
      backend_.stream = task.stream.handle;
      denoiser_ = make_denoiser(in, preset_, backend_);
    }
    denoiser_->denoise(in, task.out, now, task.stream.handle);
  }

  void after_frame() override { report_sigma(denoiser_->luma_sigma()); }

 private:
  void report_sigma(float sigma) {
    const ObjectLock lock(element_);
    as_bm3d(element_).measured_sigma = sigma;
  }

  GstCudaFiltersBase* element_;
  Backend backend_;
  bm3d::Preset preset_{};
  std::unique_ptr<bm3d::Denoiser> denoiser_;
};

void set_property(GObject* object, guint id, const GValue* value, GParamSpec* spec) {
  const ObjectLock lock(object);
  Settings& settings = as_bm3d(object).settings;
  switch (id) {
    case kPropSigma:
      settings.sigma = g_value_get_double(value);
      break;
    case kPropChromaSigma:
      settings.chroma_sigma = g_value_get_double(value);
      break;
    case kPropStrength:
      settings.strength = g_value_get_double(value);
      break;
    case kPropPreset:
      settings.preset = static_cast<bm3d::Preset>(g_value_get_enum(value));
      break;
    case kPropEstimate:
      settings.estimate = static_cast<bm3d::Estimate>(g_value_get_enum(value));
      break;
    case kPropView:
      settings.view = static_cast<bm3d::View>(g_value_get_enum(value));
      break;
    default:
      G_OBJECT_WARN_INVALID_PROPERTY_ID(object, id, spec);
  }
}

void get_property(GObject* object, guint id, GValue* value, GParamSpec* spec) {
  const ObjectLock lock(object);
  const Settings& settings = as_bm3d(object).settings;
  switch (id) {
    case kPropSigma:
      return g_value_set_double(value, settings.sigma);
    case kPropChromaSigma:
      return g_value_set_double(value, settings.chroma_sigma);
    case kPropStrength:
      return g_value_set_double(value, settings.strength);
    case kPropMeasuredSigma:
      return g_value_set_double(value, settings.is_identity() ? 0 : as_bm3d(object).measured_sigma);
    case kPropPreset:
      return g_value_set_enum(value, static_cast<int>(settings.preset));
    case kPropEstimate:
      return g_value_set_enum(value, static_cast<int>(settings.estimate));
    case kPropView:
      return g_value_set_enum(value, static_cast<int>(settings.view));
    default:
      G_OBJECT_WARN_INVALID_PROPERTY_ID(object, id, spec);
  }
}

constexpr GEnumValue kPresets[] = {
    choice(bm3d::Preset::kFast, "fast", "Twice the speed, for 0.3 dB less"),
    choice(bm3d::Preset::kBalanced, "balanced", "Within 0.1 dB of the published algorithm"),
    {}};
constexpr GEnumValue kEstimates[] = {
    choice(bm3d::Estimate::kBasic, "basic", "Hard thresholding only"),
    choice(bm3d::Estimate::kFinal, "final", "Hard thresholding, then Wiener filtering"),
    {}};
constexpr GEnumValue kViews[] = {
    choice(bm3d::View::kResult, "result", "The denoised picture"),
    choice(bm3d::View::kSplit, "split", "The left half untouched"),
    choice(bm3d::View::kNoise, "noise", "What was removed, around mid-grey"),
    {}};

void install_properties(GObjectClass* klass) {
  const Settings defaults;
  const auto install = [&](Property id, GParamSpec* spec) {
    g_object_class_install_property(klass, id, spec);
  };
  install(kPropSigma,
          g_param_spec_double(
              "sigma", "Sigma",
              "The noise's standard deviation in 8-bit levels; 0 leaves luma alone, -1 measures it",
              -1, 255, defaults.sigma, kLiveProperty));
  install(kPropChromaSigma,
          g_param_spec_double("chroma-sigma", "Chroma sigma",
                              "The same for chroma; -1 follows sigma, or is measured when that is",
                              -1, 255, defaults.chroma_sigma, kLiveProperty));
  install(kPropStrength, g_param_spec_double("strength", "Strength",
                                             "Multiplies the noise level, given or measured", 0, 10,
                                             defaults.strength, kLiveProperty));
  install(kPropMeasuredSigma,
          g_param_spec_double("measured-sigma", "Measured sigma",
                              "The luma noise level in use, given or measured, times the strength",
                              0, G_MAXDOUBLE, 0, kReadOnlyProperty));
  install(kPropPreset, g_param_spec_enum("preset", "Preset", "The balance of speed and quality",
                                         g_enum_register_static("GstCudaBm3dPreset", kPresets),
                                         static_cast<int>(defaults.preset), kLiveProperty));
  install(kPropEstimate,
          g_param_spec_enum("estimate", "Estimate", "Which passes to run",
                            g_enum_register_static("GstCudaBm3dEstimate", kEstimates),
                            static_cast<int>(defaults.estimate), kLiveProperty));
  install(kPropView, g_param_spec_enum("view", "View", "What to show",
                                       g_enum_register_static("GstCudaBm3dView", kViews),
                                       static_cast<int>(defaults.view), kLiveProperty));
}

}  // namespace

static void bm3d_element_class_init(GstCudaBm3dClass* klass) {
  GST_DEBUG_CATEGORY_INIT(bm3d_debug, "cudabm3d", 0, "BM3D denoiser");
  G_OBJECT_CLASS(klass)->set_property = set_property;
  G_OBJECT_CLASS(klass)->get_property = get_property;
  install_properties(G_OBJECT_CLASS(klass));
  add_video_pads(GST_ELEMENT_CLASS(klass), 8);
  gst_element_class_set_static_metadata(
      GST_ELEMENT_CLASS(klass), "BM3D denoiser", "Filter/Effect/Video",
      "Removes noise by block matching and 3D filtering, on an NVIDIA GPU or the CPU",
      "The gst-cudafilters authors");
  klass->parent_class.make_processor = [](GstCudaFiltersBase* filter,
                                          const Setup& setup) -> std::unique_ptr<Processor> {
    return std::make_unique<Bm3dProcessor>(filter, setup.backend);
  };
  klass->parent_class.is_identity = [](GstCudaFiltersBase* filter) {
    return settings(filter).is_identity();
  };
}

static void bm3d_element_init(GstCudaBm3d* self) { self->settings = {}; }

}  // namespace cudafilters
