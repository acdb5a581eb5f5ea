// Block motion, coarse to fine. Frames are whole levels of brightness.
#include <cmath>

#include "tests/reference/bm3d_stages.h"

namespace cudafilters::reference {
namespace {

constexpr int kStep = 8;
constexpr int kMargin = 32;

Matrix halved(const Matrix& frame) {
  return {(frame.width() + 1) / 2, (frame.height() + 1) / 2,
          [&](int x, int y) { return std::floor(frame.mean(2 * x, 2 * y, 2) + 0.5); }};
}

// For the 16x16 pixels round `at`.
std::array<double, 2> search(const Matrix& current, const Matrix& previous, Point at,
                             const MotionField* coarser) {
  const auto cost = [&](Point shift) {
    double sum = 0;
    for (int i = 0; i < 256; i++) {
      const int x = at.x - kStep + i % 16;
      const int y = at.y - kStep + i / 16;
      sum += std::pow(current.nearest(x, y) - previous.nearest(x + shift.x, y + shift.y), 2);
    }
    return sum;
  };
  const auto inherited = [&](Point side) {
    const auto doubled = [&](const Matrix& part) {
      return static_cast<int>(2 * part.nearest(at.x / 16 + side.x, at.y / 16 + side.y));
    };
    return coarser != nullptr ? Point{doubled((*coarser)[0]), doubled((*coarser)[1])} : Point{};
  };
  const Point predictor = inherited({});
  const auto score = [&](Point shift) {
    const int distance = std::abs(shift.x - predictor.x) + std::abs(shift.y - predictor.y);
    return cost(shift) * (1 + 0.004 * std::min(distance, 4));
  };
  Point best{};
  double least = 0.98 * score(best);
  const auto consider = [&](Point shift) {
    const auto clamped = [](int wanted, int centre, int size, int spare) {
      const int end = (size + kStep - 1) / kStep * kStep + kMargin;
      return std::clamp(wanted, kStep + 1 - kMargin - centre, end - kStep - spare - centre);
    };
    shift = {clamped(shift.x, at.x, current.width(), 5),
             clamped(shift.y, at.y, current.height(), 1)};
    if (score(shift) >= least) return;
    best = shift;
    least = score(shift);
  };
  for (const Point side : {Point{}, Point{1, 0}, Point{-1, 0}, Point{0, 1}, Point{0, -1}})
    consider(inherited(side));
  const Point centre = best;
  const int reach = coarser != nullptr ? 1 : 3;
  for (int y = -reach; y <= reach; y++) {
    for (int x = -reach; x <= reach; x++) consider({centre.x + x, centre.y + y});
  }

  double gain = 0;
  const auto fraction = [&](Point axis) {
    const double before = cost({best.x - axis.x, best.y - axis.y});
    const double after = cost({best.x + axis.x, best.y + axis.y});
    const double curvature = std::max(before + after - 2 * cost(best), 1.0);
    const double offset = std::clamp((before - after) / (2 * curvature), -0.5, 0.5);
    gain += curvature * offset * offset / 2;
    return std::rint(4 * offset) / 4;
  };
  const std::array motion = {best.x + fraction({1, 0}), best.y + fraction({0, 1})};
  const bool is_still = best.x == 0 && best.y == 0 && gain < 0.008 * cost(best);
  return is_still ? std::array{0.0, 0.0} : motion;
}

}  // namespace

MotionField find_motion(const Matrix& current, const Matrix& previous) {
  std::vector<std::array<Matrix, 2>> pyramid = {{current, previous}};
  while (pyramid.size() < 5 && std::min(pyramid.back()[0].width(), pyramid.back()[0].height()) > 62)
    pyramid.push_back({halved(pyramid.back()[0]), halved(pyramid.back()[1])});
  std::vector<MotionField> fields;
  for (; !pyramid.empty(); pyramid.pop_back()) {
    const auto& [now, before] = pyramid.back();
    const Matrix zeros((now.width() + 7) / kStep + 1, (now.height() + 7) / kStep + 1);
    MotionField field = {zeros, zeros};
    for (int i = 0; i < zeros.width() * zeros.height(); i++) {
      const Point at{i % zeros.width(), i / zeros.width()};
      const std::array motion = search(now, before, {at.x * kStep, at.y * kStep},
                                       fields.empty() ? nullptr : &fields.back());
      for (const int axis : {0, 1}) field[axis](at.x, at.y) = motion[axis];
    }
    fields.push_back(field);
  }
  return fields.back();
}

}  // namespace cudafilters::reference
