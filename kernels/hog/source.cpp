#include "kernels/hog/source.h"

#include <cmath>
#include <utility>

namespace cudafilters::hog {

Source source_of(const Image& image, Variant variant) {
  const Plane& first = image.planes[0];
  Source source{.data = first.data,
                .stride = first.stride,
                .step = first.step,
                .size = {first.width, first.height},
                .sample = image.sample};
  // Deep YUV scales to 8 bits by a power of two. Deep grey is full range, so its highest level
  // becomes 255.
  source.to_eight_bits = image.colour == Colour::kYuv
                             ? std::ldexp(1.0F, 8 - image.sample.bits)
                             : 255 / static_cast<float>(image.sample.highest());
  if (image.colour == Colour::kRgb) {
    source.channels = Source::kMaxChannels;
    for (int i = 0; i < source.channels; i++)
      source.offsets[i] = static_cast<int>(image.planes[i].data - first.data);
    // OpenCV's pictures are BGR, and the order decides ties between channels.
    if (variant == Variant::kOpenCv) std::swap(source.offsets[0], source.offsets[2]);
  }
  return source;
}

}  // namespace cudafilters::hog
