#include "tests/reference/blur.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "tests/support/picture.h"

namespace cudafilters::reference {
namespace {

using blur::Border;
using Kernel = std::vector<double>;

int opencv_radius(double sigma, int sigmas) {
  return (static_cast<int>(std::nearbyint(sigmas * sigma + 1)) | 1) / 2;
}

Kernel gaussian(double sigma, int radius) {
  static const std::map<int, Kernel> kOpenCvTables = {{1, {1, 2, 1}},
                                                      {2, {1, 4, 6, 4, 1}},
                                                      {3, {2, 7, 14, 18, 14, 7, 2}},
                                                      {4, {4, 13, 30, 51, 60, 51, 30, 13, 4}}};
  Kernel kernel;
  if (sigma == 0 && kOpenCvTables.contains(radius)) {
    kernel = kOpenCvTables.at(radius);
  } else {
    if (sigma == 0) sigma = 0.3 * (radius - 1) + 0.8;
    for (int d = -radius; d <= radius; d++)
      kernel.push_back(std::exp(-d * d / (2 * sigma * sigma)));
  }
  const double sum = std::accumulate(kernel.begin(), kernel.end(), 0.0);
  for (double& weight : kernel) weight /= sum;
  return kernel;
}

Kernel in_256ths(Kernel kernel) {
  const size_t radius = kernel.size() / 2;
  double carry = 0;
  kernel[radius] = 1;
  for (size_t i = 0; i < radius; i++) {
    const double whole = std::nearbyint(256 * kernel[i] + carry);
    carry += 256 * kernel[i] - whole;
    kernel[i] = kernel[2 * radius - i] = whole / 256;
    kernel[radius] -= 2 * kernel[i];
  }
  return kernel;
}

struct Axis {
  double sigma;
  int size;  // 0 if not given

  [[nodiscard]] int radius() const {
    if (size > 0) return size / 2;
    return sigma < 0 ? static_cast<int>(std::ceil(-2.5 * static_cast<float>(sigma)))
                     : opencv_radius(sigma, 6);
  }
  [[nodiscard]] bool is_short() const { return sigma >= 0 && radius() <= 15; }

  [[nodiscard]] Kernel kernel(int spacing, bool is_exact) const {
    const double own_sigma = std::abs(sigma) / spacing;
    int reach = radius();
    if (!is_exact && size == 0 && sigma > 0) {
      // The kernel spans 8 sigmas, as OpenCV's does in 16 bits. A resampled blur is compared with
      // one of 12 sigmas, which is in effect the whole Gaussian.
      reach = opencv_radius(sigma, own_sigma > 4 ? 12 : 8);
    }
    Kernel kernel = gaussian(own_sigma, (reach + spacing - 1) / spacing);
    if (sigma < 0) {
      for (double& weight : kernel) weight = -weight;
      kernel[kernel.size() / 2] += 2;
    }
    return is_exact ? in_256ths(kernel) : kernel;
  }
};

// Maps a position to the pixel that the border mode reads, or to -1 for a constant zero.
int source_of(int position, int size, Border border) {
  if (border == Border::kConstant) return position >= 0 && position < size ? position : -1;
  if (border == Border::kReplicate || size == 1) return std::clamp(position, 0, size - 1);
  const int shift = border == Border::kReflect ? 1 : 0;
  while (position < 0 || position >= size)
    position = position < 0 ? -position - shift : 2 * (size - 1) + shift - position;
  return position;
}

// Filters each row, and turns rows into columns.
std::vector<double> filter_and_transpose(const std::vector<double>& in, int width,
                                         const Kernel& kernel, Border border) {
  const size_t height = in.size() / width;
  const int radius = static_cast<int>(kernel.size() / 2);
  std::vector<int> sources;
  for (int x = -radius; x < width + radius; x++) sources.push_back(source_of(x, width, border));
  std::vector<double> out(in.size());
  for (size_t y = 0; y < height; y++) {
    for (int x = 0; x < width; x++) {
      double sum = 0;
      for (size_t k = 0; k < kernel.size(); k++) {
        if (sources[x + k] >= 0) sum += kernel[k] * in[y * width + sources[x + k]];
      }
      out[x * height + y] = sum;
    }
  }
  return out;
}

}  // namespace

Blurred blur_plane(const Image& in, int plane, const blur::Params& params, Field field) {
  const bool is_vertical_only = params.sigma == 0 && params.sigma_y != 0;
  const Axis x{params.sigma, is_vertical_only ? 1 : params.kernel_size};
  const Axis y{params.sigma_y != 0 ? params.sigma_y : params.sigma, params.kernel_size};
  const bool is_exact = in.sample.bits == 8 && x.is_short() && y.is_short();
  const bool is_chroma = plane == 1 || plane == 2;
  const int across = is_chroma ? 1 << in.chroma_shift_x : 1;
  const int down = (is_chroma ? 1 << in.chroma_shift_y : 1) * (field == Field::kFrame ? 1 : 2);

  const Plane& own = in.planes[plane];
  std::vector<double> levels;
  for (int row = 0; row < own.height; row++) {
    for (int column = 0; column < own.width; column++)
      levels.push_back(test::level_at(in, plane, column, row));
  }
  levels = filter_and_transpose(levels, own.width, x.kernel(across, is_exact), params.border);
  levels = filter_and_transpose(levels, own.height, y.kernel(down, is_exact), params.border);
  for (double& level : levels) level = std::clamp<double>(level, 0, in.sample.highest());
  return {levels, is_exact};
}

bool covers(std::span<const blur::Point> corners, int x, int y) {
  int winding = 0;
  for (size_t i = 0; i < corners.size(); i++) {
    const blur::Point a = corners[i];
    const blur::Point b = corners[(i + 1) % corners.size()];
    if ((a.y <= y + 0.5) == (b.y <= y + 0.5)) continue;
    const double side = (b.x - a.x) * (y + 0.5 - a.y) - (b.y - a.y) * (x + 0.5 - a.x);
    if (a.y < b.y && side <= 0) winding++;
    if (a.y > b.y && side >= 0) winding--;
  }
  return winding != 0;
}

}  // namespace cudafilters::reference
