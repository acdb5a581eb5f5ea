// What each back end provides.
#pragma once

#include <numeric>

#include "kernels/hog/pyramid.h"

namespace cudafilters::hog {

// A window whose score reached the threshold. Its corner is in the pixels of its pyramid level.
struct Hit {
  int level;
  uint16_t x, y;
  float score;
};

// The windows whose corners are whole block strides from `origin`. They share all their blocks.
struct Phase {
  Size origin;
  Size block_stride;
  int window_stride;
  double threshold;

  // The size of the part of a pyramid level that lies right of and below the origin.
  [[nodiscard]] HOST_DEVICE Size rest_of(Size level) const {
    return {level.width - origin.width, level.height - origin.height};
  }

  // Calls report(hit) if the window at this block lies on the window stride's grid and its score
  // reaches the threshold.
  template <typename Report>
  HOST_DEVICE void report_if_hit(int level, int column, int row, float score,
                                 const Report& report) const {
    const int x = origin.width + column * block_stride.width;
    const int y = origin.height + row * block_stride.height;
    if (score >= threshold && x % window_stride == 0 && y % window_stride == 0)
      report(Hit{level, static_cast<uint16_t>(x), static_cast<uint16_t>(y), score});
  }
};

// Calls work(phase) for each phase. There is only one if the window stride is a multiple of the
// block stride.
template <typename Work>
void for_each_phase(const Params& params, const Search& search, const Work& work) {
  const auto [across, down] = params.stride;
  for (int y = 0; y < down; y += std::gcd(down, search.window_stride)) {
    for (int x = 0; x < across; x += std::gcd(across, search.window_stride))
      work(Phase{{x, y}, params.stride, search.window_stride, search.hit_threshold});
  }
}

// Scores every window of one pyramid. The pyramid and the model must outlive the scanner.
class Scanner {
 public:
  virtual ~Scanner() = default;

  // With CUDA this only queues the work.
  virtual void start(const Source& frame, const Search& search, Stream stream) = 0;
  // Waits for it, and returns the hits in any order. More than kMaxHits throw an Error.
  std::span<const Hit> finish();

 private:
  // It stops at kMaxHits + 1, which shows an overflow.
  virtual std::span<const Hit> wait_for_hits() = 0;
};

// Null if the pyramid has no level.
std::unique_ptr<Scanner> make_scanner(const Source& shape, const Model& model,
                                      const Pyramid& pyramid, const Backend& backend);

std::unique_ptr<Describer> make_cpu_describer(const Source& shape, const Params& params,
                                              int threads);
std::unique_ptr<Describer> make_cuda_describer(const Source& shape, const Params& params,
                                               Stream stream);
std::unique_ptr<Scanner> make_cpu_scanner(const Source& shape, const Model& model,
                                          const Pyramid& pyramid, int threads);
std::unique_ptr<Scanner> make_cuda_scanner(const Source& shape, const Model& model,
                                           const Pyramid& pyramid, Stream stream);

}  // namespace cudafilters::hog
