#include <npp.h>

#include <utility>

#include "kernels/core/cuda/runtime.h"
#include "tests/bench/peers.h"

namespace cudafilters::test::peers {
namespace {

void check_npp(NppStatus status) {
  if (status < 0) throw Error("NPP failed with status " + std::to_string(status));
}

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
    check_npp(status);
  };
}

}  // namespace

std::vector<Peer> npp_blurs(const Image& shape, const std::vector<float>& taps) {
  std::vector<Peer> peers;
  const int count = static_cast<int>(taps.size());
  const std::shared_ptr<float> weights = on_gpu(taps);
  const std::shared_ptr<uint8_t> memory =
      on_gpu(std::vector<uint8_t>(shape.planes[0].stride * shape.planes[0].height));
  const auto rows = npp_call(shape, nppiFilterRowBorder32f_8u_C1R_Ctx,
                             nppiFilterRowBorder32f_8u_C4R_Ctx, weights.get(), count, count / 2);
  const auto columns =
      npp_call(shape, nppiFilterColumnBorder32f_8u_C1R_Ctx, nppiFilterColumnBorder32f_8u_C4R_Ctx,
               weights.get(), count, count / 2);
  // The first peer owns the weights, which the others only point to.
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
  return peers;
}

Call npp_hog(const Image& shape) {
  constexpr NppiSize kWindow{128, 128};
  constexpr int kWindowStep = 120;  // windows overlap by a cell, so that no block is left out
  const NppiHOGConfig config{8, 16, 9, kWindow};
  const NppiSize size{shape.planes[0].width, shape.planes[0].height};
  const int across = ceil_div(size.width, kWindowStep);
  const int count = across * ceil_div(size.height, kWindowStep);
  std::vector<NppiPoint> corners(count);
  for (int i = 0; i < count; i++) {
    corners[i] = {min(i % across * kWindowStep, size.width - kWindow.width),
                  min(i / across * kWindowStep, size.height - kWindow.height)};
  }
  int scratch_bytes = 0;
  int descriptor_bytes = 0;
  check_npp(nppiHistogramOfGradientsBorderGetBufferSize(config, corners.data(), count, size,
                                                        &scratch_bytes));
  check_npp(nppiHistogramOfGradientsBorderGetDescriptorsSize(config, count, &descriptor_bytes));
  const auto allocate = [](size_t bytes) { return on_gpu(std::vector<uint8_t>(bytes)); };
  // NPP's HOG needs a pitch of four times the width.
  const int pitch = 4 * size.width;
  const auto frame = allocate(size_t{1} * pitch * size.height);
  return [=, scratch = allocate(scratch_bytes), out = allocate(descriptor_bytes),
          context = npp_context(),
          is_filled = false](const Image& in, const Image&, Stream stream) mutable {
    if (!std::exchange(is_filled, true)) {
      cuda::check(cudaMemcpy2D(frame.get(), pitch, in.planes[0].data, in.planes[0].stride,
                               size.width, size.height, cudaMemcpyDeviceToDevice),
                  "copy the frame");
    }
    context.hStream = stream;
    check_npp(nppiHistogramOfGradientsBorder_8u32f_C1R_Ctx(
        frame.get(), pitch, size, {0, 0}, corners.data(), count,
        reinterpret_cast<float*>(out.get()), size, config, scratch.get(), NPP_BORDER_REPLICATE,
        context));
  };
}

}  // namespace cudafilters::test::peers
