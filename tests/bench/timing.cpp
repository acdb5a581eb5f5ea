#include "tests/bench/timing.h"

#include <algorithm>
#include <chrono>
#include <iostream>

#if HAVE_CUDA
#include "kernels/core/cuda/runtime.h"
#endif

namespace cudafilters::test {
namespace {

double median_of(int repeats, const std::function<double()>& measure) {
  std::vector<double> values(repeats);
  std::generate(values.begin(), values.end(), measure);
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

}  // namespace

Picture read_frame(std::span<const std::string> words) {
  if (words.size() < 3) throw Error("the format, width and height are missing");
  Picture picture(gst_video_format_from_string(words[0].c_str()), std::stoi(words[1]),
                  std::stoi(words[2]));
  if (!std::cin.read(reinterpret_cast<char*>(picture.bytes().data()),
                     static_cast<std::streamsize>(picture.bytes().size())))
    throw Error("the frame is cut short");
  return picture;
}

double time_on_cpu(int repeats, const std::function<void()>& call) {
  return median_of(repeats, [&] {
    const auto start = std::chrono::steady_clock::now();
    call();
    return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start)
        .count();
  });
}

GpuFrames::GpuFrames(const Picture& picture) {
  constexpr size_t kBytes = size_t{512} << 20;
  require_cuda_kernels();
  // Small frames reach this count before they fill kBytes, and so may stay in the cache.
  constexpr size_t kMostFrames = 128;
  while (2 * ins_.size() * picture.bytes().size() < kBytes && ins_.size() < kMostFrames) {
    ins_.emplace_back(picture, Backend::Kind::kCuda);
    outs_.emplace_back(picture, Backend::Kind::kCuda);
  }
}

#if HAVE_CUDA
double GpuFrames::time(int repeats, const peers::Call& call) {
  constexpr double kMostCalls = 50;
  constexpr double kLongestRun = 100'000;  // microseconds
  Stream stream = nullptr;
  cudaEvent_t start = nullptr;
  cudaEvent_t end = nullptr;
  cuda::check(cudaStreamCreate(&stream), "create a stream");
  cuda::check(cudaEventCreate(&start), "create an event");
  cuda::check(cudaEventCreate(&end), "create an event");
  const auto next_call = [&] {
    ins_.splice(ins_.end(), ins_, ins_.begin());
    outs_.splice(outs_.end(), outs_, outs_.begin());
    call(ins_.back().image(), outs_.back().image(), stream);
  };
  next_call();  // a warm-up, which loads the kernels

  const auto time_calls = [&](int calls) {
    peers::spin(stream);
    cuda::check(cudaEventRecord(start, stream), "record an event");
    for (int i = 0; i < calls; i++) next_call();
    cuda::check(cudaEventRecord(end, stream), "record an event");
    cuda::check(cudaEventSynchronize(end), "wait");
    float milliseconds = 0;
    cuda::check(cudaEventElapsedTime(&milliseconds, start, end), "read the time");
    return 1000.0 * milliseconds / calls;
  };
  const int calls = static_cast<int>(std::clamp(kLongestRun / time_calls(1), 1.0, kMostCalls));
  const double median = median_of(repeats, [&] { return time_calls(calls); });
  cudaEventDestroy(start);
  cudaEventDestroy(end);
  cudaStreamDestroy(stream);
  return median;
}

double free_gpu_bytes() {
  size_t available = 0;
  size_t total = 0;
  cuda::check(cudaMemGetInfo(&available, &total), "query memory");
  return static_cast<double>(available);
}
#else
// Without CUDA the constructor throws, so these are never called.
double GpuFrames::time(int /*repeats*/, const peers::Call& /*call*/) { return 0; }
double free_gpu_bytes() { return 0; }
#endif

}  // namespace cudafilters::test
