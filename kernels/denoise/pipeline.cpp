#include "kernels/denoise/pipeline.h"

#include <string>
#include <utility>

#include "kernels/core/trace.h"
#include "kernels/denoise/bm3d/bm3d.h"
#include "kernels/denoise/convert/convert.h"

namespace cudafilters::denoise {
namespace {

bool measures_noise(const Params& params) { return params.sigma < 0; }

// White noise of a given sigma, in a frame on its own, needs only BM3D.
bool takes_direct_path(const Params& params) { return !measures_noise(params) && !params.temporal; }

// A frame that stays as it is need not be measured or remembered, so the direct path copies it.
Params simplified(const Params& params) {
  if (takes_direct_path(params) || !params.is_identity()) return params;
  return {.sigma = 0, .chroma_sigma = 0};
}

std::shared_ptr<SharedScratch> scratch_for(const bm3d::Plan& plan, const Backend& backend) {
  // A slow frame would keep the others waiting for their turn, even when they are asked to stop.
  if (backend.context == nullptr || plan.is_slow) return nullptr;
  std::string kind_of_work = std::to_string(plan.group_size);
  for (const bm3d::Layer& layer : plan.layers) {
    for (const int number :
         {layer.channels, layer.x.size, layer.y.size, layer.x.step, layer.x.area})
      kind_of_work += ' ' + std::to_string(number);
  }
  return SharedScratch::join(backend, kind_of_work);
}

}  // namespace

Pipeline::Pipeline(const Image& shape, const Method& method, const Backend& backend)
    : Pipeline(shape, bm3d::make_plan(shape, method), backend) {}

Pipeline::Pipeline(const Image& shape, const bm3d::Plan& plan, const Backend& backend)
    : executor_(backend),
      workspace_(backend.kind, scratch_for(plan, backend)),
      bm3d_(bm3d::make_engine(plan, executor_, workspace_)),
      layout_(shape, plan.min_side(), backend.kind) {}

void Pipeline::denoise(const Image& in, const Image& out, const Params& wanted, Stream stream) {
  const Params params = simplified(wanted);
  executor_.set_stream(stream);
  given_sigma_.reset();
  if (!measures_noise(params))
    given_sigma_ = usable_sigma(static_cast<float>(params.sigma * params.strength), in.sample);

  const bool has_new_stages = !takes_direct_path(params) && add_stages_for(in, params);
  // A slow frame waits between its kernels, so that it can be stopped. A graph cannot do that.
  const bool uses_graphs = !bm3d_->plan().is_slow;
  // The graphs are for every frame but the first of a history, which has fewer stages.
  const auto run_usual_frame = [&] { run_stages(in, out, params, params.temporal); };
  if (has_new_stages && uses_graphs) {
    executor_.prepare_graphs(run_usual_frame);
    // No kernel has run, but the estimator now believes that it has seen a frame.
    if (noise_estimator_) noise_estimator_->reset();
  }

  const TraceRange range("denoise");
  const SharedScratch::Turn turn = workspace_.take_turn(stream);
  const bool starts_history = params.temporal && !has_previous_frame_;
  if (takes_direct_path(params)) {
    bm3d_->denoise(in, params, out);
  } else if (uses_graphs && !starts_history) {
    executor_.run_as_graph(run_usual_frame);
  } else {
    run_stages(in, out, params, params.temporal && !starts_history);
  }
  has_previous_frame_ = params.temporal;
}

// Motion and noise are estimated from the image itself, before it is converted. The noise estimate
// needs the motion, and converting clipped samples needs a sigma. The first stages are too small to
// fill a GPU, so they run two at a time.
void Pipeline::run_stages(const Image& in, const Image& out, const Params& params, bool continues) {
  // A measured sigma seldom jumps, so the previous frame's will do for clipped samples.
  const bool converts_first = continues && measures_noise(params);
  const float* sigmas = nullptr;
  const auto convert = [&] {
    sigmas = profiler_->sigmas();
    convert::read(executor_, layout_, in, sigmas, input_);
  };

  // Estimate motion, find where to measure the noise, and convert. `estimate_` is still the
  // previous frame's.
  MotionField motion;
  executor_.in_parallel(
      [&] {
        if (continues) motion = motion_estimator_->estimate(in, estimate_[0]);
      },
      [&] {
        if (measures_noise(params)) noise_estimator_->select_patches(in);
        if (converts_first) convert();
      });

  // Estimate noise.
  noise::Measurement measurement;
  FrameNoise noise{};
  const auto estimate_noise = [&] {
    std::span<const bm3d::Pass> coarse_passes;
    if (measures_noise(params)) {
      measurement = noise_estimator_->estimate(in, previous_input_, motion);
      coarse_passes = coarse_scale_->passes();
    } else if (noise_estimator_) {
      noise_estimator_->reset();
    }
    noise = profiler_->profile(measurement, params, bm3d_->plan().passes, coarse_passes);
  };

  // Predict the frame from the earlier ones.
  Prediction prediction;
  const auto predict = [&] {
    if (params.temporal) prediction = temporal_filter_->predict(input_, previous_input_, motion);
  };
  if (converts_first) {
    executor_.in_parallel(estimate_noise, predict);
  } else {
    estimate_noise();
    convert();
    predict();
  }

  // Choose the noise level of each region.
  const LevelMap levels = profiler_->map_levels(noise, measurement, prediction);

  // Merge with the earlier frames.
  temporal::RunningMean merged{.mean = input_, .variances = {}};
  if (params.temporal) merged = temporal_filter_->merge(input_, noise, levels);

  // BM3D.
  const SigmaMaps& sigma_maps = profiler_->map_sigma(levels, prediction, merged.variances);
  bm3d_->denoise(
      merged.mean,
      bm3d::varying_noise(noise, &NoiseProfile::fine, sigma_maps.fine, sigma_maps.settling),
      params.estimate, estimate_);

  // BM3D at the coarse scale, the blend with the input and the previous output, and writing.
  const convert::Output output{in, sigmas, params.view, out};
  if (measures_noise(params)) {
    const bm3d::Denoised& coarse = coarse_scale_->denoise(estimate_, noise, sigma_maps.coarse);
    blender_->blend(input_, estimate_, coarse, {noise, levels, prediction, merged.variances},
                    output);
  } else {
    convert::write(executor_, layout_, input_, estimate_, output);
  }
  // GCC 12 wrongly warns of an overflow in std::swap of these.
  if (params.temporal) input_ = std::exchange(previous_input_, input_);
}

bool Pipeline::add_stages_for(const Image& shape, const Params& params) {
  const bool needs_measuring = measures_noise(params) && !noise_estimator_;
  const bool needs_history = params.temporal && !temporal_filter_;
  if (!profiler_) {
    workspace_.allocate(executor_.stream(), [&](Workspace::Arenas& arenas) {
      fitted_ = arenas.constants.copy_of(std::span(&kFitted, 1));
      input_ = layout_.planes(arenas.history);
      // Only luma's estimate is kept, for the next frame's motion.
      for (int i = 0; i < layout_.channels; i++)
        estimate_[i] = layout_.plane(i == 0 ? arenas.history : arenas.scratch, i);
    });
    profiler_.emplace(layout_, fitted_, executor_, workspace_);
  }
  if (needs_measuring) {
    noise_estimator_.emplace(layout_, fitted_, executor_, workspace_);
    coarse_scale_.emplace(shape, layout_, executor_, workspace_);
    blender_.emplace(layout_, fitted_, executor_, workspace_);
  }
  if (needs_history) {
    motion_estimator_.emplace(layout_, executor_, workspace_);
    temporal_filter_.emplace(layout_, executor_, workspace_);
    workspace_.allocate(executor_.stream(), [&](Workspace::Arenas& arenas) {
      previous_input_ = layout_.planes(arenas.history);
    });
  }
  return needs_measuring || needs_history;
}

float Pipeline::luma_sigma() const {
  return given_sigma_ || !profiler_ ? given_sigma_.value_or(0) : profiler_->luma_sigma();
}

std::unique_ptr<Denoiser> make_denoiser(const Image& shape, const Method& method,
                                        const Backend& backend) {
  return std::make_unique<Pipeline>(shape, method, backend);
}

}  // namespace cudafilters::denoise
