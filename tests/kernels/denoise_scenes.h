// Synthetic scenes and camera noise, for the tests of the stages round BM3D.
#pragma once

#include <cmath>
#include <random>

#include "tests/reference/matrix.h"
#include "tests/support/picture.h"

namespace cudafilters::test {

using reference::Matrix;

// Waves of many directions, which can be sampled between pixels.
inline double texture(double x, double y) {
  double level = 128;
  for (int i = 1; i <= 12; i++) {
    const double frequency = 0.012 * i * i;
    level += 24.0 / i * std::sin(frequency * (x * std::cos(2.4 * i) + y * std::sin(2.4 * i)) + i);
  }
  return level;
}

// A camera that pans, and a square that crosses the picture another way.
inline Picture scene_at(GstVideoFormat format, int width, int height, int time, double pan) {
  Picture frame(format, width, height, 3);
  const Image shape = frame.image();
  frame.fill([&](int component, int column, int row) {
    const int x = component > 0 ? column << shape.chroma_shift_x : column;
    const int y = component > 0 ? row << shape.chroma_shift_y : row;
    const int left = 8 + 5 * time;
    if (x >= left && x < left + 24 && y >= 20 && y < 44) return texture(y + 300, x - left) - 40;
    return texture(x + pan * time + 50 * component, y - pan * time / 3);
  });
  return frame;
}

// Normal noise of sigma 1, blurred by a Gaussian.
inline Matrix blotches(int width, int height, double blur, unsigned seed) {
  std::mt19937 random(seed);
  std::normal_distribution<double> normal;
  const int reach = static_cast<int>(3 * blur + 1);
  const Matrix white(width + 2 * reach, height + 2 * reach,
                     [&](int, int) { return normal(random); });
  const Matrix taps = Matrix(2 * reach + 1, 1, [&](int i, int) {
                        return std::exp(-(i - reach) * (i - reach) / (2 * blur * blur));
                      }).with_unit_rows();
  const auto along_rows = [&](const Matrix& in) {
    return Matrix(in.height(), in.width() - 2 * reach, [&](int y, int x) {
      double sum = 0;
      for (int i = 0; i < taps.width(); i++) sum += taps(i, 0) * in(x + i, y);
      return sum;
    });
  };
  return along_rows(along_rows(white));
}

// `level` gives the noise's sigma, from the component and the clean sample.
inline Picture with_blotches(const Picture& clean, double blur,
                             const std::function<double(int, double)>& level, unsigned seed = 1) {
  std::vector<Matrix> noise;
  noise.reserve(4);
  for (unsigned i = 0; i < 4; i++)
    noise.push_back(blotches(clean.info().width, clean.info().height, blur, 4 * seed + i));
  Picture noisy = clean;
  noisy.fill([&](int component, int x, int y) {
    const double sample = clean.at(component, x, y);
    return sample + level(component, sample) * noise[component](x, y);
  });
  return noisy;
}

// Upright stripes, 80 pixels wide, that brighten from 48 to 208.
inline Picture steps(GstVideoFormat format) {
  Picture clean(format, 480, 240);
  clean.fill([](int component, int x, int) { return component == 0 ? 48 + x / 80 * 32 : 128; });
  return clean;
}

}  // namespace cudafilters::test
