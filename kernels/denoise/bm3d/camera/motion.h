// Finds where each part of the noisy frame was in the last estimate: coarse to fine on a pyramid of
// bytes, then to a quarter of a pixel from the shape of the cost.
//
// A team finds one vector. Each of its lanes holds some rows of the window, and they add up costs.
#pragma once

#include "kernels/denoise/bm3d/camera/window.h"

namespace cudafilters::denoise::camera {

constexpr int kMaxPyramidLevels = 5;
constexpr int kQuarters = 4;

// A level of both frames' luma, with the edge repeated for a margin on each side.
struct PyramidLevel {
  // Room for a window half outside, a shift as wide again, and a load that overhangs.
  static constexpr int kMargin = 32;
  static constexpr int kOverhang = 4;

  int width = 0, height = 0;
  Table<uint8_t> current, previous;  // rows are whole words
  Table<Motion> motion;              // in this level's quarters
};

// One word of each frame. The finest level comes from the picture and from the last estimate.
struct FillPyramid {
  PyramidLevel level, finer;

  HOST_DEVICE static unsigned halved(const Table<uint8_t>& bytes, int x, int y) {
    const uint8_t* top = &bytes.at(2 * x + PyramidLevel::kMargin, 2 * y + PyramidLevel::kMargin);
    return (top[0] + top[1] + top[bytes.width] + top[bytes.width + 1] + 2) / 4;
  }
  HOST_DEVICE static unsigned byte_of(const Work& work, float centred) {
    return static_cast<int>(clamp(work.brightness_of(centred) + 0.5F, 0.0F, 255.0F));
  }

  HOST_DEVICE void operator()(const Work& work, int word, int row, int /*index*/) const {
    const int y = clamp(row - PyramidLevel::kMargin, 0, level.height - 1);
    const auto word_of = [&](auto byte_at) {
      uint32_t bytes = 0;
      UNROLL
      for (int i = 0; i < 4; i++)
        bytes |= byte_at(clamp(4 * word + i - PyramidLevel::kMargin, 0, level.width - 1)) << 8 * i;
      return bytes;
    };
    uint32_t current = 0;
    uint32_t previous = 0;
    if (finer.width > 0) {
      current = word_of([&](int x) { return halved(finer.current, x, y); });
      previous = word_of([&](int x) { return halved(finer.previous, x, y); });
    } else {
      previous = word_of([&](int x) { return byte_of(work, work.channels[0].estimate.at(x, y)); });
      current = with_channel(work.in, 0, 0, [&](auto read) {
        return word_of([&](int x) { return byte_of(work, read(x, y)); });
      });
    }
    reinterpret_cast<uint32_t&>(level.current.at(4 * word, row)) = current;
    reinterpret_cast<uint32_t&>(level.previous.at(4 * word, row)) = previous;
  }
};

template <int kThreads>
struct FindMotion {
  static constexpr int kTeamSize = kThreads;
  // Noise alone makes some shift look a little better than the true one. These shares of the cost
  // favour standing still, and going with the surroundings.
  static constexpr float kStillBonus = 0.02F;
  static constexpr float kLeastFractionGain = 0.008F;
  static constexpr float kStrayPenalty = 0.004F;
  static constexpr int kMaxStray = 4;
  static constexpr int kCoarsestReach = 3;

  PyramidLevel level;
  Table<Motion> coarser;  // empty at the top

  struct Shift {
    int x, y;

    HOST_DEVICE bool operator==(const Shift& other) const { return x == other.x && y == other.y; }
  };

  class Search {
   public:
    HOST_DEVICE Search(const PyramidLevel& level, int x, int y, Shift expected)
        : level_(level),
          left_(x * kMotionStep + PyramidLevel::kMargin - kMotionStep),
          top_(y * kMotionStep + PyramidLevel::kMargin - kMotionStep),
          window_(&level.current.at(left_, top_), level.current.width),
          expected_(expected),
          cost_(cost(best_)),
          score_(score(best_, cost_) * (1 - kStillBonus)) {}

    HOST_DEVICE void consider(Shift shift) {
      if (held(shift) != best_) take_if_better(held(shift), cost(held(shift)));
    }

    // Considers the eight round the best, then refines.
    HOST_DEVICE Motion descend() {
      const Shift centre = best_;
      const auto costs = window_.template distances<3>(at({centre.x - 1, centre.y - 1}));
      UNROLL
      for (int i = 0; i < 9; i++) {
        const Shift shift{centre.x + i % 3 - 1, centre.y + i / 3 - 1};
        if (i != 4 && held(shift) == shift) take_if_better(shift, costs[i]);
      }
      if (best_ == centre) return refine(costs[3], costs[5], costs[1], costs[7]);
      return refine();
    }

    [[nodiscard]] HOST_DEVICE Motion refine() const {
      return refine(cost({best_.x - 1, best_.y}), cost({best_.x + 1, best_.y}),
                    cost({best_.x, best_.y - 1}), cost({best_.x, best_.y + 1}));
    }

   private:
    // To the foot of a parabola along each axis, through the costs beside the best.
    [[nodiscard]] HOST_DEVICE Motion refine(float left, float right, float above,
                                            float below) const {
      float gain = 0;
      const auto fraction = [&](float before, float after) {
        const float bend = max(before + after - 2 * cost_, 1.0F);
        const float part = clamp((before - after) / (2 * bend), -0.5F, 0.5F);
        gain += bend * part * part / 2;
        return static_cast<int>(rintf(part * kQuarters));
      };
      const int x = best_.x * kQuarters + fraction(left, right);
      const int y = best_.y * kQuarters + fraction(above, below);
      if (best_ == Shift{0, 0} && gain < kLeastFractionGain * cost_) return {0, 0};
      return {static_cast<int16_t>(x), static_cast<int16_t>(y)};
    }

    // Within the margin, with a step to spare.
    [[nodiscard]] HOST_DEVICE Shift held(Shift shift) const {
      const int right = level_.previous.width - kMotionWindow - PyramidLevel::kOverhang - 1;
      return {clamp(shift.x, 1 - left_, right - left_),
              clamp(shift.y, 1 - top_, level_.previous.height - kMotionWindow - 1 - top_)};
    }
    HOST_DEVICE void take_if_better(Shift shift, float its_cost) {
      if (score(shift, its_cost) >= score_) return;
      best_ = shift;
      cost_ = its_cost;
      score_ = score(shift, its_cost);
    }
    [[nodiscard]] HOST_DEVICE const uint8_t* at(Shift shift) const {
      return &level_.previous.at(left_ + shift.x, top_ + shift.y);
    }
    [[nodiscard]] HOST_DEVICE float cost(Shift shift) const {
      return window_.template distances<1>(at(shift))[0];
    }
    [[nodiscard]] HOST_DEVICE float score(Shift shift, float cost) const {
      const int stray = abs(shift.x - expected_.x) + abs(shift.y - expected_.y);
      return cost * (1 + kStrayPenalty * static_cast<float>(min(stray, kMaxStray)));
    }

    const PyramidLevel& level_;
    int left_, top_;
    MotionWindow<kTeamSize> window_;
    Shift expected_;
    Shift best_{0, 0};
    float cost_, score_;
  };

  [[nodiscard]] HOST_DEVICE Motion search_all_near(int x, int y) const {
    Search search(level, x, y, {0, 0});
    for (int down = -kCoarsestReach; down <= kCoarsestReach; down++) {
      for (int across = -kCoarsestReach; across <= kCoarsestReach; across++) {
        if (across != 0 || down != 0) search.consider({across, down});
      }
    }
    return search.refine();
  }

  // From the nearest coarser vector, and the four beside it.
  [[nodiscard]] HOST_DEVICE Motion follow_coarser(int x, int y) const {
    const auto inherited = [&](int across, int down) {
      const Motion motion = coarser.nearest(x / 2 + across, y / 2 + down);
      return Shift{motion.x * 2 / kQuarters, motion.y * 2 / kQuarters};
    };
    const Shift shifts[] = {inherited(0, 0), inherited(1, 0), inherited(-1, 0), inherited(0, 1),
                            inherited(0, -1)};
    Search search(level, x, y, shifts[0]);
    UNROLL
    for (const Shift shift : shifts) search.consider(shift);
    return search.descend();
  }

  HOST_DEVICE void operator()(const Work& /*work*/, int x, int y, int /*index*/) const {
    const Motion motion = coarser.data == nullptr ? search_all_near(x, y) : follow_coarser(x, y);
    if (Team<kTeamSize>::rank() == 0) level.motion.at(x, y) = motion;
  }
};

// A large team finishes sooner, but its loads are spread over more rows of the cache.
constexpr int kManyMotions = 4096;
using FindFewMotions = FindMotion<16>;
using FindManyMotions = FindMotion<2>;

}  // namespace cudafilters::denoise::camera
