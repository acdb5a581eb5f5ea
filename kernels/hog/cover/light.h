// Compares the levels of a frame with the background's, on a sample of their cells.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "kernels/core/image.h"
#include "kernels/core/table.h"

namespace cudafilters::hog::cover {

struct LightChange {
  float gain = 1;
  float offset = 0;

  [[nodiscard]] float operator()(float level) const { return gain * level + offset; }
};

// It works on one plane at a time.
class LightMeter {
 public:
  explicit LightMeter(Size thumbnail);

  void sample(const Table<float>& background, const Table<float>& frame);

  // What would make the background fit the frame, if it does not fit as it is.
  std::optional<LightChange> change();
  // The standard deviation of the difference, where the frame shows the background.
  float noise();
  // The standard deviation of the background.
  [[nodiscard]] float contrast() const;

 private:
  struct Pair {
    float background, frame;
  };

  [[nodiscard]] float share_that_fits(LightChange change) const;
  [[nodiscard]] LightChange refined(LightChange change, float tolerance) const;
  template <typename Value>
  float quantile(float share, Value value);

  std::vector<Pair> pairs_;
  std::vector<float> values_;
};

}  // namespace cudafilters::hog::cover
