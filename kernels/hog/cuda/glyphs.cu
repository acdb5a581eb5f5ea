// Draws a descriptor's glyphs, with one thread for each pixel.
#include "kernels/core/cuda/launch.cuh"
#include "kernels/hog/cuda/stages.h"

namespace cudafilters::hog::cuda {
namespace {

constexpr Size kTile{32, 8};

__global__ void draw(const __grid_constant__ GlyphJob job) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  await_previous_kernel();
  if (x < job.size().width && y < job.size().height) job.draw(x, y);
}

}  // namespace

void draw_glyphs(const Queue& queue, const GlyphJob& job) {
  const dim3 grid(ceil_div(job.size().width, kTile.width),
                  ceil_div(job.size().height, kTile.height));
  launch(queue, draw, grid, dim3(kTile.width, kTile.height), 0, job);
}

}  // namespace cudafilters::hog::cuda
