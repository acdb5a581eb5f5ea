// The default path on the CPU, a step at a time, for probe.py. The fit repeats a step with other
// weights, so what it measures is the code that users run.
#include <string>
#include <vector>

#include "kernels/denoise/blend/weights.h"
#include "kernels/denoise/bm3d/bm3d.h"
#include "kernels/denoise/convert/convert.h"
#include "kernels/denoise/noise/fit.h"
#include "kernels/denoise/noise/map_levels.h"
#include "kernels/denoise/pipeline.h"

namespace cudafilters::denoise {

// Floats in rows and columns, `depth` of them in each element.
struct ArrayView {
  const void* data;
  int height, width, depth;
};

// It has the stages of Pipeline::run_stages(), in the same order. test_fit.py checks that the two
// agree.
class Probe {
 public:
  Probe(const Image& shape, const Fitted* fitted)
      : bm3d_(bm3d::make_engine(bm3d::make_plan(shape, {}), executor_, workspace_)),
        layout_(shape, bm3d_->plan().min_side(), executor_.kind()),
        motion_estimator_(layout_, executor_, workspace_),
        estimator_(layout_, fitted, executor_, workspace_),
        profiler_(layout_, fitted, executor_, workspace_),
        filter_(layout_, executor_, workspace_),
        coarse_scale_(shape, layout_, executor_, workspace_),
        blender_(layout_, fitted, executor_, workspace_) {
    workspace_.allocate(nullptr, [&](Workspace::Arenas& arenas) {
      for (Planes* planes : {&input_, &previous_input_, &estimate_})
        *planes = layout_.planes(arenas.history);
    });
  }

  // Takes the next frame, up to the prediction.
  void measure(const Image& in) {
    input_ = std::exchange(previous_input_, input_);
    MotionField motion;
    if (std::exchange(has_previous_frame_, true))
      motion = motion_estimator_.estimate(in, estimate_[0]);
    estimator_.select_patches(in);
    measurement_ = estimator_.estimate(in, previous_input_, motion);
    const float* earlier_sigmas = profiler_.sigmas();
    profile();
    convert::read(executor_, layout_, in, motion.empty() ? profiler_.sigmas() : earlier_sigmas,
                  input_);
    evidence_.prediction = filter_.predict(input_, previous_input_, motion);
  }

  // The merge and BM3D. This may be repeated.
  void filter() {
    map_levels();
    const temporal::RunningMean& merged = filter_.merge(input_, evidence_.noise, evidence_.levels);
    evidence_.variances = merged.variances;
    const SigmaMaps& maps =
        profiler_.map_sigma(evidence_.levels, evidence_.prediction, merged.variances);
    bm3d_->denoise(
        merged.mean,
        bm3d::varying_noise(evidence_.noise, &NoiseProfile::fine, maps.fine, maps.settling),
        Estimate::kFinal, estimate_);
  }

  // The coarse scale and the blend. This may be repeated once "output" is put back.
  void finish() {
    map_levels();
    const FloatTables& maps =
        profiler_.map_sigma(evidence_.levels, evidence_.prediction, evidence_.variances).coarse;
    output_ = blender_.blend(input_, estimate_,
                             coarse_scale_.denoise(estimate_, evidence_.noise, maps), evidence_);
  }

  // Features are valid until the next call.
  ArrayView view(const std::string& name, int channel) {
    if (name == "output") return view_of(output_[channel].as<float>());
    if (name == "summary") return view_of(&estimator_.summary().channels[channel]);
    if (name == "is measured")
      return features({1, 1}, [&](int, int) {
        return Values<1>{evidence_.noise.profiles[channel].is_measured ? 1.0F : 0.0F};
      });
    if (name == "frame features")
      return features({2, 1},
                      [&](int x, int) { return estimator_.summary().features(channel, x == 1); });
    const Table<Levels>& regions = evidence_.levels.regions[channel];
    const auto by_region = [&](const auto& of) {
      return features({regions.width, regions.height},
                      [&](int x, int y) { return of(x, y, channel); });
    };
    if (name == "level features")
      return by_region(
          noise::LevelFeatures{evidence_.noise, measurement_.textures, evidence_.prediction});
    if (name == "blend features")
      return by_region(blend::BlendFeatures{evidence_, blender_.removals()});
    return {};
  }

 private:
  void profile() {
    evidence_.noise =
        profiler_.profile(measurement_, {}, bm3d_->plan().passes, coarse_scale_.passes());
  }
  void map_levels() {
    profile();
    evidence_.levels = profiler_.map_levels(evidence_.noise, measurement_, evidence_.prediction);
  }

  static ArrayView view_of(const Table<float>& plane) {
    return {plane.data, plane.height, plane.width, 1};
  }
  template <typename T>
  static ArrayView view_of(const T* floats) {
    return {floats, 1, 1, sizeof(T) / sizeof(float)};
  }
  template <typename FeaturesAt>
  ArrayView features(Size size, FeaturesAt at) {
    features_.clear();
    for (int i = 0; i < size.width * size.height; i++) {
      const auto own = at(i % size.width, i / size.width);
      features_.insert(features_.end(), own.begin(), own.end());
    }
    return {features_.data(), size.height, size.width, std::tuple_size_v<decltype(at(0, 0))>};
  }

  Executor executor_{{Backend::Kind::kCpu, 1}};
  Workspace workspace_{Backend::Kind::kCpu};
  std::unique_ptr<bm3d::Engine> bm3d_;
  Layout layout_;
  temporal::MotionEstimator motion_estimator_;
  noise::NoiseEstimator estimator_;
  noise::NoiseProfiler profiler_;
  temporal::TemporalFilter filter_;
  bm3d::CoarseScale coarse_scale_;
  blend::Blender blender_;
  Planes input_, previous_input_, estimate_, output_;
  noise::Measurement measurement_;
  blend::Evidence evidence_{};
  bool has_previous_frame_ = false;
  std::vector<float> features_;
};

// Three planes of bytes, one after another.
struct Frame {
  uint8_t* data;
  int width, height, chroma_shift, is_rgb;

  [[nodiscard]] Image image() const {
    Image image{is_rgb != 0 ? Colour::kRgb : Colour::kYuv, {}, chroma_shift, chroma_shift, {}};
    uint8_t* next = data;
    for (int i = 0; i < kMaxChannels; i++) {
      const int shift = i > 0 ? chroma_shift : 0;
      image.planes[i] = {next, width >> shift, 1, width >> shift, height >> shift};
      next += image.planes[i].stride * image.planes[i].height;
    }
    return image;
  }
};

extern "C" {

// The four sizes of each perceptron, in the order of their weights.
const int* probe_sizes() {
  static constexpr std::array kSizes = {
      decltype(Fitted::cut)::kSizes,    decltype(Fitted::noise)::kSizes,
      decltype(Fitted::rate)::kSizes,   decltype(Fitted::shape)::kSizes,
      decltype(Fitted::levels)::kSizes, decltype(Fitted::blend)::kSizes};
  return kSizes[0].data();
}
const Fitted* probe_weights() { return &kFitted; }

Probe* probe_new(Frame shape, const Fitted* fitted) { return new Probe(shape.image(), fitted); }
void probe_delete(Probe* probe) { delete probe; }
void probe_measure(Probe* probe, Frame frame) { probe->measure(frame.image()); }
void probe_filter(Probe* probe) { probe->filter(); }
void probe_finish(Probe* probe) { probe->finish(); }
ArrayView probe_view(Probe* probe, const char* name, int channel) {
  return probe->view(name, channel);
}
}

}  // namespace cudafilters::denoise
