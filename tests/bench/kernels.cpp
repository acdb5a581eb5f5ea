// Denoises one raw frame from standard input to standard output, or times doing so.
//
//   bench-kernels cpu|cuda|reference fast|balanced FORMAT WIDTH HEIGHT SIGMA [REPEATS]
//
// With REPEATS it prints the median milliseconds a frame and, for CUDA, working bytes a pixel.
#include <algorithm>
#include <chrono>
#include <iostream>
#include <list>

#include "tests/reference/bm3d.h"
#include "tests/support/bm3d.h"

#if HAVE_CUDA
#include "kernels/cuda/runtime.h"
#endif

namespace cudafilters::test {
namespace {

double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

void time_cpu(const Picture& noisy, bm3d::Preset preset, const bm3d::Params& params, int repeats) {
  const auto denoiser = make_denoiser(noisy.image(), preset, {.threads = 1});
  const Picture out = noisy.blank();
  std::vector<double> times(repeats);
  for (double& time : times) {
    const auto start = std::chrono::steady_clock::now();
    denoiser->denoise(noisy.image(), out.image(), params, nullptr);
    time =
        std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
  }
  std::cout << median(times) << '\n';
}

#if HAVE_CUDA
double free_device_bytes() {
  size_t available = 0;
  size_t total = 0;
  cuda::check(cudaMemGetInfo(&available, &total), "query memory");
  return static_cast<double>(available);
}

void time_cuda(const Picture& noisy, bm3d::Preset preset, const bm3d::Params& params, int repeats) {
  // More frames than the L2 cache holds, as in a real stream.
  constexpr int kFrames = 32;
  std::list<Resident> ins;
  std::list<Resident> outs;
  for (int i = 0; i < kFrames; i++) {
    ins.emplace_back(noisy, Backend::Kind::kCuda);
    outs.emplace_back(noisy, Backend::Kind::kCuda);
  }
  Stream stream = nullptr;
  cudaEvent_t start = nullptr;
  cudaEvent_t end = nullptr;
  cuda::check(cudaStreamCreate(&stream), "create a stream");
  cuda::check(cudaEventCreate(&start), "create an event");
  cuda::check(cudaEventCreate(&end), "create an event");
  const double free_before = free_device_bytes();
  const auto denoiser = make_denoiser(noisy.image(), preset, {Backend::Kind::kCuda, 0, stream});

  std::vector<double> times(repeats);
  for (double& time : times) {
    cuda::check(cudaEventRecord(start, stream), "record an event");
    for (auto in = ins.begin(), out = outs.begin(); in != ins.end(); ++in, ++out) {
      denoiser->denoise(in->image(), out->image(), params, stream);
    }
    cuda::check(cudaEventRecord(end, stream), "record an event");
    cuda::check(cudaEventSynchronize(end), "wait");
    float total = 0;
    cuda::check(cudaEventElapsedTime(&total, start, end), "read the time");
    time = total / kFrames;
  }
  std::cout << median(times) << ' '
            << (free_before - free_device_bytes()) / noisy.info().width / noisy.info().height
            << '\n';
}
#else
void time_cuda(const Picture& /*noisy*/, bm3d::Preset /*preset*/, const bm3d::Params& /*params*/,
               int /*repeats*/) {
  require_cuda_kernels();
}
#endif

void run(const std::vector<std::string>& words) {
  const Backend::Kind kind = words.at(0) == "cuda" ? Backend::Kind::kCuda : Backend::Kind::kCpu;
  const bm3d::Preset preset = words.at(1) == "fast" ? bm3d::Preset::kFast : bm3d::Preset::kBalanced;
  Picture noisy(gst_video_format_from_string(words.at(2).c_str()), std::stoi(words.at(3)),
                std::stoi(words.at(4)));
  const bm3d::Params params{.sigma = std::stof(words.at(5))};
  const auto size = static_cast<std::streamsize>(noisy.bytes().size());
  if (!std::cin.read(reinterpret_cast<char*>(noisy.bytes().data()), size))
    throw Error("the frame is cut short");

  if (words.size() > 6) {
    (kind == Backend::Kind::kCuda ? time_cuda : time_cpu)(noisy, preset, params,
                                                          std::stoi(words[6]));
    return;
  }
  Picture out = noisy.blank();
  if (words[0] == "reference") {
    reference::denoise(noisy.image(), out.image(), preset, params);
  } else {
    out = denoise(noisy, params, preset, {kind});
  }
  std::cout.write(reinterpret_cast<const char*>(out.bytes().data()), size);
}

}  // namespace
}  // namespace cudafilters::test

int main(int argc, char** argv) try {
  cudafilters::test::run({argv + 1, argv + argc});
} catch (const std::exception& error) {
  std::cerr << "bench-kernels: " << error.what() << '\n';
  return 1;
}
