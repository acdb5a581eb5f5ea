// The stages that work region by region on measured noise: the choice of levels, and the blend.
#pragma once

#include <optional>

#include "tests/reference/noise.h"

namespace cudafilters::reference {

// What the earlier frames say of a channel. All three have a value for each sample.
struct History {
  Matrix previous_input, prediction, prior_variances;
  MotionField motion;
};

// One channel of a frame. Its tables have a value for each region of 8x8 samples.
class Regions {
 public:
  Regions(const Image& in, int channel, TrackedNoise noise, std::optional<History> history);

  // These are shares of the noise where it peaks, as in denoise::Levels.
  struct Levels {
    Matrix noise, merge, fine, coarse;
  };
  [[nodiscard]] const Levels& levels() const { return levels_; }

  // `variances` are those of the tiles after the merge. The last two are not read without history.
  [[nodiscard]] Matrix blend(const Matrix& estimate, const Matrix& previous_output,
                             const Matrix& variances) const;

 private:
  [[nodiscard]] bool is_plain() const;
  [[nodiscard]] double peak() const;
  [[nodiscard]] double sigma(Point region) const;
  [[nodiscard]] double band_variance(Point region, int band) const;
  [[nodiscard]] double level_at(Point region) const;
  [[nodiscard]] Vector motion_at(Point region) const;
  [[nodiscard]] Vector texture_features(Point region, int side) const;
  [[nodiscard]] Vector residual_features(Point region, int side) const;
  [[nodiscard]] Vector level_features(Point region) const;
  [[nodiscard]] Vector moment_features(const Matrix& difference, Point region, int side) const;
  [[nodiscard]] Vector blend_features(const Matrix& estimate, const Matrix& previous_output,
                                      const Matrix& variances, Point region) const;

  int channel_;
  Point subsampling_;
  Matrix input_, brightness_;
  TrackedNoise noise_;
  std::optional<History> history_;
  Levels levels_;
};

// Bilinearly, to four times the size.
Matrix upsampled(const Matrix& tiles);

}  // namespace cudafilters::reference
