// What a back end does for the blur. blur.cpp composes every mask and format from these.
#pragma once

#include <span>

#include "kernels/blur/job.h"

namespace cudafilters::blur {

// An engine serves one surface of one stream, so that what it derives from a filter stands from
// frame to frame. Rectangles are not empty, lie within the surfaces, and may overlap.
class Engine {
 public:
  virtual ~Engine() = default;

  // A pixel gets the same value whatever the window.
  virtual void filter(const Job& job, Stream stream) = 0;
  // Roughly, as the pixels that it could filter in that time.
  [[nodiscard]] virtual double cost_of_a_call() const = 0;

  virtual void copy(const Surface& in, const Surface& out, std::span<const Rect> rects,
                    Stream stream) = 0;
  virtual void fill(const Surface& out, Pixel pixel, std::span<const Rect> rects,
                    Stream stream) = 0;

  [[nodiscard]] virtual std::shared_ptr<uint8_t> allocate(size_t bytes, Stream stream) = 0;
};

std::unique_ptr<Engine> make_cpu_engine(int threads);
std::unique_ptr<Engine> make_cuda_engine();

}  // namespace cudafilters::blur
