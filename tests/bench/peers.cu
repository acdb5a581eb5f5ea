#include "kernels/cuda/runtime.h"
#include "tests/bench/peers.h"

#if HAVE_NPP
#include <npp.h>
#endif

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
           in[clamped(y + k * dy, 0, height - 1) * width + clamped(x + k * dx, 0, width - 1)];
  }
  out[y * width + x] = static_cast<Out>(sum);
}

size_t bytes_of(const Image& image) { return image.planes[0].stride * image.planes[0].height; }

std::shared_ptr<float> upload(const std::vector<float>& taps) {
  std::shared_ptr<float> memory = cuda::allocate_device<float>(taps.size(), nullptr);
  cuda::check(
      cudaMemcpy(memory.get(), taps.data(), taps.size() * sizeof(float), cudaMemcpyHostToDevice),
      "upload the taps");
  return memory;
}

#if HAVE_NPP
NppStreamContext npp_context() {
  cudaDeviceProp device;
  cuda::check(cudaGetDeviceProperties(&device, 0), "query the GPU");
  NppStreamContext context{};
  context.nMultiProcessorCount = device.multiProcessorCount;
  context.nMaxThreadsPerMultiProcessor = device.maxThreadsPerMultiProcessor;
  context.nMaxThreadsPerBlock = device.maxThreadsPerBlock;
  context.nSharedMemPerBlock = device.sharedMemPerBlock;
  context.nCudaDevAttrComputeCapabilityMajor = device.major;
  context.nCudaDevAttrComputeCapabilityMinor = device.minor;
  return context;
}

// NPP's filters differ only in the arguments between the region and the border.
template <typename Function, typename... Middle>
Call npp_call(const Image& shape, Function grey, Function rgba, Middle... middle) {
  const Function function = shape.colour == Colour::kGrey ? grey : rgba;
  return [=, context = npp_context()](const Image& in, const Image& out, Stream stream) mutable {
    const Plane& from = in.planes[0];
    const NppiSize size{from.width, from.height};
    context.hStream = stream;
    const NppStatus status = function(from.data, from.stride, size, {0, 0}, out.planes[0].data,
                                      from.stride, size, middle..., NPP_BORDER_REPLICATE, context);
    if (status < 0) throw Error("NPP failed with status " + std::to_string(status));
  };
}
#endif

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
  const std::shared_ptr<float> between = cuda::allocate_device<float>(bytes_of(shape), nullptr);
  const int radius = taps.size() / 2;
  return {
      "naive", [=, weights = upload(taps)](const Image& in, const Image& out, Stream stream) {
        const Plane& from = in.planes[0];
        const dim3 grid(ceil_div(from.stride, kThreads), from.height);
        naive_pass<<<grid, kThreads, 0, stream>>>(from.data, between.get(), from.stride,
                                                  from.height, from.step, 0, weights.get(), radius);
        naive_pass<<<grid, kThreads, 0, stream>>>(between.get(), out.planes[0].data, from.stride,
                                                  from.height, 0, 1, weights.get(), radius);
      }};
}

std::vector<Peer> npp_blurs([[maybe_unused]] const Image& shape,
                            [[maybe_unused]] const std::vector<float>& taps) {
  std::vector<Peer> peers;
#if HAVE_NPP
  const int count = taps.size();
  const std::shared_ptr<float> weights = upload(taps);
  const std::shared_ptr<uint8_t> memory = cuda::allocate_device<uint8_t>(bytes_of(shape), nullptr);
  const auto rows = npp_call(shape, nppiFilterRowBorder32f_8u_C1R_Ctx,
                             nppiFilterRowBorder32f_8u_C4R_Ctx, weights.get(), count, count / 2);
  const auto columns =
      npp_call(shape, nppiFilterColumnBorder32f_8u_C1R_Ctx, nppiFilterColumnBorder32f_8u_C4R_Ctx,
               weights.get(), count, count / 2);
  // This one keeps the weights alive for all.
  peers.push_back(
      {"npp", [weights, memory, rows, columns](const Image& in, const Image& out, Stream stream) {
         Image between = in;
         between.planes[0].data = memory.get();
         rows(in, between, stream);
         columns(between, out, stream);
       }});
  peers.push_back(
      {"npp", npp_call(shape, nppiFilterGaussAdvancedBorder_8u_C1R_Ctx,
                       nppiFilterGaussAdvancedBorder_8u_C4R_Ctx, count, weights.get())});
  if (count == 5 || count == 13) {
    peers.push_back(
        {"npp", npp_call(shape, nppiFilterGaussBorder_8u_C1R_Ctx, nppiFilterGaussBorder_8u_C4R_Ctx,
                         count == 5 ? NPP_MASK_SIZE_5_X_5 : NPP_MASK_SIZE_13_X_13)});
  }
#endif
  return peers;
}

}  // namespace cudafilters::test::peers
