#include "kernels/core/cuda/runtime.h"
#include "tests/bench/peers.h"

namespace cudafilters::test::peers {
namespace {

constexpr int kThreads = 256;

__global__ void spin_kernel() {
  constexpr long long kCycles = 8'000'000;
  const long long start = clock64();
  while (clock64() - start < kCycles) {
  }
}

__global__ void copy_kernel(const uint4* in, uint4* out, int count) {
  const int i = blockIdx.x * kThreads + threadIdx.x;
  if (i < count) out[i] = in[i];
}

// A tap lies `dx` samples across and `dy` rows down from the one before.
template <typename In, typename Out>
__global__ void naive_pass(const In* in, Out* out, int width, int height, int dx, int dy,
                           const float* taps, int radius) {
  const int x = blockIdx.x * kThreads + threadIdx.x;
  const int y = blockIdx.y;
  if (x >= width) return;
  float sum = sizeof(Out) == 1 ? 0.5F : 0;
  for (int k = -radius; k <= radius; k++) {
    sum += taps[k + radius] *
           in[clamp(y + k * dy, 0, height - 1) * width + clamp(x + k * dx, 0, width - 1)];
  }
  out[y * width + x] = static_cast<Out>(sum);
}

size_t bytes_of(const Image& image) { return image.planes[0].stride * image.planes[0].height; }

}  // namespace

void spin(Stream stream) { spin_kernel<<<1, 1, 0, stream>>>(); }

Peer plain_copy() {
  return {"copy", [](const Image& in, const Image& out, Stream stream) {
            const int count = bytes_of(in) / sizeof(uint4);
            copy_kernel<<<ceil_div(count, kThreads), kThreads, 0, stream>>>(
                reinterpret_cast<const uint4*>(in.planes[0].data),
                reinterpret_cast<uint4*>(out.planes[0].data), count);
          }};
}

Peer naive_blur(const Image& shape, const std::vector<float>& taps) {
  const std::shared_ptr<float> between = on_gpu(std::vector<float>(bytes_of(shape)));
  const int radius = taps.size() / 2;
  return {
      "naive", [=, weights = on_gpu(taps)](const Image& in, const Image& out, Stream stream) {
        const Plane& from = in.planes[0];
        const dim3 grid(ceil_div(from.stride, kThreads), from.height);
        naive_pass<<<grid, kThreads, 0, stream>>>(from.data, between.get(), from.stride,
                                                  from.height, from.step, 0, weights.get(), radius);
        naive_pass<<<grid, kThreads, 0, stream>>>(between.get(), out.planes[0].data, from.stride,
                                                  from.height, 0, 1, weights.get(), radius);
      }};
}

}  // namespace cudafilters::test::peers
