#include "kernels/core/cpu/threads.h"
#include "kernels/hog/backends.h"
#include "kernels/hog/cpu/blocks.h"
#include "kernels/hog/glyphs.h"

namespace cudafilters::hog {
namespace cpu {
namespace {

class CpuDescriber final : public Describer {
 public:
  CpuDescriber(const Source& shape, const Params& params, int threads)
      : params_(params),
        tables_(params),
        blocks_(params.blocks(shape.size)),
        threads_(threads),
        workers_(threads_.size(), {{params, tables_, shape},
                                   Row(band_rows().size(std::min(kBandRows, blocks_.height)))}) {}

  void describe(const Image& in, float* descriptor, Stream /*stream*/) override {
    const Source source = source_of(in, params_.variant);
    const BlockJob frame{params_, tables_, source, {}, blocks_, band_rows()};
    threads_.for_each(frame.bands(), [&](int band, int slot) {
      const int top = band * kBandRows;
      const BlockJob job = frame.band(top, workers_[slot].band.data());
      compute_blocks(job, workers_[slot].scratch);
      gather(job, top, descriptor);
    });
  }

  void draw_glyphs(const float* descriptor, const Image& picture, int white,
                   Stream /*stream*/) override {
    if (blocks_.width == 0 || blocks_.height == 0) return;
    const GlyphJob job{params_, &tables_, descriptor, picture, white};
    threads_.for_each(job.size().height, [&](int y, int /*slot*/) {
      for (int x = 0; x < job.size().width; x++) job.draw(x, y);
    });
  }

 private:
  struct Worker {
    BlockScratch scratch;
    Row band;
  };

  [[nodiscard]] BlockRows band_rows() const { return {nullptr, params_, blocks_.width}; }

  void gather(const BlockJob& job, int top, float* descriptor) const {
    const Layout layout = descriptor_layout(params_, blocks_);
    for (int y = 0; y < job.blocks.height; y++) {
      for (int x = 0; x < job.blocks.width; x++) {
        float* block = descriptor + layout.offset(x, top + y);
        for (int value = 0; value < job.out.floats; value++)
          block[value] = job.out.row(y, value)[x];
      }
    }
  }

  Params params_;
  Tables tables_;
  Size blocks_;
  Threads threads_;
  std::vector<Worker> workers_;
};

}  // namespace
}  // namespace cpu

std::unique_ptr<Describer> make_cpu_describer(const Source& shape, const Params& params,
                                              int threads) {
  return std::make_unique<cpu::CpuDescriber>(shape, params, threads);
}

}  // namespace cudafilters::hog
