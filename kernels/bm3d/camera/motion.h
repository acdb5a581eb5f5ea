// Finds where each part of the noisy frame was in the last estimate: coarse to fine on a pyramid of
// bytes, then to a quarter of a pixel from the shape of the cost.
#pragma once

#include "kernels/bm3d/camera/work.h"

namespace cudafilters::bm3d::camera {

constexpr int kMaxPyramidLevels = 5;
constexpr int kQuarters = 4;
constexpr int kMotionWindow = 2 * kMotionStep;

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
    return static_cast<int>(clamped(work.brightness_of(centred) + 0.5F, 0.0F, 255.0F));
  }

  HOST_DEVICE void operator()(const Work& work, int word, int row, int /*index*/) const {
    const int y = clamped(row - PyramidLevel::kMargin, 0, level.height - 1);
    uint32_t current = 0;
    uint32_t previous = 0;
    UNROLL
    for (int i = 0; i < 4; i++) {
      const int x = clamped(4 * word + i - PyramidLevel::kMargin, 0, level.width - 1);
      if (finer.width > 0) {
        current |= halved(finer.current, x, y) << 8 * i;
        previous |= halved(finer.previous, x, y) << 8 * i;
      } else {
        current |= byte_of(work, load_sample(work.in, 0, x, y)) << 8 * i;
        previous |= byte_of(work, work.channels[0].estimate.at(x, y)) << 8 * i;
      }
    }
    reinterpret_cast<uint32_t&>(level.current.at(4 * word, row)) = current;
    reinterpret_cast<uint32_t&>(level.previous.at(4 * word, row)) = previous;
  }
};

// Of two windows, of which the first starts at a multiple of 8 bytes.
HOST_DEVICE inline int squared_distance(const uint8_t* aligned, const uint8_t* other,
                                        ptrdiff_t pitch) {
  unsigned sum = 0;
#ifdef __CUDA_ARCH__
  const unsigned offset = reinterpret_cast<uintptr_t>(other) % 4;
#pragma unroll 8
  for (int y = 0; y < kMotionWindow; y++) {
    const auto* pairs = reinterpret_cast<const uint2*>(aligned + y * pitch);
    const auto* words = reinterpret_cast<const uint32_t*>(other - offset + y * pitch);
    const uint32_t own[] = {pairs[0].x, pairs[0].y, pairs[1].x, pairs[1].y};
#pragma unroll
    for (int i = 0; i < 4; i++) {
      const uint32_t gap =
          __vabsdiffu4(own[i], __funnelshift_r(words[i], words[i + 1], 8 * offset));
      sum = __dp4a(gap, gap, sum);
    }
  }
#elif !defined(__CUDACC__)
  for (int y = 0; y < kMotionWindow; y++) {
#pragma GCC unroll 1  // or it is taken apart before it can become one vector
    for (int x = 0; x < kMotionWindow; x++) {
      const int gap = aligned[y * pitch + x] - other[y * pitch + x];
      sum += gap * gap;
    }
  }
#endif
  return static_cast<int>(sum);
}

struct FindMotion {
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
  };

  class Search {
   public:
    HOST_DEVICE Search(const PyramidLevel& level, int x, int y, Shift expected)
        : level_(level),
          left_(x * kMotionStep + PyramidLevel::kMargin - kMotionStep),
          top_(y * kMotionStep + PyramidLevel::kMargin - kMotionStep),
          expected_(expected),
          cost_(cost(best_)),
          score_(score(best_, cost_) * (1 - kStillBonus)) {}

    [[nodiscard]] HOST_DEVICE Shift best() const { return best_; }

    HOST_DEVICE void consider(Shift shift) {
      // With a step to spare for refine().
      const int right = level_.previous.width - kMotionWindow - PyramidLevel::kOverhang - 1;
      shift = {clamped(shift.x, 1 - left_, right - left_),
               clamped(shift.y, 1 - top_, level_.previous.height - kMotionWindow - 1 - top_)};
      if (shift.x == best_.x && shift.y == best_.y) return;
      const float its_cost = cost(shift);
      if (score(shift, its_cost) >= score_) return;
      best_ = shift;
      cost_ = its_cost;
      score_ = score(shift, its_cost);
    }

    // To the foot of a parabola along each axis.
    [[nodiscard]] HOST_DEVICE Motion refine() const {
      float gain = 0;
      const auto fraction = [&](int across, int down) {
        const float before = cost({best_.x - across, best_.y - down});
        const float after = cost({best_.x + across, best_.y + down});
        const float bend = greater(before + after - 2 * cost_, 1.0F);
        const float part = clamped((before - after) / (2 * bend), -0.5F, 0.5F);
        gain += bend * part * part / 2;
        return static_cast<int>(rintf(part * kQuarters));
      };
      const int x = best_.x * kQuarters + fraction(1, 0);
      const int y = best_.y * kQuarters + fraction(0, 1);
      if (best_.x == 0 && best_.y == 0 && gain < kLeastFractionGain * cost_) return {0, 0};
      return {static_cast<int16_t>(x), static_cast<int16_t>(y)};
    }

   private:
    [[nodiscard]] HOST_DEVICE float cost(Shift shift) const {
      return static_cast<float>(squared_distance(
          &level_.current.at(left_, top_), &level_.previous.at(left_ + shift.x, top_ + shift.y),
          level_.current.width));
    }
    [[nodiscard]] HOST_DEVICE float score(Shift shift, float cost) const {
      const int stray = abs(shift.x - expected_.x) + abs(shift.y - expected_.y);
      return cost * (1 + kStrayPenalty * static_cast<float>(lesser(stray, kMaxStray)));
    }

    const PyramidLevel& level_;
    int left_, top_;
    Shift expected_;
    Shift best_{0, 0};
    float cost_, score_;
  };

  [[nodiscard]] HOST_DEVICE Shift inherited(int x, int y) const {
    if (coarser.data == nullptr) return {0, 0};
    const Motion motion = coarser.nearest(x, y);
    return {motion.x * 2 / kQuarters, motion.y * 2 / kQuarters};
  }

  HOST_DEVICE void operator()(const Work& /*work*/, int x, int y, int /*index*/) const {
    Search search(level, x, y, inherited(x / 2, y / 2));
    // The nearest coarser vector, then the four beside it.
    for (int i = 0; coarser.data != nullptr && i < 5; i++) {
      const int side = i == 0 ? 0 : i % 2 * 2 - 1;
      search.consider(inherited(x / 2 + (i < 3 ? side : 0), y / 2 + (i < 3 ? 0 : side)));
    }
    const Shift centre = search.best();
    const int reach = coarser.data != nullptr ? 1 : kCoarsestReach;
    for (int down = -reach; down <= reach; down++) {
      for (int across = -reach; across <= reach; across++) {
        if (across != 0 || down != 0) search.consider({centre.x + across, centre.y + down});
      }
    }
    level.motion.at(x, y) = search.refine();
  }
};

}  // namespace cudafilters::bm3d::camera
