// The running mean of the noisy frames, and BM3D on it. Variances are kept for tiles of 4x4.
#include <cmath>
#include <numbers>
#include <utility>

#include "tests/reference/bm3d_stages.h"

namespace cudafilters::reference {
namespace {

constexpr int kTile = 4;
constexpr double kMinVariance = 1.0 / 16;

// Each sample blends read(x, y, across, down) for the four vectors round it. A tile that is just
// as it was has not moved. Where a tile spans two steps, only every other vector is used.
Matrix compensated(const Matrix& input, const Matrix& previous_input, const MotionField& motion,
                   Point subsampling, const std::function<double(int, int, double, double)>& read) {
  const Matrix gaps(input.width(), input.height(),
                    [&](int x, int y) { return std::abs(input(x, y) - previous_input(x, y)); });
  const int steps = std::max(kTile * subsampling.x / 8, 1);
  return {input.width(), input.height(), [&](int x, int y) {
            if (gaps.mean(x - x % kTile, y - y % kTile, kTile) == 0) return read(x, y, 0, 0);
            const double column = (x + 0.5) * subsampling.x / 8 / steps;
            const double row = (y + 0.5) * subsampling.y / 8;
            double sum = 0;
            for (int i = 0; i < 4; i++) {
              const Point at{static_cast<int>(column) + i % 2, static_cast<int>(row) + i / 2};
              sum += (1 - std::abs(column - at.x)) * (1 - std::abs(row - at.y)) *
                     read(x, y, motion[0].nearest(at.x * steps, at.y) / subsampling.x,
                          motion[1].nearest(at.x * steps, at.y) / subsampling.y);
            }
            return sum;
          }};
}

// One channel's merge. Block (x, y) starts at tile (x, y).
class Merge {
 public:
  Merge(const Matrix& input, const Matrix& previous_input, const Matrix& mean,
        const Matrix& variances, Matrix speeds, double sigma, Matrix factors)
      : input_(input),
        speeds_(std::move(speeds)),
        factors_(std::move(factors)),
        sigma_(sigma),
        variances_(input.width() / kTile, input.height() / kTile,
                   [&](int x, int y) { return variances.mean(x * kTile, y * kTile, kTile); }),
        frame_differences_(input.width(), input.height(), [&](int x, int y) {
          return std::pow((input(x, y) - previous_input(x, y)) / sigma, 2);
        }) {
    for (int i = 0; i < columns_ * rows_; i++) {
      const Matrix change(kBlock, kBlock, [&](int x, int y) {
        const Point at{i % columns_ * kTile + x, i / columns_ * kTile + y};
        return (input(at.x, at.y) - mean(at.x, at.y)) / assumed_sigma(i % columns_, i / columns_);
      });
      spectra_.push_back(basis_ * change * basis_.transposed());
    }
  }

  [[nodiscard]] double continuity() const {
    double votes = 0;
    double voters = 0;
    for (int y = 0; y < rows_; y += 4) {
      for (int x = 0; x < columns_; x += 4, voters++)
        votes += shift(x, y) * assumed_sigma(x, y) > kBlock ? 1 : 0;
    }
    return std::clamp((0.45 - votes / voters) / 0.2, 0.0, 1.0);
  }

  // The new mean, and its variances by tile.
  [[nodiscard]] std::array<Matrix, 2> result(double continuity) const {
    Matrix mean = input_;
    Matrix variances(variances_.width(), variances_.height());
    for (int i = 0; i < columns_ * rows_; i++) {
      const Point at{i % columns_, i / columns_};
      const Matrix one_minus_gain = one_minus_gains(at.x, at.y, continuity);
      const Matrix correction =
          basis_.transposed() *
          Matrix(kBlock, kBlock,
                 [&](int u, int v) { return one_minus_gain(u, v) * spectra_[i](u, v); }) *
          basis_;
      for (int j = 0; j < kBlock * kBlock; j++) {
        const Point own{j % kBlock, j / kBlock};
        const Point tile{at.x + own.x / kTile, at.y + own.y / kTile};
        const double weight = window(own.x, at.x, columns_) * window(own.y, at.y, rows_);
        mean(at.x * kTile + own.x, at.y * kTile + own.y) -=
            weight * assumed_sigma(at.x, at.y) * correction(own.x, own.y);
        const double before = std::max(variances_(tile.x, tile.y), kMinVariance);
        const double covariance = (1 - decorrelation(at.x, at.y)) * std::sqrt(before);
        const Matrix after(kBlock, kBlock, [&](int u, int v) {
          const double old = one_minus_gain(u, v);
          return (1 - old) * (1 - old) + old * old * before + 2 * old * (1 - old) * covariance;
        });
        variances(tile.x, tile.y) += weight * after.mean(0, 0, kBlock) / (kTile * kTile);
      }
    }
    return {mean, variances};
  }

 private:
  // A Hann window, which is flat where no other block overlaps.
  static double window(int sample, int block, int blocks) {
    if (sample < kTile ? block == 0 : block == blocks - 1) return 1;
    return std::pow(std::sin(std::numbers::pi * (sample + 0.5) / kBlock), 2);
  }

  // The mean over the regions that the block's four tiles are in.
  [[nodiscard]] double assumed_sigma(int x, int y) const {
    return sigma_ * Matrix(2, 2, [&](int i, int j) {
                      return factors_.nearest((x + i) / 2, (y + j) / 2);
                    }).mean(0, 0, 2);
  }
  [[nodiscard]] double variance(int x, int y) const {
    return std::max(variances_.mean(x, y, 2), kMinVariance);
  }
  [[nodiscard]] double decorrelation(int x, int y) const {
    return std::min(frame_differences_.mean(x * kTile, y * kTile, kBlock) / 0.4, 1.0);
  }
  // The mean of a coefficient's power, in the block and the eight that border it.
  [[nodiscard]] double around(int x, int y, int u, int v, int power) const {
    double sum = 0;
    for (int i = 0; i < 9; i++) {
      const int block = std::clamp(y + i / 3 * 2 - 2, 0, rows_ - 1) * columns_ +
                        std::clamp(x + i % 3 * 2 - 2, 0, columns_ - 1);
      sum += std::pow(spectra_[block](u, v), power);
    }
    return sum / 9;
  }
  // The change in brightness, beyond what chance gives.
  [[nodiscard]] double shift(int x, int y) const {
    return std::sqrt(
        std::max(std::pow(around(x, y, 0, 0, 1), 2) - 6 * (1 + variance(x, y)) / 9, 0.0));
  }

  [[nodiscard]] Matrix one_minus_gains(int x, int y, double continuity) const {
    const Matrix& spectrum = spectra_[y * columns_ + x];
    const double expected = 1 + variance(x, y);
    const double power = Matrix(kBlock, kBlock, [&](int u, int v) {
                           return std::pow(spectrum(u, v), 2);
                         }).mean(0, 0, kBlock);
    const double block_variance = std::max(decorrelation(x, y) * variance(x, y), kMinVariance) +
                                  3 * std::max(power - 1.3 * expected, 0.0) +
                                  std::pow(shift(x, y) * assumed_sigma(x, y) / kBlock / 3, 2);
    const double margin = speeds_((x + 1) * kTile, (y + 1) * kTile) == 0 ? 1.4 : 1.1;
    return {kBlock, kBlock, [&](int u, int v) {
              const double process_noise =
                  0.5 * std::max(around(x, y, u, v, 2) - margin * expected, 0.0) +
                  (u + v == 0 ? 10 * std::pow(shift(x, y), 2) : 0);
              return continuity / (1 + block_variance + process_noise);
            }};
  }

  Matrix input_, speeds_, factors_;
  double sigma_;
  Matrix variances_, frame_differences_;
  Matrix basis_ = dct();
  int columns_ = variances_.width() - 1, rows_ = variances_.height() - 1;
  std::vector<Matrix> spectra_;
};

Matrix brightness_of(const Matrix& first_channel, Colour colour) {
  const double scale = colour == Colour::kRgb ? std::sqrt(3) : 1;
  return {first_channel.width(), first_channel.height(), [&](int x, int y) {
            return std::floor(std::clamp(first_channel(x, y) / scale, 0.0, 255.0) + 0.5);
          }};
}

std::vector<Matrix> denoise_means(std::vector<Channel> channels, const Image& in) {
  const Matrix& luma = channels[0].noisy;
  const Point step = subsampling_of(in, channels.size() - 1);
  const Matrix guide = guide_of(luma, in.colour);
  if (step.x == 1)
    return denoise_layer(channels, guide, true, in.colour, {}, denoise::Estimate::kFinal);
  const Matrix small(luma.width() / step.x, luma.height() / step.y, [&](int x, int y) {
    double sum = 0;
    for (int i = 0; i < step.x * step.y; i++)
      sum += luma(x * step.x + i % step.x, y * step.y + i / step.x);
    return sum / (step.x * step.y);
  });
  std::vector<Matrix> estimates =
      denoise_layer({channels[1], channels[2]}, guide_of(small, in.colour), false, in.colour, {},
                    denoise::Estimate::kFinal);
  estimates.insert(estimates.begin(), denoise_layer({channels[0]}, guide, true, in.colour, {},
                                                    denoise::Estimate::kFinal)[0]);
  return estimates;
}

}  // namespace

double cubic(const Matrix& plane, double x, double y) {
  const auto keys = [](double distance) {
    const double t = std::abs(distance);
    return t < 1 ? (1.25 * t - 2.25) * t * t + 1 : t < 2 ? -0.75 * (t - 1) * (t - 2) * (t - 2) : 0;
  };
  double sum = 0;
  for (int i = 0; i < 16; i++) {
    const Point at{static_cast<int>(std::floor(x)) - 1 + i % 4,
                   static_cast<int>(std::floor(y)) - 1 + i / 4};
    sum += keys(at.x - x) * keys(at.y - y) * plane.nearest(at.x, at.y);
  }
  return sum;
}

Point subsampling_of(const Image& in, size_t channel) {
  return channel == 0 ? Point{1, 1} : Point{1 << in.chroma_shift_x, 1 << in.chroma_shift_y};
}

void TemporalFilter::merge(const Image& shape, const std::vector<Matrix>& inputs,
                           const std::vector<double>& sigmas, const MotionField& motion,
                           const Matrix& factors) {
  const std::vector<Matrix> previous = std::exchange(previous_inputs_, inputs);
  if (previous.empty()) {
    means = inputs;
    for (const Matrix& input : inputs)
      variances.emplace_back(input.width() / kTile, input.height() / kTile,
                             [](int, int) { return 1; });
    return;
  }
  double continuity = 0;
  predictions.clear();
  prior_variances.clear();
  for (size_t i = 0; i < inputs.size(); i++) {
    const Matrix& input = inputs[i];
    const Point step = subsampling_of(shape, i);
    const Matrix mean = compensated(input, previous[i], motion, step,
                                    [&](int x, int y, double across, double down) {
                                      return cubic(means[i], x + across, y + down);
                                    });
    const Matrix priors = compensated(
        input, previous[i], motion, step, [&](int x, int y, double across, double down) {
          const auto tiles = [](double shift) {
            return static_cast<int>(std::floor(shift / kTile + 0.5));
          };
          return variances[i].nearest(x / kTile + tiles(across), y / kTile + tiles(down));
        });
    const Matrix speeds(input.width(), input.height(), [&](int x, int y) {
      const Point at{x * step.x / 8, y * step.y / 8};
      return std::hypot(motion[0].nearest(at.x, at.y), motion[1].nearest(at.x, at.y));
    });
    predictions.push_back(mean);
    prior_variances.push_back(priors);
    const Merge merge(input, previous[i], mean, priors, speeds, sigmas[i], factors);
    if (i == 0) continuity = merge.continuity();
    const std::array result = merge.result(continuity);
    means[i] = result[0];
    variances[i] = result[1];
  }
}

void Video::denoise(const Image& in, const Image& out, const denoise::Params& params) {
  std::vector<Channel> channels;
  std::vector<Matrix> inputs;
  std::vector<double> sigmas;
  for (int i = 0; i < 3 && !in.planes[i].empty(); i++) {
    inputs.push_back(channels.emplace_back(read_channel(in, i, {}, params)).noisy);
    sigmas.push_back(channels.back().sigma);
  }
  MotionField motion = {Matrix(0, 0), Matrix(0, 0)};
  if (!estimates_.empty()) {
    const Matrix without_overshoot = read_channel(in, 0, {}, {.sigma = 0}).noisy;
    motion = find_motion(brightness_of(without_overshoot, in.colour),
                         brightness_of(estimates_[0], in.colour));
  }
  filter_.merge(in, inputs, sigmas, motion);
  for (size_t i = 0; i < channels.size(); i++) {
    channels[i].noisy = filter_.means[i];
    channels[i].relative_sigma = [&tiles = filter_.variances[i]](int /*pass*/, Point at,
                                                                 int /*frequency*/) {
      return std::sqrt(tiles.mean((at.x + 2) / kTile, (at.y + 2) / kTile, 2));
    };
  }
  estimates_ = denoise_means(channels, in);
  write_picture(estimates_, in, out);
}

}  // namespace cudafilters::reference
