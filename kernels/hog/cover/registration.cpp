#include "kernels/hog/cover/registration.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "kernels/hog/cover/tuning.h"

namespace cudafilters::hog::cover {
namespace {

using tuning::kTileSide;

constexpr int kEnoughTiles = 180;
constexpr float kTileCells = kTileSide * kTileSide;

// Means over a tile, of products of the background's gradient (x, y) and of the frame's difference
// from the background (d).
struct TileMoments {
  float xx = 0, xy = 0, yy = 0, xd = 0, yd = 0, dd = 0, d = 0;

  // Along an edge the shift cannot be told, and the damping holds it at 0.
  [[nodiscard]] Shift shift() const {
    const float damping = (xx + yy) / 50;
    const float determinant = (xx + damping) * (yy + damping) - xy * xy;
    return {(xy * yd - (yy + damping) * xd) / determinant,
            (xy * xd - (xx + damping) * yd) / determinant};
  }

  // The difference's mean is left out, so that a change of light does not count.
  [[nodiscard]] float agreement() const {
    return 1 / (1 + max(dd - d * d, 0.0F) / ((xx + yy) * squared(tuning::kAgreementShift)));
  }
};

TileMoments measure_tile(const Table<float>& background, const Table<float>& frame, int left,
                         int top) {
  // Each column has its own sums, so that the compiler can vectorise the loop.
  using Sums = std::array<float, kTileSide>;
  Sums xx{}, xy{}, yy{}, xd{}, yd{}, dd{}, ds{};  // NOLINT(readability-isolate-declaration)
  for (int row = top; row < top + kTileSide; row++) {
    const float* own = background.row(row) + left;
    const float* now = frame.row(row) + left;
    for (int i = 0; i < kTileSide; i++) {
      const float x = (own[i + 1] - own[i - 1]) / 2;
      const float y = (own[i + background.width] - own[i - background.width]) / 2;
      const float d = now[i] - own[i];
      xx[i] += x * x;
      xy[i] += x * y;
      yy[i] += y * y;
      xd[i] += x * d;
      yd[i] += y * d;
      dd[i] += d * d;
      ds[i] += d;
    }
  }
  const auto mean = [](const Sums& sums) {
    return std::accumulate(sums.begin(), sums.end(), 0.0F) / kTileCells;
  };
  return {mean(xx), mean(xy), mean(yy), mean(xd), mean(yd), mean(dd), mean(ds)};
}

// The gradients need a cell on each side.
int tiles_in(int side) { return max(side - 2, 0) / kTileSide; }

}  // namespace

float Shift::length() const { return std::hypot(x, y); }

void resample(const Table<float>& in, Shift shift, const Table<float>& out) {
  if (shift.x == 0 && shift.y == 0) {
    std::copy_n(in.data, in.size(), out.data);
    return;
  }
  const int whole_x = static_cast<int>(std::floor(shift.x));
  const int whole_y = static_cast<int>(std::floor(shift.y));
  const float right = shift.x - static_cast<float>(whole_x);
  const float below = shift.y - static_cast<float>(whole_y);
  // Between these columns, both of a cell's sources are inside `in`.
  const int first = clamp(-whole_x, 0, out.width);
  const int end = clamp(in.width - 1 - whole_x, first, out.width);
  for (int y = 0; y < out.height; y++) {
    const float* upper = &in.nearest(0, y + whole_y);
    const float* lower = &in.nearest(0, y + whole_y + 1);
    const auto column = [&](int x) { return mix(upper[x], lower[x], below); };
    float* row = out.row(y);
    std::fill(row, row + first, column(0));
    for (int x = first; x < end; x++)
      row[x] = mix(column(x + whole_x), column(x + whole_x + 1), right);
    std::fill(row + end, row + out.width, column(in.width - 1));
  }
}

Registrar::Registrar(Size thumbnail) {
  shifts_.reserve(static_cast<size_t>(tiles_in(thumbnail.width)) * tiles_in(thumbnail.height));
}

Registration Registrar::compare(const Table<float>& background, const Table<float>& frame) {
  const Size tiles{tiles_in(frame.width), tiles_in(frame.height)};
  // In a large thumbnail, every second tile is enough.
  const int step = tiles.width * tiles.height > kEnoughTiles ? 2 : 1;
  shifts_.clear();
  float agreement = 0;
  for (int y = 0; y < tiles.height; y++) {
    for (int x = 0; x < tiles.width; x++) {
      if ((x + y) % step != 0) continue;
      const TileMoments tile =
          measure_tile(background, frame, 1 + x * kTileSide, 1 + y * kTileSide);
      if (tile.xx + tile.yy < squared(tuning::kMinGradient)) continue;
      shifts_.push_back(tile.shift());
      agreement += tile.agreement();
    }
  }
  const auto textured = static_cast<float>(shifts_.size());
  if (textured * static_cast<float>(step) <=
      tuning::kMinTexturedShare * static_cast<float>(tiles.width * tiles.height))
    return {};

  const auto median = [&](float Shift::*axis) {
    const auto middle = shifts_.begin() + std::ssize(shifts_) / 2;
    std::ranges::nth_element(shifts_, middle, {}, axis);
    return (*middle).*axis;
  };
  return {{median(&Shift::x), median(&Shift::y)}, agreement / textured};
}

}  // namespace cudafilters::hog::cover
