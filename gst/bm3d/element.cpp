#include "gst/bm3d/element.h"

#include "gst/base/filter.h"
#include "kernels/denoise/denoise.h"

GST_DEBUG_CATEGORY_STATIC(bm3d_debug);
#define GST_CAT_DEFAULT bm3d_debug

namespace cudafilters {
namespace {

struct Settings : denoise::Params, denoise::Method {
  Settings() { temporal = true; }
};

}  // namespace

struct GstCudaBm3d {
  GstCudaFiltersBase parent;
  // Both are under the object lock.
  Settings settings;
  float measured_sigma;
  Settings frame_settings;  // the streaming thread's
};

struct GstCudaBm3dClass {
  GstCudaFiltersBaseClass parent_class;
};

G_DEFINE_TYPE(GstCudaBm3d, bm3d_element, filter_base_get_type())

namespace {

GstCudaBm3d& as_bm3d(gpointer object) { return *static_cast<GstCudaBm3d*>(object); }

bool take_settings(GstCudaFiltersBase* filter) {
  Settings& now = as_bm3d(filter).frame_settings;
  {
    const ObjectLock lock(filter);
    now = as_bm3d(filter).settings;
  }
  now.check();
  return now.is_identity();
}

class Bm3dProcessor final : public Processor {
 public:
  Bm3dProcessor(GstCudaFiltersBase* element, const Backend& backend)
      : element_(element), backend_(backend) {}

  ~Bm3dProcessor() override { report_sigma(0); }

  void process(const Task& task) override {
    const Image& in = task.in;
    const Settings& now = as_bm3d(element_).frame_settings;
    if (!denoiser_ || method_ != now) {
      GST_DEBUG_OBJECT(element_, "setting up for %dx%d", in.planes[0].width, in.planes[0].height);
      denoiser_.reset();  // first, so that memory does not double
      method_ = static_cast<const denoise::Method&>(now);
      backend_.stream = task.stream.handle;
      denoiser_ = make_denoiser(in, method_, backend_);
    }
    try {
      denoiser_->denoise(in, task.out, now, task.stream.handle);
    } catch (...) {
      denoiser_.reset();  // it holds half a frame's sums
      throw;
    }
  }

  void after_frame() override { report_sigma(denoiser_->luma_sigma()); }

  void reset() override {
    if (denoiser_) denoiser_->reset();
  }

 private:
  void report_sigma(float sigma) {
    const ObjectLock lock(element_);
    as_bm3d(element_).measured_sigma = sigma;
  }

  GstCudaFiltersBase* element_;
  Backend backend_;
  denoise::Method method_;
  std::unique_ptr<denoise::Denoiser> denoiser_;
};

constexpr GEnumValue kPresets[] = {
    choice(denoise::Preset::kFast, "fast", "Up to twice the speed, for 0.3 dB less"),
    choice(denoise::Preset::kBalanced, "balanced", "Within 0.2 dB of the published algorithm"),
    choice(denoise::Preset::kBest, "best", "Past the published algorithm, in more passes"),
    {}};
constexpr GEnumValue kTransforms[] = {
    choice(denoise::Basis::kPreset, "auto", "The preset's"),
    choice(denoise::Basis::kDct, "dct", "The cosine transform"),
    choice(denoise::Basis::kHaar, "haar", "The Haar wavelet"),
    choice(denoise::Basis::kBior, "bior", "The biorthogonal 1.5 wavelet"),
    choice(denoise::Basis::kFourier, "fft", "The 3D Fourier transform, through cuFFT on the GPU"),
    {}};
constexpr GEnumValue kEstimates[] = {
    choice(denoise::Estimate::kBasic, "basic", "Hard thresholding only"),
    choice(denoise::Estimate::kFinal, "final", "Hard thresholding, then Wiener filtering"),
    {}};
constexpr GEnumValue kViews[] = {
    choice(denoise::View::kResult, "result", "The denoised picture"),
    choice(denoise::View::kSplit, "split", "The left half untouched"),
    choice(denoise::View::kNoise, "noise", "What was removed, around mid-grey"),
    {}};

void get_measured_sigma(GObject* object, GValue* value) {
  const GstCudaBm3d& self = as_bm3d(object);
  g_value_set_double(value, self.settings.is_identity() ? 0 : self.measured_sigma);
}

void install_properties(GObjectClass* klass) {
  const PropertiesIn<Settings> own(
      klass, [](gpointer self) -> auto& { return as_bm3d(self).settings; });
  own.add({"sigma", "Sigma",
           "The noise's standard deviation in 8-bit levels; 0 leaves luma alone, -1 measures it"},
          &Settings::sigma, -1, 255);
  own.add({"chroma-sigma", "Chroma sigma",
           "The same for chroma; -1 follows sigma, or is measured when that is"},
          &Settings::chroma_sigma, -1, 255);
  own.add({"strength", "Strength", "Multiplies the noise level, given or measured"},
          &Settings::strength, 0, 10);
  install_property(
      klass,
      g_param_spec_double("measured-sigma", "Measured sigma",
                          "The luma noise level in use, given or measured, times the strength", 0,
                          G_MAXDOUBLE, 0, kReadOnlyProperty),
      {nullptr, get_measured_sigma});
  own.add({"preset", "Preset", "The balance of speed and quality"}, &Settings::preset,
          g_enum_register_static("GstCudaBm3dPreset", kPresets));
  own.add({"estimate", "Estimate", "Which passes to run"}, &Settings::estimate,
          g_enum_register_static("GstCudaBm3dEstimate", kEstimates));
  own.add({"transform", "Transform", "The basis in which both passes shrink", kLiveStepProperty},
          &Settings::basis, g_enum_register_static("GstCudaBm3dTransform", kTransforms));
  own.add({"block-step", "Block step", "Pixels between reference blocks; 0 takes the preset's",
           kLiveStepProperty},
          &Settings::block_step, 0, Settings::kMaxBlockStep);
  own.add({"search-radius", "Search radius",
           "Every block within this many pixels is a candidate; 0 takes the preset's",
           kLiveStepProperty},
          &Settings::search_radius, 0, G_MAXINT);
  own.add({"group-size", "Group size", "Blocks in a group: 4, 8, 16 or 32; 0 takes the preset's",
           kLiveStepProperty},
          &Settings::group_size, 0, Settings::kMaxGroupSize);
  own.add({"temporal", "Temporal",
           "Use earlier frames, to remove the noise and to measure it; adds no latency"},
          &Settings::temporal);
  own.add({"view", "View", "What to show"}, &Settings::view,
          g_enum_register_static("GstCudaBm3dView", kViews));
}

}  // namespace

static void bm3d_element_class_init(GstCudaBm3dClass* klass) {
  GST_DEBUG_CATEGORY_INIT(bm3d_debug, "cudabm3d", 0, "BM3D denoiser");
  install_properties(G_OBJECT_CLASS(klass));
  add_video_pads(GST_ELEMENT_CLASS(klass));
  gst_element_class_set_static_metadata(
      GST_ELEMENT_CLASS(klass), "BM3D denoiser", "Filter/Effect/Video",
      "Removes noise by block matching and 3D filtering, on an NVIDIA GPU or the CPU",
      "The gst-cudafilters authors");
  klass->parent_class.make_processor = [](GstCudaFiltersBase* filter,
                                          const Setup& setup) -> std::unique_ptr<Processor> {
    return std::make_unique<Bm3dProcessor>(filter, setup.backend);
  };
  klass->parent_class.take_settings = take_settings;
}

static void bm3d_element_init(GstCudaBm3d* self) { self->settings = self->frame_settings = {}; }

}  // namespace cudafilters
