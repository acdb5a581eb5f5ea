// The motion search on one level of the pyramid. It starts from the coarser level's vectors, and
// refines the best one to a quarter of a pixel.
#pragma once

#include <cmath>
#include <cstdlib>

#include "kernels/denoise/temporal/motion.h"
#include "kernels/denoise/temporal/motion_block.h"
#include "kernels/denoise/tuning.h"

namespace cudafilters::denoise::temporal {

// In whole pixels.
struct Displacement {
  int x, y;

  HOST_DEVICE bool operator==(const Displacement& other) const {
    return x == other.x && y == other.y;
  }
};

// The search for one vector. A candidate's cost is its sum of squared differences, and its score is
// that with a penalty for its distance from the predictor. The lowest score wins.
template <int kTeamSize>
class BlockSearch {
 public:
  HOST_DEVICE BlockSearch(const PyramidLevel& level, int x, int y, Displacement predictor)
      : level_(level),
        left_(x * kMotionStep + PyramidLevel::kMargin - kMotionStep),
        top_(y * kMotionStep + PyramidLevel::kMargin - kMotionStep),
        block_(&level.current.at(left_, top_), level.current.width),
        predictor_(predictor),
        cost_(cost(best_)),
        score_(score(best_, cost_) * (1 - tuning::kZeroVectorBonus)) {}

  HOST_DEVICE void consider(Displacement wanted) {
    const Displacement candidate = clamp_to_margin(wanted);
    if (candidate != best_) take_if_better(candidate, cost(candidate));
  }

  // Considers a row of small vectors, which need no clamping. Their costs come first, so that a GPU
  // can overlap them.
  template <int kRadius>
  HOST_DEVICE void consider_row(int down) {
    static_assert(kRadius + 1 + PyramidLevel::kOverhang < PyramidLevel::kMargin - kMotionStep);
    float costs[2 * kRadius + 1];
    UNROLL_ON_GPU
    for (int i = 0; i <= 2 * kRadius; i++) costs[i] = cost({i - kRadius, down});
    UNROLL_ON_GPU
    for (int i = 0; i <= 2 * kRadius; i++) {
      if (i != kRadius || down != 0) take_if_better({i - kRadius, down}, costs[i]);
    }
  }

  // Considers the eight neighbours of the best candidate, and then refines.
  HOST_DEVICE MotionVector search_neighbours() {
    const Displacement centre = best_;
    const auto costs = block_.template ssd<3>(at({centre.x - 1, centre.y - 1}));
    UNROLL
    for (int i = 0; i < 9; i++) {
      const Displacement candidate{centre.x + i % 3 - 1, centre.y + i / 3 - 1};
      if (i != 4 && clamp_to_margin(candidate) == candidate) take_if_better(candidate, costs[i]);
    }
    if (best_ == centre) return refine(costs[3], costs[5], costs[1], costs[7]);
    return refine();
  }

  [[nodiscard]] HOST_DEVICE MotionVector refine() const {
    return refine(cost({best_.x - 1, best_.y}), cost({best_.x + 1, best_.y}),
                  cost({best_.x, best_.y - 1}), cost({best_.x, best_.y + 1}));
  }

 private:
  // Along each axis, this fits a parabola through the best cost and the two beside it, and moves to
  // its minimum.
  [[nodiscard]] HOST_DEVICE MotionVector refine(float left, float right, float above,
                                                float below) const {
    float gain = 0;
    const auto quarters = [&](float before, float after) {
      const float curvature = max(before + after - 2 * cost_, 1.0F);
      const float offset = clamp((before - after) / (2 * curvature), -0.5F, 0.5F);
      gain += curvature * offset * offset / 2;
      return static_cast<int>(rintf(offset * kQuartersPerPixel));
    };
    const int x = best_.x * kQuartersPerPixel + quarters(left, right);
    const int y = best_.y * kQuartersPerPixel + quarters(above, below);
    if (best_ == Displacement{0, 0} && gain < tuning::kMinSubpixelGain * cost_) return {0, 0};
    return {static_cast<int16_t>(x), static_cast<int16_t>(y)};
  }

  // This leaves one pixel to spare, for the neighbours that refine() reads.
  [[nodiscard]] HOST_DEVICE Displacement clamp_to_margin(Displacement wanted) const {
    const int right = level_.previous.width - kMotionBlock - PyramidLevel::kOverhang - 1;
    return {clamp(wanted.x, 1 - left_, right - left_),
            clamp(wanted.y, 1 - top_, level_.previous.height - kMotionBlock - 1 - top_)};
  }
  HOST_DEVICE void take_if_better(Displacement candidate, float its_cost) {
    if (score(candidate, its_cost) >= score_) return;
    best_ = candidate;
    cost_ = its_cost;
    score_ = score(candidate, its_cost);
  }
  [[nodiscard]] HOST_DEVICE const uint8_t* at(Displacement candidate) const {
    return &level_.previous.at(left_ + candidate.x, top_ + candidate.y);
  }
  [[nodiscard]] HOST_DEVICE float cost(Displacement candidate) const {
    return block_.template ssd<1>(at(candidate))[0];
  }
  [[nodiscard]] HOST_DEVICE float score(Displacement candidate, float cost) const {
    const int distance = abs(candidate.x - predictor_.x) + abs(candidate.y - predictor_.y);
    return cost * (1 + tuning::kPredictorPenalty *
                           static_cast<float>(min(distance, tuning::kMaxPenalisedDistance)));
  }

  const PyramidLevel& level_;
  int left_, top_;
  MotionBlock<kTeamSize> block_;
  Displacement predictor_;
  Displacement best_{0, 0};
  float cost_, score_;
};

// Runs for each vector of the field.
template <int kThreads>
struct SearchVectors {
  static constexpr int kTeamSize = kThreads;

  PyramidLevel level;
  MotionField coarser;  // empty for the coarsest level
  // Output.
  MotionField field;

  [[nodiscard]] HOST_DEVICE MotionVector search_in_full(int x, int y) const {
    constexpr int kRadius = tuning::kCoarsestSearchRadius;
    BlockSearch<kTeamSize> search(level, x, y, {0, 0});
    for (int down = -kRadius; down <= kRadius; down++) search.template consider_row<kRadius>(down);
    return search.refine();
  }

  // The candidates are the nearest coarser vector, and the four beside it.
  [[nodiscard]] HOST_DEVICE MotionVector search_from_coarser(int x, int y) const {
    const auto scaled_up = [&](int across, int down) {
      const MotionVector motion = coarser.nearest(x / 2 + across, y / 2 + down);
      return Displacement{motion.x * 2 / kQuartersPerPixel, motion.y * 2 / kQuartersPerPixel};
    };
    const Displacement candidates[] = {scaled_up(0, 0), scaled_up(1, 0), scaled_up(-1, 0),
                                       scaled_up(0, 1), scaled_up(0, -1)};
    BlockSearch<kTeamSize> search(level, x, y, candidates[0]);
    UNROLL
    for (const Displacement candidate : candidates) search.consider(candidate);
    return search.search_neighbours();
  }

  HOST_DEVICE void operator()(int x, int y, int /*z*/) const {
    const MotionVector motion = coarser.empty() ? search_in_full(x, y) : search_from_coarser(x, y);
    if (Team<kTeamSize>::rank() == 0) field.at(x, y) = motion;
  }
};

// A large team finishes one vector sooner, but each of its loads touches more cache lines. So it is
// only faster while there are too few vectors to fill the GPU.
constexpr size_t kManyVectors = 4096;
using SearchFewVectors = SearchVectors<16>;
using SearchManyVectors = SearchVectors<2>;

}  // namespace cudafilters::denoise::temporal
