// A fitted function on the CPU, for a batch of neighbouring regions. Their features are made one
// region at a time, and then each region is one lane of the logarithms and of the perceptron.
#pragma once

#include <algorithm>
#include <bit>
#include <numbers>
#include <span>

#include "kernels/core/range.h"
#include "kernels/denoise/perceptron.h"

namespace cudafilters::denoise::cpu {

// Regions from `first` to `end` of row y.
struct RegionBatch {
  static constexpr int kSize = 32;

  int first, end, y;

  // The range of a kernel that runs for each batch of these regions.
  static Range all_of(Range regions) {
    regions.width = ceil_div(regions.width, kSize);
    regions.chroma_width = ceil_div(regions.chroma_width, kSize);
    return regions;
  }
  template <typename T>
  RegionBatch(const Table<T>& regions, int number, int y)
      : first(number * kSize), end(min(first + kSize, regions.width)), y(y) {}
};

// A copy of the tiles in and round a batch, with the table's edge repeated. So nearest() need not
// clamp, and its addresses differ by constants. An empty table gives a window that must not be
// read.
template <typename T>
class TileWindow {
 public:
  TileWindow(const Table<T>& tiles, const RegionBatch& batch)
      : left_(2 * batch.first - 1), top_(2 * batch.y - 1) {
    const int first = max(left_, 0);
    const int end = min(2 * batch.end + 1, tiles.width);
    for (int row = 0; row < kRows && !tiles.empty(); row++) {
      const T* from = &tiles.nearest(0, top_ + row);
      tiles_[row][0] = from[first];
      T* past = std::copy(from + first, from + end, &tiles_[row][first - left_]);
      std::fill_n(past, 2 * batch.end + 1 - end, from[end - 1]);
    }
  }

  [[nodiscard]] const T& nearest(ptrdiff_t x, ptrdiff_t y) const {
    return tiles_[y - top_][x - left_];
  }

 private:
  static constexpr int kRows = 4;

  int left_, top_;
  T tiles_[kRows][2 * RegionBatch::kSize + 2];
};

// One feature, or one unit of a perceptron, for each region of a batch.
struct alignas(64) PerRegion {
  float of[RegionBatch::kSize];
};

// Unlike logf, this can be vectorised. For a positive normal number it is good to about 1e-7.
inline float inline_log(float value) {
  constexpr int kFractionBits = 23;
  const auto bits = std::bit_cast<int32_t>(value);
  const int exponent =
      (bits - std::bit_cast<int32_t>(1 / std::numbers::sqrt2_v<float>)) >> kFractionBits;
  // The rest is within a factor of sqrt(2) of 1, where the series of artanh converges quickly.
  const auto rest = std::bit_cast<float>(bits - exponent * (1 << kFractionBits));
  const float x = (rest - 1) / (rest + 1);
  const float square = x * x;
  return static_cast<float>(exponent) * std::numbers::ln2_v<float> +
         x * (2 + square * (2.0F / 3 + square * (2.0F / 5 + square * (2.0F / 7))));
}

// Replaces each feature whose factor is not 0 with that times its logarithm.
void take_logarithms(std::span<const float> factors, std::span<PerRegion> features);

// A layer of a perceptron. No unit is less than `floor`.
void apply_layer(std::span<const PerRegion> inputs, const float* weights, const float* biases,
                 float floor, std::span<PerRegion> units);

template <int kCount>
class FeatureBatch {
 public:
  // Takes one region's features, as Features does.
  class Column {
   public:
    Column(FeatureBatch& batch, int lane) : batch_(batch), lane_(lane) {}

    template <typename... Numbers>
    void add(Numbers... more) {
      (add_one(more), ...);
    }
    // Features returns its array here. A column has already written to the batch.
    void values() const {}

   private:
    void add_one(float value) { batch_.features_[size_++].of[lane_] = value; }
    void add_one(Logarithm value) {
      batch_.factors_[size_] = value.factor;
      add_one(value.of);
    }

    FeatureBatch& batch_;
    int lane_;
    int size_ = 0;
  };

  explicit FeatureBatch(const RegionBatch& regions) : first_(regions.first) {}

  // Every region must have its logarithms at the same places.
  Column column(int x) { return {*this, x - first_}; }

  template <int kFirst, int kSecond>
  void evaluate(const Perceptron<kCount, kFirst, kSecond, 4>& function) {
    PerRegion first[kFirst];
    PerRegion second[kSecond];
    take_logarithms(factors_, features_);
    apply_layer(features_, function.first.weights[0], function.first.biases, 0, first);
    apply_layer(first, function.second.weights[0], function.second.biases, 0, second);
    apply_layer(second, function.last.weights[0], function.last.biases, -INFINITY, outputs_);
  }
  [[nodiscard]] Values<4> outputs(int x) const {
    const int lane = x - first_;
    return {outputs_[0].of[lane], outputs_[1].of[lane], outputs_[2].of[lane], outputs_[3].of[lane]};
  }

 private:
  PerRegion features_[kCount]{};
  PerRegion outputs_[4];
  Values<kCount> factors_{};  // 0 for a feature that is not a logarithm
  int first_;
};

}  // namespace cudafilters::denoise::cpu
