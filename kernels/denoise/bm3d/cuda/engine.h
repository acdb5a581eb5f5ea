// What the CUDA engines share: preparing and normalising, and the planes between the steps.
#pragma once

#include <utility>

#include "kernels/denoise/bm3d/cuda/stages.h"
#include "kernels/denoise/bm3d/engine.h"

namespace cudafilters::denoise::bm3d::cuda {

// Without `fixed_point`, samples are halves, which are exact enough for 8 bits only.
inline Geometry geometry_of(const Plan& plan, bool fixed_point) {
  // These are the most steps in a level that leave room for a channel's range and its overshoot.
  constexpr float kYuvScale = 128;
  constexpr float kRgbScale = 64;
  static_assert(kYuvScale * (kMidLevel + tuning::kMaxOvershoot) < kFixedZero);
  static_assert(kRgbScale * (kMidLevel + tuning::kMaxOvershoot) / kInvSqrt3 < kFixedZero);
  Geometry geometry{0, plan.group_size, plan.colour, 0, {}};
  if (fixed_point) geometry.fixed_scale = plan.colour == Colour::kRgb ? kRgbScale : kYuvScale;
  for (const Layer& layer : plan.layers)
    geometry.layers[geometry.layer_count++] = PitchedLayer(layer);
  return geometry;
}

template <typename Precision>
class CudaEngine : public Engine {
 protected:
  CudaEngine(const Plan& plan, bool fixed_point, Executor& executor, Workspace& workspace)
      : Engine(plan, executor), geometry_(geometry_of(plan, fixed_point)) {
    workspace.allocate(executor.stream(), [&](Workspace::Arenas& arenas) {
      for (int i = 0; i < geometry_.layer_count; i++) allocate_layer(arenas, i);
      for (size_t i = 0; i < plan.passes.size(); i++)
        passes_[i] = constants_of(arenas.constants, static_cast<int>(i));
    });
  }

  // The host runs far ahead of the GPU. It can only abandon a frame if it waits after each step,
  // and that is only worth its cost for a slow one.
  void throw_if_stopped() final {
    if (!plan().is_slow) return;
    check(cudaStreamSynchronize(executor().stream()), "denoise");
    if (executor().should_stop()) throw Stopped();
  }

  [[nodiscard]] const Queue& queue() const { return executor().queue(); }
  [[nodiscard]] const Geometry& geometry() const { return geometry_; }
  [[nodiscard]] Geometry geometry_in(int pass, Batch batch) const {
    Geometry selected = geometry_;
    for (int i = 0; i < selected.layer_count; i++) {
      selected.layers[i] = PitchedLayer(plan().passes[pass].layers[i]);
      selected.layers[i].select(batch);
    }
    return selected;
  }
  [[nodiscard]] const Guides& guides() const { return guides_; }
  [[nodiscard]] const Accumulators<Precision>& accumulators() const { return accumulators_; }
  [[nodiscard]] FilterInput filter_input(int pass) const {
    return {passes_[pass], noise(), noisy_, pilot_};
  }

 private:
  void allocate_layer(Workspace::Arenas& arenas, int index) {
    const PitchedLayer& layer = geometry_.layers[index];
    const size_t pixels = static_cast<size_t>(layer.pitch) * layer.y.size;
    guides_[index] = arenas.scratch.array<int8_t>(pixels);
    for (int channel = layer.first_channel; channel < layer.end_channel(); channel++) {
      noisy_[channel] = arenas.scratch.array<Sample>(pixels);
      pilot_[channel] = arenas.scratch.array<Sample>(pixels);
      accumulators_[channel] = {arenas.scratch.array<typename Precision::Numerator>(pixels),
                                arenas.scratch.array<typename Precision::CornerWeight>(pixels),
                                arenas.scratch.array<typename Precision::CornerWeight>(pixels)};
    }
  }

  PassConstants constants_of(Workspace::Arena& arena, int index) const {
    const Pass& pass = plan().passes[index];
    const WarpMatrices matrices = make_warp_matrices(pass.transform);
    PassConstants constants{
        index, pass.shrinker, arena.copy_of<WarpMatrices>({&matrices, 1}), nullptr, {}};
    if (pass.shrinker == Shrinker::kLearned) {
      constants.curves = arena.copy_of<LearnedCurves>({pass.curves, 1});
      constants.half_weights = in_halves(pass.curves->weights);
    }
    return constants;
  }

  [[nodiscard]] Prepared prepared() const {
    Prepared outputs{noisy_, guides_, {}, {}};
    for (int i = 0; i < kMaxChannels; i++) {
      outputs.numerators[i] = {accumulators_[i].numerator, sizeof(typename Precision::Numerator)};
      outputs.weights[i] = {accumulators_[i].weights, sizeof(typename Precision::CornerWeight)};
    }
    return outputs;
  }

  void prepare(const Image& in) final {
    cuda::prepare(queue(), geometry_, in, noise(), prepared());
  }
  void prepare(const Planes& in) final {
    cuda::prepare(queue(), geometry_, in, plan().chroma_shift, prepared());
  }

  void normalise_to_pilot(bool renews_guide) final {
    end_pass().to_pilot(noisy_, pilot_, renews_guide ? guides_[0] : nullptr);
  }
  void normalise(const Image& in, View view, const Image& out) final {
    end_pass().to_image(in, view, out);
  }
  void normalise(const Planes& in, const Planes& out) final { end_pass().to_planes(in, out); }

  // Hands over this pass's accumulators, and swaps in the weights that the normaliser will clear.
  Normaliser<Precision> end_pass() {
    const Normaliser<Precision> normaliser{queue(), geometry_, noise(), accumulators_};
    for (Accumulator<Precision>& own : accumulators_) std::swap(own.weights, own.next_weights);
    return normaliser;
  }

  Geometry geometry_;
  std::array<PassConstants, kMaxPasses> passes_{};
  Guides guides_{};
  Samples noisy_{}, pilot_{};
  Accumulators<Precision> accumulators_{};
};

}  // namespace cudafilters::denoise::bm3d::cuda
