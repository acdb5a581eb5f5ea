#include "tests/reference/bm3d.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <numbers>
#include <tuple>
#include <vector>

namespace cudafilters::reference {
namespace {

constexpr int kBlock = 8;
constexpr int kGroup = 16;
constexpr int kWindow = 32;
constexpr int kMinSide = 11;

class Matrix {
 public:
  Matrix(int width, int height, const std::function<double(int, int)>& value = nullptr)
      : width_(width), height_(height), values_(static_cast<size_t>(width) * height) {
    for (int i = 0; value && i < width * height; i++) values_[i] = value(i % width, i / width);
  }

  [[nodiscard]] int width() const { return width_; }
  [[nodiscard]] int height() const { return height_; }
  double& operator()(int x, int y) { return values_[y * width_ + x]; }
  double operator()(int x, int y) const { return values_[y * width_ + x]; }

  Matrix operator*(const Matrix& right) const {
    Matrix product(right.width_, height_);
    for (int y = 0; y < height_; y++) {
      for (int i = 0; i < width_; i++) {
        for (int x = 0; x < right.width_; x++) product(x, y) += (*this)(i, y) * right(x, i);
      }
    }
    return product;
  }

  [[nodiscard]] Matrix transposed() const {
    return {height_, width_, [&](int x, int y) { return (*this)(y, x); }};
  }

  [[nodiscard]] Matrix with_unit_rows() const {
    const Matrix squares = *this * transposed();
    return {width_, height_,
            [&](int x, int y) { return (*this)(x, y) / std::sqrt(squares(y, y)); }};
  }

  // Newton's iteration, which converges from the transpose for these nearly orthogonal matrices.
  [[nodiscard]] Matrix inverse() const {
    Matrix guess = transposed();
    for (int i = 0; i < 10; i++) {
      const Matrix twice = guess * *this * guess;
      guess = {width_, height_, [&](int x, int y) { return 2 * guess(x, y) - twice(x, y); }};
    }
    return guess;
  }

 private:
  int width_, height_;
  std::vector<double> values_;
};

Matrix dct() {
  return Matrix(kBlock, kBlock,
                [](int x, int y) {
                  return std::cos(std::numbers::pi * y * (2 * x + 1) / (2 * kBlock));
                })
      .with_unit_rows();
}

// A periodic wavelet with this low-pass filter and Haar's high-pass, down to one mean.
Matrix wavelet(int size, const std::vector<double>& low_pass) {
  const int taps = static_cast<int>(low_pass.size());
  Matrix whole(size, size, [](int x, int y) { return x == y; });
  for (int length = size; length > 1; length /= 2) {
    Matrix level(size, size, [&](int x, int y) { return x == y && y >= length; });
    for (int i = 0; i < length / 2; i++) {
      for (int tap = 0; tap < taps; tap++) {
        level((2 * i + tap + 1 - taps / 2 + size) % length, i) += low_pass[tap];
      }
      level(2 * i, length / 2 + i) = 1;
      level(2 * i + 1, length / 2 + i) = -1;
    }
    whole = level * whole;
  }
  return whole.with_unit_rows();
}

double kaiser(int i) {
  const double from_centre = 2.0 * i / (kBlock - 1) - 1;
  return std::cyl_bessel_i(0, 2 * std::sqrt(1 - from_centre * from_centre)) /
         std::cyl_bessel_i(0, 2.0);
}

struct Point {
  int x, y;
};
using Group = std::vector<Point>;

// Along one axis: where each reference block is, and where its search window starts.
std::vector<std::pair<int, int>> references(int size, int step) {
  const auto even_below = [](int value) { return value - (value & 1); };
  const int last_window = even_below(size - kBlock - kWindow + 2);
  std::vector<std::pair<int, int>> result;
  for (int i = 0; result.empty() || result.back().first < size - kBlock; i++) {
    const int centred = i / 4 * 4 * step - even_below((kWindow - 3 * step) / 2);
    result.emplace_back(std::min(i * step, size - kBlock),
                        std::max(0, std::min(centred, last_window)));
  }
  return result;
}

double distance(const Matrix& guide, Point a, Point b) {
  double sum = 0;
  for (int y = 0; y < kBlock; y++) {
    for (int x = 0; x < kBlock; x++) {
      const double difference = guide(a.x + x, a.y + y) - guide(b.x + x, b.y + y);
      sum += difference * difference;
    }
  }
  return sum;
}

// The nearest candidates, the reference first and at most one from each class.
Group find_group(const Matrix& guide, Point reference, Point window) {
  using Rank = std::tuple<double, int, int, int, int>;
  std::map<int, Rank> best_of_class;
  for (int v = 0; v < std::min(kWindow, guide.height() - kBlock + 1 - window.y); v++) {
    for (int u = 0; u < std::min(kWindow, guide.width() - kBlock + 1 - window.x); u++) {
      const Point at{window.x + u, window.y + v};
      const bool is_reference = at.x == reference.x && at.y == reference.y;
      const Rank rank{is_reference ? -1 : distance(guide, reference, at), at.y % kWindow,
                      at.x % kWindow, at.x, at.y};
      Rank& best =
          best_of_class.try_emplace((v + u / 8) % 4 * 8 + (u + v / 8 * 2) % 8, rank).first->second;
      best = std::min(best, rank);
    }
  }
  std::vector<Rank> ranks;
  ranks.reserve(best_of_class.size());
  for (const auto& entry : best_of_class) ranks.push_back(entry.second);
  std::sort(ranks.begin(), ranks.end());
  Group group(kGroup);
  for (int i = 0; i < kGroup; i++) group[i] = {std::get<3>(ranks.at(i)), std::get<4>(ranks.at(i))};
  return group;
}

std::vector<Group> find_groups(const Matrix& guide, int step) {
  std::vector<Group> groups;
  for (const auto& [y, window_y] : references(guide.height(), step)) {
    for (const auto& [x, window_x] : references(guide.width(), step)) {
      groups.push_back(find_group(guide, {x, y}, {window_x, window_y}));
    }
  }
  return groups;
}

// Transforms each row of a matrix as a block, when multiplied from the right.
Matrix for_blocks(const Matrix& basis) {
  return {kBlock * kBlock, kBlock * kBlock, [&](int to, int from) {
            return basis(from % kBlock, to % kBlock) * basis(from / kBlock, to / kBlock);
          }};
}

// The hard-threshold pass, or with a pilot the Wiener pass.
Matrix filter(const Matrix& noisy, const Matrix* pilot, const std::vector<Group>& groups,
              double sigma) {
  const Matrix basis =
      pilot != nullptr ? dct() : wavelet(kBlock, {3, -3, -22, 22, 128, 128, 22, -22, -3, 3});
  const Matrix forward = for_blocks(basis);
  const Matrix inverse = for_blocks(basis.inverse());
  const Matrix haar = wavelet(kGroup, {1, 1});
  const Matrix taper(kBlock, kBlock, [](int x, int y) { return kaiser(x) * kaiser(y); });
  Matrix sums(noisy.width(), noisy.height());
  Matrix weights = sums;
  // The Wiener pass returns the nearer half of a group, and weighs the coefficients that reach it.
  const int returned = pilot != nullptr ? kGroup / 2 : kGroup;
  const Matrix reach =
      haar * Matrix(1, kGroup, [&](int, int block) { return block < returned ? 1 << block : 0; });
  for (const Group& group : groups) {
    const auto spectrum_of = [&](const Matrix& plane) {
      return haar *
             Matrix(kBlock * kBlock, kGroup,
                    [&](int i, int block) {
                      return plane(group[block].x + i % kBlock, group[block].y + i / kBlock);
                    }) *
             forward;
    };
    Matrix spectrum = spectrum_of(noisy);
    const Matrix guess = pilot != nullptr ? spectrum_of(*pilot) : spectrum;
    double kept = 0;
    for (int i = 0; i < kBlock * kBlock * kGroup; i++) {
      const double power = std::pow(guess(i / kGroup, i % kGroup), 2);
      double gain = pilot != nullptr ? power / (power + sigma * sigma / (1 + sigma / 40))
                                     : static_cast<double>(std::sqrt(power) > 2.8 * sigma);
      if (i == 0) gain = 1;
      spectrum(i / kGroup, i % kGroup) *= gain;
      if (reach(0, i % kGroup) != 0) kept += gain * gain;
    }
    const double weight = std::ceil(255 / (pilot != nullptr ? kept : std::sqrt(kept)));
    const Matrix blocks = haar.transposed() * spectrum * inverse;
    for (int i = 0; i < kBlock * kBlock * returned; i++) {
      const int block = i % returned;
      const Point at{i / returned % kBlock, i / returned / kBlock};
      sums(group[block].x + at.x, group[block].y + at.y) +=
          weight * taper(at.x, at.y) * blocks(i / returned, block);
      weights(group[block].x + at.x, group[block].y + at.y) += weight * taper(at.x, at.y);
    }
  }
  return {noisy.width(), noisy.height(), [&](int x, int y) { return sums(x, y) / weights(x, y); }};
}

int mirrored_level(const Plane& plane, int x, int y) {
  const auto mirror = [](int at, int size) {
    return std::min(at % (2 * size), 2 * size - 1 - at % (2 * size));
  };
  return plane.at(mirror(x, plane.width), mirror(y, plane.height));
}

// Luma at the channel's resolution, in 7 bits.
double guide_at(const Image& in, int channel, int x, int y) {
  const int across = channel > 0 ? 1 << in.chroma_shift_x : 1;
  const int down = channel > 0 ? 1 << in.chroma_shift_y : 1;
  const int planes = in.colour == Colour::kRgb ? 3 : 1;
  double sum = 0;
  for (int plane = 0; plane < planes; plane++) {
    for (int i = 0; i < across * down; i++) {
      sum += mirrored_level(in.planes[plane], x * across + i % across, y * down + i / across);
    }
  }
  return std::floor(sum / (2 * planes * across * down));
}

// Rows are the filtered channels, columns the picture's components.
Matrix colour_basis(Colour colour) {
  constexpr double kOpponent[3][3] = {{1, 1, 1}, {1, 0, -1}, {1, -2, 1}};
  return Matrix(3, 3,
                [&](int x, int y) {
                  return colour == Colour::kRgb ? kOpponent[y][x] : static_cast<double>(x == y);
                })
      .with_unit_rows();
}

Matrix denoise_channel(const Image& in, int channel, bm3d::Preset preset,
                       const bm3d::Params& params) {
  const int width = std::max(in.planes[channel].width, kMinSide);
  const int height = std::max(in.planes[channel].height, kMinSide);
  const Matrix colours = colour_basis(in.colour);
  Matrix noisy(width, height, [&](int x, int y) {
    double sum = 0;
    for (int i = 0; i < 3; i++) {
      if (colours(i, channel) != 0) sum += colours(i, channel) * mirrored_level(in.planes[i], x, y);
    }
    return sum;
  });
  const double sigma =
      params.strength *
      (channel > 0 && params.chroma_sigma >= 0 ? params.chroma_sigma : params.sigma);
  if (sigma == 0) return noisy;
  const std::vector<Group> groups =
      find_groups({width, height, [&](int x, int y) { return guide_at(in, channel, x, y); }},
                  preset == bm3d::Preset::kFast ? 7 : 4);
  const Matrix basic = filter(noisy, nullptr, groups, sigma);
  return params.estimate == bm3d::Estimate::kBasic ? basic : filter(noisy, &basic, groups, sigma);
}

}  // namespace

void denoise(const Image& in, const Image& out, bm3d::Preset preset, const bm3d::Params& params) {
  std::vector<Matrix> channels;
  for (int i = 0; i < 3 && !in.planes[i].empty(); i++)
    channels.push_back(denoise_channel(in, i, preset, params));
  const Matrix colours = colour_basis(in.colour);
  for (int component = 0; component < 4; component++) {
    const Plane& plane = out.planes[component];
    for (int i = 0; i < plane.width * plane.height; i++) {
      const Point at{i % plane.width, i / plane.width};
      double level = component == Image::kAlpha ? in.planes[component].at(at.x, at.y) : 0;
      for (int channel = 0; component != Image::kAlpha && channel < 3; channel++) {
        const double share = colours(component, channel);
        if (share != 0) level += share * channels[channel](at.x, at.y);
      }
      plane.at(at.x, at.y) = static_cast<uint8_t>(std::clamp(std::round(level), 0.0, 255.0));
    }
  }
}

}  // namespace cudafilters::reference
