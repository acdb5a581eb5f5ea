// Frames in host memory, for tests to fill and compare.
#pragma once

#include <gst/video/video.h>

#include <functional>
#include <string>
#include <vector>

#include "kernels/core/image.h"

namespace cudafilters::test {

class Picture {
 public:
  // `padding` adds that many bytes to each row, and that many rows to each plane. A padded stride
  // is then rounded up to `alignment`. Every byte starts as pseudo-random garbage.
  Picture(GstVideoFormat format, int width, int height, int padding = 0, int alignment = 1);

  // Smooth shading, edges and stripes, with every component different.
  static Picture scene(GstVideoFormat format, int width, int height);
  static Picture flat(GstVideoFormat format, int width, int height, int level);

  [[nodiscard]] const GstVideoInfo& info() const { return info_; }
  [[nodiscard]] const std::vector<uint8_t>& bytes() const { return bytes_; }
  std::vector<uint8_t>& bytes() { return bytes_; }
  // Views of the picture's planes, in its own bytes or in a copy of them.
  [[nodiscard]] Image image() const { return image_at(const_cast<uint8_t*>(bytes_.data())); }
  [[nodiscard]] Image image_at(uint8_t* bytes) const;
  [[nodiscard]] std::string describe() const;
  [[nodiscard]] double at(int component, int x, int y) const;

  // Here and in the rest of this class, levels run from 0 to 255 whatever the format's depth.
  void fill(const std::function<double(int component, int x, int y)>& level);
  // White noise on every component, alpha too.
  [[nodiscard]] Picture with_noise(double sigma, unsigned seed = 1) const;
  [[nodiscard]] Picture with_padding(int padding, int alignment = 1) const;
  // A picture of garbage with the same layout.
  [[nodiscard]] Picture blank() const;
  // Whether every byte outside the planes is still the garbage that it started as.
  [[nodiscard]] bool padding_is_untouched() const;

 private:
  GstVideoInfo info_{};
  int padding_, alignment_;
  std::vector<uint8_t> bytes_;
};

// At the image's own depth.
int level_at(const Image& image, int plane, int x, int y);

// In 8-bit levels.
double mean_squared_error(const Plane& a, const Plane& b, SampleFormat sample = {});
// Over the colour components; 100 dB for equal ones.
double psnr(const Picture& a, const Picture& b);
// The largest difference of any colour sample, in 8-bit levels.
double max_difference(const Picture& a, const Picture& b);
// Alpha counts too, but padding does not.
bool operator==(const Picture& a, const Picture& b);

// Every format that the elements promise.
std::vector<GstVideoFormat> all_formats();
// Those of them that are never CUDAMemory.
std::vector<GstVideoFormat> system_only_formats();

}  // namespace cudafilters::test
