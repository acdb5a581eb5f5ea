// Owns the CPU back end's memory and shares its stages among threads.
#include <algorithm>

#include "kernels/bm3d/backends.h"
#include "kernels/bm3d/cpu/stages.h"
#include "kernels/bm3d/noise.h"
#include "kernels/cpu/threads.h"

namespace cudafilters::bm3d {
namespace host {

LayerWork::LayerWork(const Layer& layer)
    : Layer(layer),
      guide_pairs(std::max(x.size + 1, kWindowPixels), std::max(y.size + 1, kWindowPixels)),
      groups(kCellBlocks, x.cells * y.cells),
      work(channels, {{x.size, y.size},
                      {x.size, y.size},
                      {x.size, y.size},
                      {x.size + kBlock - 1, y.size + kBlock - 1}}) {}

TileScratch::TileScratch(const Axis& axis)
    : side(axis.extent(kTileCells)),
      noisy(side * kBlock, side),
      pilot(side * kBlock, side),
      removed(side * kBlock, side),
      sums(side, side),
      weights(side, side) {}

namespace {

class CpuDenoiser final : public Denoiser {
 public:
  CpuDenoiser(const Plan& plan, int threads)
      : threads_(threads),
        transforms_(plan.transforms),
        layers_(plan.layers.begin(), plan.layers.end()),
        scratch_(threads_.size(), TileScratch(plan.layers.front().x)) {}

  void denoise(const Image& in, const Image& out, const Params& params,
               Stream /*stream*/) override {
    for (LayerWork& layer : layers_) {
      set_noise_levels(layer, in, params);
      if (std::any_of(layer.work.begin(), layer.work.end(), is_noisy)) estimate(layer, in, params);
      for_each_band(layer, [&](int band) { finish_image_band(layer, in, out, params.view, band); });
    }
  }

  [[nodiscard]] float luma_sigma() const override { return layers_.front().work.front().sigma; }

 private:
  static bool is_noisy(const ChannelWork& channel) { return channel.sigma > 0; }

  void set_noise_levels(LayerWork& layer, const Image& in, const Params& params) {
    threads_.for_each(layer.channels, [&](int i, int /*slot*/) {
      const int channel = layer.first_channel + i;
      const float given = given_sigma(params, channel);
      layer.work[i].sigma = usable_sigma(static_cast<float>(params.strength) *
                                         (given < 0 ? measure_sigma(in, channel) : given));
    });
  }

  void estimate(LayerWork& layer, const Image& in, const Params& params) {
    for_each_band(layer, [&](int band) { prepare_band(layer, in, band); });
    threads_.for_each(layer.x.cells * layer.y.cells, [&](int cell, int /*slot*/) {
      match_cell(layer, cell % layer.x.cells, cell / layer.x.cells);
    });
    run_pass(layer, Pass::kThreshold);
    if (params.estimate == Estimate::kBasic) return;
    for_each_band(layer, [&](int band) { finish_basic_band(layer, band); });
    run_pass(layer, Pass::kWiener);
  }

  void run_pass(LayerWork& layer, Pass pass) {
    const int columns = ceil_div(layer.x.cells, kTileCells);
    const int tiles = columns * ceil_div(layer.y.cells, kTileCells);
    for (ChannelWork& channel : layer.work) channel.weights.clear();
    threads_.for_each(tiles * layer.channels, [&](int item, int slot) {
      const int channel = item / tiles;
      const int tile = item % tiles;
      if (!is_noisy(layer.work[channel])) return;
      filter_tile(
          {layer, layer.work[channel], locks_[channel], pass, transforms_[static_cast<int>(pass)],
           tile % columns * kTileCells, tile / columns * kTileCells},
          scratch_[slot]);
    });
  }

  template <typename Work>
  void for_each_band(const Layer& layer, const Work& work) {
    threads_.for_each(ceil_div(layer.y.size, kBandRows),
                      [&](int band, int /*slot*/) { work(band); });
  }

  cpu::Threads threads_;
  std::array<Transform, 2> transforms_;
  std::vector<LayerWork> layers_;
  std::vector<TileScratch> scratch_;
  std::array<std::mutex, kMaxChannels> locks_;
};

}  // namespace
}  // namespace host

std::unique_ptr<Denoiser> make_cpu_denoiser(const Plan& plan, int threads) {
  return std::make_unique<host::CpuDenoiser>(plan, threads);
}

}  // namespace cudafilters::bm3d
