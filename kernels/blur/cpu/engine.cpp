#include "kernels/blur/engine.h"

#include <cstring>

#include "kernels/blur/cpu/passes.h"

namespace cudafilters::blur {
namespace host {
namespace {

class CpuEngine final : public Engine {
 public:
  explicit CpuEngine(int threads) : threads_(threads) {}

  void filter(const Job& job, Stream /*stream*/) override {
    if (job.filter.is_integer()) return integer_.run(job, threads_);
    real_.run(job, threads_);
  }

  [[nodiscard]] double cost_of_a_call() const override { return 2e3; }

  void copy(const Surface& in, const Surface& out, std::span<const Rect> rects,
            Stream /*stream*/) override {
    for_each_run(out, rects, [&](int y, ptrdiff_t first, ptrdiff_t count) {
      const uint8_t* from = in.row(y) + first * in.step;
      uint8_t* to = out.row(y) + first * out.step;
      if (in.is_dense() && out.is_dense()) {
        std::memcpy(to, from, count * out.step);
      } else if (out.is_dense()) {
        for (ptrdiff_t i = 0; i < count; i++) to[i] = from[i * kGappedStep];
      } else if (in.is_dense()) {
        for (ptrdiff_t i = 0; i < count; i++) to[i * kGappedStep] = from[i];
      } else {
        for (ptrdiff_t i = 0; i < count; i++) to[i * kGappedStep] = from[i * kGappedStep];
      }
    });
  }

  void fill(const Surface& out, Pixel pixel, std::span<const Rect> rects, Stream stream) override {
    const size_t bytes = out.sample.bytes();
    solid_row_.resize(out.row_samples() * bytes);
    for (int i = 0; i < out.row_samples(); i++)
      std::memcpy(&solid_row_[i * bytes], &pixel[i % out.channels], bytes);
    Surface solid = out;
    solid.data = solid_row_.data();
    solid.stride = 0;
    solid.step = out.sample.bytes();
    copy(solid, out, rects, stream);
  }

  std::shared_ptr<uint8_t> allocate(size_t bytes, Stream /*stream*/) override {
    const auto memory = std::make_shared<std::vector<uint8_t>>(bytes);
    return {memory, memory->data()};
  }

 private:
  // Calls work(y, first sample, count) for each row of each rectangle.
  template <typename Work>
  void for_each_run(const Surface& surface, std::span<const Rect> rects, const Work& work) {
    constexpr int kCopyBandRows = 256;
    for (const Rect& rect : rects) {
      for_each_row(threads_, rect.top, rect.bottom, kCopyBandRows, [&](int y, int /*slot*/) {
        work(y, rect.left * surface.channels, rect.width() * surface.channels);
      });
    }
  }

  cpu::Threads threads_;
  IntegerPass integer_;
  RealPass real_;
  std::vector<uint8_t> solid_row_;
};

}  // namespace
}  // namespace host

std::unique_ptr<Engine> make_cpu_engine(int threads) {
  return std::make_unique<host::CpuEngine>(threads);
}

}  // namespace cudafilters::blur
