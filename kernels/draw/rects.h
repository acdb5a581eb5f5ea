// Copies and fills of rectangles on one surface.
#pragma once

#include <span>

#include "kernels/core/executor.h"
#include "kernels/draw/surface.h"

namespace cudafilters::draw {

// The rectangles are not empty, lie within the surfaces, and may overlap. A copy is between
// surfaces of one format. CUDA work is only queued.
void copy_rects(Executor& executor, const Surface& in, const Surface& out,
                std::span<const Rect> rects);
void fill_rects(Executor& executor, const Surface& out, Pixel pixel, std::span<const Rect> rects);

namespace cpu {

using namespace cudafilters::cpu;

void copy_rects(Threads& threads, const Surface& in, const Surface& out,
                std::span<const Rect> rects);
void fill_rects(Threads& threads, const Surface& out, Pixel pixel, std::span<const Rect> rects);

}  // namespace cpu

namespace cuda {

using namespace cudafilters::cuda;

void copy_rects(const Queue& queue, const Surface& in, const Surface& out,
                std::span<const Rect> rects);
void fill_rects(const Queue& queue, const Surface& out, Pixel pixel, std::span<const Rect> rects);

}  // namespace cuda
}  // namespace cudafilters::draw
