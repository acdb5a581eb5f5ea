#include "gst/bm3d/settings.h"

namespace cudafilters::bm3d {
namespace {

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

}  // namespace

void install_properties(const PropertyTable<Settings>& table,
                        float (*measured_sigma)(gpointer instance)) {
  using denoise::Method;
  const PropertyTable<Method> method = table.within(&Settings::method);
  table.add({"sigma", "Sigma",
             "The noise's standard deviation in 8-bit levels; 0 leaves luma alone, -1 measures it"},
            &Settings::sigma, -1, 255);
  table.add({"chroma-sigma", "Chroma sigma",
             "The same for chroma; -1 follows sigma, or is measured when that is"},
            &Settings::chroma_sigma, -1, 255);
  table.add({"strength", "Strength", "Multiplies the noise level, given or measured"},
            &Settings::strength, 0, 10);
  table.add({"max-sigma", "Maximum sigma",
             "The most that a measured noise level may be, after the strength; -1 sets no limit"},
            &Settings::max_sigma, -1, 255);
  table.add_read_only(
      g_param_spec_double("measured-sigma", "Measured sigma",
                          "The luma noise level in use, given or measured, times the strength", 0,
                          G_MAXDOUBLE, 0, kReadOnlyProperty),
      [measured_sigma](gpointer instance, const Settings& settings, GValue* value) {
        g_value_set_double(value, settings.is_identity() ? 0 : measured_sigma(instance));
      });
  method.add({"preset", "Preset", "The balance of speed and quality"}, &Method::preset,
             g_enum_register_static("GstCudaBm3dPreset", kPresets));
  table.add({"estimate", "Estimate", "Which passes to run"}, &Settings::estimate,
            g_enum_register_static("GstCudaBm3dEstimate", kEstimates));
  method.add({"transform", "Transform", "The basis in which both passes shrink", kLiveStepProperty},
             &Method::basis, g_enum_register_static("GstCudaBm3dTransform", kTransforms));
  method.add({"block-step", "Block step", "Pixels between reference blocks; 0 takes the preset's",
              kLiveStepProperty},
             &Method::block_step, 0, Method::kMaxBlockStep);
  method.add({"search-radius", "Search radius",
              "Every block within this many pixels is a candidate; 0 takes the preset's",
              kLiveStepProperty},
             &Method::search_radius, 0, G_MAXINT);
  method.add({"group-size", "Group size", "Blocks in a group: 4, 8, 16 or 32; 0 takes the preset's",
              kLiveStepProperty},
             &Method::group_size, 0, Method::kMaxGroupSize);
  table.add({"temporal", "Temporal",
             "Use earlier frames, to remove the noise and to measure it; adds no latency"},
            &Settings::temporal);
  table.add({"view", "View", "What to show"}, &Settings::view,
            g_enum_register_static("GstCudaBm3dView", kViews));
}

}  // namespace cudafilters::bm3d
