// Denoises one raw frame from standard input to standard output, or times doing so.
//
//   bench-bm3d cpu|cuda|reference PRESET TRANSFORM STEP RADIUS GROUP FORMAT WIDTH HEIGHT SIGMA
//              [REPEATS]
//
// With REPEATS it prints the median milliseconds a frame and, for CUDA, working bytes a pixel.
#include "tests/reference/bm3d.h"

#include <algorithm>
#include <iostream>

#include "tests/bench/timing.h"
#include "tests/support/bm3d.h"

namespace cudafilters::test {
namespace {

void time_cpu(const Picture& noisy, const denoise::Method& method, const denoise::Params& params,
              int repeats) {
  const auto denoiser = make_denoiser(noisy.image(), method, {.threads = 1});
  const Picture out = noisy.blank();
  const auto denoise = [&] { denoiser->denoise(noisy.image(), out.image(), params, nullptr); };
  std::cout << time_on_cpu(repeats, denoise) / 1000 << '\n';
}

void time_cuda(const Picture& noisy, const denoise::Method& method, const denoise::Params& params,
               int repeats) {
  GpuFrames frames(noisy);
  const double free_before = free_gpu_bytes();
  const auto denoiser = make_denoiser(noisy.image(), method, {Backend::Kind::kCuda});
  const double time = frames.time(repeats, [&](const Image& in, const Image& out, Stream stream) {
    denoiser->denoise(in, out, params, stream);
  });
  const double bytes = free_before - free_gpu_bytes();
  std::cout << time / 1000 << ' ' << bytes / noisy.info().width / noisy.info().height << '\n';
}

template <typename Enum>
Enum named(const std::string& name, const std::vector<std::string>& names) {
  const auto found = std::find(names.begin(), names.end(), name);
  if (found == names.end()) throw std::invalid_argument("unknown choice " + name);
  return static_cast<Enum>(found - names.begin());
}

void run(const std::vector<std::string>& words) {
  const Backend::Kind kind = words.at(0) == "cuda" ? Backend::Kind::kCuda : Backend::Kind::kCpu;
  const denoise::Method method{
      named<denoise::Preset>(words.at(1), {"fast", "balanced", "best"}),
      named<denoise::Basis>(words.at(2), {"auto", "dct", "haar", "bior", "fft"}),
      std::stoi(words.at(3)), std::stoi(words.at(4)), std::stoi(words.at(5))};
  const Picture noisy = read_frame(std::span(words).subspan(6));
  const denoise::Params params{.sigma = std::stof(words.at(9))};

  if (words.size() > 10) {
    (kind == Backend::Kind::kCuda ? time_cuda : time_cpu)(noisy, method, params,
                                                          std::stoi(words[10]));
    return;
  }
  Picture out = noisy.blank();
  if (words[0] == "reference") {
    reference::denoise(noisy.image(), out.image(), method, params);
  } else {
    out = denoise(noisy, params, method, {kind});
  }
  std::cout.write(reinterpret_cast<const char*>(out.bytes().data()),
                  static_cast<std::streamsize>(out.bytes().size()));
}

}  // namespace
}  // namespace cudafilters::test

int main(int argc, char** argv) try {
  cudafilters::test::run({argv + 1, argv + argc});
} catch (const std::exception& error) {
  std::cerr << "bench-bm3d: " << error.what() << '\n';
  return 1;
}
