// Takes the pyramid levels one at a time: resizes, computes the blocks, and scores the windows.
#include <atomic>

#include "kernels/core/cpu/threads.h"
#include "kernels/hog/backends.h"
#include "kernels/hog/cpu/windows.h"

namespace cudafilters::hog {
namespace cpu {
namespace {

std::vector<float> weights_by_rows(const Model& model) {
  const Size window = model.params.blocks(model.window);
  const Layout layout = descriptor_layout(model.params, window);
  std::vector<float> weights;
  for (int y = 0; y < window.height; y++) {
    for (int value = 0; value < model.params.block_floats(); value++) {
      for (int x = 0; x < window.width; x++)
        weights.push_back(model.weights[layout.offset(x, y, value)]);
    }
  }
  return weights;
}

class CpuScanner final : public Scanner {
 public:
  CpuScanner(const Source& shape, const Model& model, const Pyramid& pyramid, int threads)
      : model_(model),
        pyramid_(pyramid),
        tables_(model.params),
        weights_(weights_by_rows(model)),
        largest_(packed_source(nullptr, pyramid.levels[0].size, shape.channels)),
        threads_(threads),
        workers_(threads_.size(),
                 {{model.params, tables_, largest_},
                  std::vector<uint16_t>(static_cast<size_t>(shape.size.width + 1) * shape.channels),
                  Row(largest_.size.width + kChunk)}),
        frame_(static_cast<size_t>(shape.size.width) * shape.size.height * shape.channels),
        level_(largest_.strides[0] * largest_.size.height),
        hits_(kMaxHits + 1) {
    const Size max_blocks = model.params.blocks(largest_.size);
    blocks_.resize(BlockRows(nullptr, model.params, max_blocks.width).size(max_blocks.height) +
                   kChunk);
  }

  void start(const Source& frame, const Search& search, Stream /*stream*/) override {
    const Source packed = pack(frame);
    found_ = 0;
    for (int i = 0; i < static_cast<int>(pyramid_.levels.size()); i++) {
      const PyramidLevel& level = pyramid_.levels[i];
      const bool is_frame = level.scale == 1 && level.size == frame.size;
      const Source resized = is_frame ? packed : resize(packed, level);
      for_each_phase(model_.params, search, [&](const Phase& phase) {
        if (found_ <= kMaxHits) scan_phase(resized, i, phase);
      });
    }
  }

 private:
  struct Worker {
    BlockScratch scratch;
    std::vector<uint16_t> interpolated;
    Row scores;
  };

  std::span<const Hit> wait_for_hits() override {
    return {hits_.data(), std::min(found_.load(), hits_.size())};
  }

  Source pack(const Source& frame) {
    const Source packed = packed_source(frame_.data(), frame.size, frame.channels);
    threads_.for_each(frame.size.height, [&](int y, int /*slot*/) {
      const Source own = frame;  // a copy, so that the byte stores below cannot alias it
      uint8_t* out = &frame_[y * packed.strides[0]];
      for (int channel = 0; channel < own.channels; channel++) {
        for (int x = 0; x < own.size.width; x++)
          out[x * own.channels + channel] = own.eight_bits_at(x, y, channel);
      }
    });
    return packed;
  }

  Source resize(const Source& packed, const PyramidLevel& level) {
    const Source resized = packed_source(level_.data(), level.size, packed.channels);
    const Tap* taps = &pyramid_.taps[level.first_tap];
    threads_.for_each(level.size.height, [&](int y, int slot) {
      resize_row(packed, taps[level.size.width + y], {taps, taps + level.size.width},
                 workers_[slot].interpolated.data(), &level_[y * resized.strides[0]]);
    });
    return resized;
  }

  void scan_phase(const Source& level, int index, const Phase& phase) {
    const Params& params = model_.params;
    const Size blocks = params.blocks(phase.rest_of(level.size));
    const Size window = params.blocks(model_.window);
    const Size windows{blocks.width - window.width + 1, blocks.height - window.height + 1};
    if (windows.width <= 0 || windows.height <= 0) return;

    const BlockRows rows(blocks_.data(), params, blocks.width);
    const BlockJob job{params, tables_, level, phase.origin, blocks, rows};
    threads_.for_each(job.bands(), [&](int band, int slot) {
      const int top = band * kBandRows;
      compute_blocks(job.band(top, rows.row(top, 0)), workers_[slot].scratch);
    });
    threads_.for_each(windows.height, [&](int y, int slot) {
      float* scores = workers_[slot].scores.data();
      score_row(rows, y, window, weights_.data(), windows.width, scores);
      for (int x = 0; x < windows.width; x++) {
        phase.report_if_hit(index, x, y, scores[x] + model_.bias, [&](const Hit& hit) {
          const size_t place = found_++;
          if (place < hits_.size()) hits_[place] = hit;
        });
      }
    });
  }

  const Model& model_;
  const Pyramid& pyramid_;
  Tables tables_;
  std::vector<float> weights_;
  Source largest_;  // the shape of the first level
  Threads threads_;
  std::vector<Worker> workers_;
  std::vector<uint8_t> frame_, level_;
  Row blocks_;
  std::vector<Hit> hits_;
  std::atomic<size_t> found_ = 0;
};

}  // namespace
}  // namespace cpu

std::unique_ptr<Scanner> make_cpu_scanner(const Source& shape, const Model& model,
                                          const Pyramid& pyramid, int threads) {
  return std::make_unique<cpu::CpuScanner>(shape, model, pyramid, threads);
}

}  // namespace cudafilters::hog
