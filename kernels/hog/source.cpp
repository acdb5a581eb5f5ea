#include "kernels/hog/source.h"

#include <cmath>

namespace cudafilters::hog {

Source source_of(const Image& image, Variant variant) {
  const Plane& first = image.planes[0];
  Source source{.data = first.data,
                .strides = {first.stride},
                .step = first.step,
                .size = {first.width, first.height},
                .sample = image.sample};
  // Deep YUV scales to 8 bits by a power of two. Deep grey and RGB are full range, so their highest
  // level becomes 255.
  source.to_eight_bits = image.colour == Colour::kYuv
                             ? std::ldexp(1.0F, 8 - image.sample.bits)
                             : 255 / static_cast<float>(image.sample.highest());
  if (image.colour == Colour::kRgb) {
    source.channels = Source::kMaxChannels;
    for (int i = 0; i < source.channels; i++) {
      // OpenCV's pictures are BGR, and the order decides ties between channels.
      const Plane& plane = image.planes[variant == Variant::kOpenCv ? 2 - i : i];
      source.strides[i] = plane.stride;
      source.offsets[i] = plane.data - first.data;
    }
  }
  return source;
}

}  // namespace cudafilters::hog
