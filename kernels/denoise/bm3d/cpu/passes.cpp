// Owns the CPU back end's memory and shares its stages among threads.
#include <algorithm>

#include "kernels/core/cpu/threads.h"
#include "kernels/denoise/bm3d/cpu/stages.h"
#include "kernels/denoise/bm3d/passes.h"

namespace cudafilters::denoise {
namespace host {

LayerWork::LayerWork(const Layer& layer, const Plan& plan)
    : Layer(layer),
      guide_pairs(x.size + kKeySide + kBlock, y.size + kKeySide),
      near_groups(plan.group_size, plan.is_far ? 0 : plan.most_groups(layer)),
      far_groups(plan.group_size, plan.is_far ? plan.most_groups(layer) : 0),
      work(channels) {
  for (ChannelWork& channel : work) {
    channel.noisy = channel.basic = {x.size, y.size};
    if (plan.is_far) {
      channel.sums = FrameSums<WideSums>(layer);
    } else {
      channel.sums = FrameSums<NarrowSums>(layer);
    }
  }
}

TileScratch::TileScratch(int side)
    : noisy(side * kBlock, side),
      pilot(side * kBlock, side),
      removed(side * kBlock, side),
      sums(side, side),
      weights(side, side) {}

namespace {

bool is_noisy(const ChannelWork& channel) { return channel.sigma > 0; }
bool is_noisy(const LayerWork& layer) {
  return std::any_of(layer.work.begin(), layer.work.end(),
                     [](const ChannelWork& channel) { return is_noisy(channel); });
}

class CpuPasses final : public Passes {
 public:
  CpuPasses(const Plan& plan, const Backend& backend)
      : Passes(plan, backend),
        threads_(backend.threads),
        tile_scratch_(plan.is_far ? 0 : threads_.size(),
                      TileScratch(plan.layers.front().x.extent(kTileCells))),
        fourier_scratch_(plan.is_fourier ? threads_.size() : 0) {
    for (const Layer& layer : plan.layers) layers_.emplace_back(layer, plan);
  }

  void denoise(const Image& in, const Image& out, const Params& params,
               Stream /*stream*/) override {
    for (LayerWork& layer : layers_) {
      for (int i = 0; i < layer.channels; i++) {
        const float sigma = given_sigma(params, layer.first_channel + i);
        layer.work[i].sigma = usable_sigma(static_cast<float>(params.strength) * sigma, in.sample);
        layer.work[i].varying = {};
      }
      if (is_noisy(layer)) for_each_band(layer, [&](int band) { prepare_band(layer, in, band); });
    }
    run_passes(params.estimate);
    for (LayerWork& layer : layers_) {
      for_each_band(layer, [&](int band) { finish_image_band(layer, in, out, params.view, band); });
    }
  }

  void denoise_floats(const FloatChannels& channels, Estimate estimate,
                      Stream /*stream*/) override {
    for (LayerWork& layer : layers_) {
      for (int i = 0; i < layer.channels; i++) {
        layer.work[i].varying = channels[layer.first_channel + i].noise;
        layer.work[i].sigma = layer.work[i].varying.spectrum->sigma;
      }
      if (!is_noisy(layer)) continue;
      for_each_band(layer, [&](int band) { prepare_float_band(layer, plan(), channels, band); });
    }
    run_passes(estimate);
    for (LayerWork& layer : layers_) {
      for_each_band(layer, [&](int band) { finish_float_band(layer, channels, band); });
    }
  }

 private:
  void match(const Piece& piece) override {
    for (LayerWork& layer : layers_) {
      layer.select(piece);
      if (!is_noisy(layer)) continue;
      until_stopped(layer.x.cells * layer.rows, [&](int cell, int /*slot*/) {
        match_cell(layer, plan(), cell % layer.x.cells, layer.first_row + cell / layer.x.cells);
      });
    }
  }

  void filter(size_t pass, const Piece& piece) override {
    for (LayerWork& layer : layers_) {
      layer.select(piece);
      for (ChannelWork& channel : layer.work) {
        if (piece.batch == 0) std::visit([](auto& sums) { sums.weights.clear(); }, channel.sums);
      }
      filter_layer(plan().passes[pass], layer);
    }
  }

  void filter_layer(const Pass& pass, LayerWork& layer) {
    const int side = plan().is_far ? 1 : kTileCells;
    const int columns = ceil_div(layer.x.cells, side);
    const int tiles = columns * ceil_div(layer.rows, side);
    until_stopped(tiles * layer.channels, [&](int item, int slot) {
      const int channel = item % layer.channels;
      const int tile = item / layer.channels;
      const FilterJob job{plan(),
                          pass,
                          layer,
                          layer.work[channel],
                          locks_[channel],
                          tile % columns * side,
                          layer.first_row + tile / columns * side};
      if (!is_noisy(job.channel)) return;
      if (plan().is_fourier) return filter_fourier_cell(job, fourier_scratch_[slot]);
      if (plan().is_far) return filter_far_cell(job);
      filter_tile(job, tile_scratch_[slot]);
    });
  }

  void finish_basic(bool renews_guide) override {
    for (LayerWork& layer : layers_) {
      if (!is_noisy(layer)) continue;
      for_each_band(layer, [&](int band) {
        finish_basic_band(layer, band);
        if (renews_guide && layer.first_channel == 0) renew_guide_band(layer, plan().colour, band);
      });
    }
  }

  bool catch_up() override { return true; }

  // The caller throws afterwards, so that no exception crosses the threading library.
  template <typename Work>
  void until_stopped(int count, const Work& work) {
    threads_.for_each(count, [&](int item, int slot) {
      if (!should_stop()) work(item, slot);
    });
  }

  template <typename Work>
  void for_each_band(const Layer& layer, const Work& work) {
    threads_.for_each(ceil_div(layer.y.size, kBandRows),
                      [&](int band, int /*slot*/) { work(band); });
  }

  cpu::Threads threads_;
  std::vector<LayerWork> layers_;
  std::vector<TileScratch> tile_scratch_;
  std::vector<FourierScratch> fourier_scratch_;
  std::array<std::mutex, kMaxChannels> locks_;
};

}  // namespace
}  // namespace host

std::unique_ptr<Passes> make_cpu_passes(const Plan& plan, const Backend& backend) {
  return std::make_unique<host::CpuPasses>(plan, backend);
}

}  // namespace cudafilters::denoise
