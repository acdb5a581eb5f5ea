#include "tests/reference/regions.h"

#include <utility>

namespace cudafilters::reference {
namespace {

using denoise::kFitted;
using ValueAt = std::function<double(int x, int y)>;

constexpr int kTile = 4;

double log_share(double variance, double reference) {
  return std::log(variance / reference + 0.01) / 2;
}

Matrix minus(const Matrix& a, const Matrix& b) {
  return {a.width(), a.height(), [&](int x, int y) { return a(x, y) - b(x, y); }};
}

// Of the tile that a sample is in.
double tile_mean(const Matrix& plane, int x, int y) {
  return plane.mean(x - x % kTile, y - y % kTile, kTile);
}

// The mean over the samples of side x side tiles from `first` on. The plane's last tiles are
// repeated.
double mean_of_tiles(const Matrix& plane, Point first, int side, const ValueAt& value) {
  const auto inside = [](int at, int size) {
    return std::clamp(at >> 2, 0, size / kTile - 1) * kTile + (at & 3);
  };
  return Matrix(side * kTile, side * kTile,
                [&](int x, int y) {
                  return value(inside(first.x * kTile + x, plane.width()),
                               inside(first.y * kTile + y, plane.height()));
                })
      .mean(0, 0, side * kTile);
}

// The same for tiles that are centred on a region.
double mean_round(const Matrix& plane, Point region, int side, const ValueAt& value) {
  return mean_of_tiles(plane, {2 * region.x + 1 - side / 2, 2 * region.y + 1 - side / 2}, side,
                       value);
}

double power(const Matrix& plane, Point region, int side, int exponent) {
  return mean_round(plane, region, side,
                    [&](int x, int y) { return std::pow(plane(x, y), exponent); });
}

double power_of_tile_means(const Matrix& plane, Point region, int side) {
  return mean_round(plane, region, side,
                    [&](int x, int y) { return std::pow(tile_mean(plane, x, y), 2); });
}

double log_kurtosis(const Matrix& plane, Point region, int side, double sigma) {
  const double floor = std::pow(0.1 * sigma * sigma, 2);
  return std::log((power(plane, region, side, 4) / 3 + floor) /
                  (std::pow(power(plane, region, side, 2), 2) + floor));
}

// The square of a Haar coefficient of the 2x2 samples that (x, y) is among.
double haar_power(const Matrix& plane, int x, int y, int across, int down) {
  x -= x % 2;
  y -= y % 2;
  const double sum = plane(x, y) + across * plane(x + 1, y) + down * plane(x, y + 1) +
                     across * down * plane(x + 1, y + 1);
  return sum * sum / 4;
}

// `position` counts samples, and the table has a value for each `step` of them.
double bilinear(const Matrix& table, double x, double y, double step) {
  const double column = x / step - 0.5;
  const double row = y / step - 0.5;
  const Point at{static_cast<int>(std::floor(column)), static_cast<int>(std::floor(row))};
  const auto line = [&](int down) {
    return std::lerp(table.nearest(at.x, down), table.nearest(at.x + 1, down), column - at.x);
  };
  return std::lerp(line(at.y), line(at.y + 1), row - at.y);
}

}  // namespace

Matrix upsampled(const Matrix& tiles) {
  return {tiles.width() * kTile, tiles.height() * kTile,
          [&](int x, int y) { return bilinear(tiles, x + 0.5, y + 0.5, kTile); }};
}

Regions::Regions(const Image& in, int channel, TrackedNoise noise, std::optional<History> history)
    : channel_(channel),
      subsampling_(subsampling_of(in, channel)),
      input_(padded_channel(in, channel)),
      brightness_(padded_channel(in, 0)),
      noise_(std::move(noise)),
      history_(noise_.continues ? std::move(history) : std::nullopt),
      levels_{{0, 0}, {0, 0}, {0, 0}, {0, 0}} {
  brightness_ =
      Matrix(brightness_.width() / kTile, brightness_.height() / kTile, [&](int x, int y) {
        return brightness_.mean(x * kTile, y * kTile, kTile) /
               std::sqrt(in.colour == Colour::kRgb ? 3 : 1);
      });
  const Matrix level((input_.width() + 7) / 8, (input_.height() + 7) / 8, [&](int x, int y) {
    return level_at({x, y});
  });
  levels_ = {level, level, level, level};
  for (int i = 0; i < level.width() * level.height(); i++) {
    const Point at{i % level.width(), i / level.width()};
    const Vector outputs = evaluate(kFitted.levels, level_features(at));
    levels_.merge(at.x, at.y) *= is_plain() ? 1 : std::clamp(std::exp(outputs[0]), 0.25, 4.0);
    levels_.fine(at.x, at.y) *= is_plain() ? 1 : sigmoid(outputs[1]);
    levels_.coarse(at.x, at.y) *= sigmoid(outputs[2]);
  }
}

bool Regions::is_plain() const {
  return noise_.model.uncertainty < std::log(0.13) &&
         std::abs(band_mean(0, noise_.model.fine) - band_mean(3, noise_.model.fine)) < 0.08;
}

double Regions::peak() const {
  double highest = -HUGE_VAL;
  for (int bin = 0; bin < 8; bin++)
    highest = std::max(highest, noise_.model.level_function(bin, 0));
  return std::exp(highest);
}

double Regions::sigma(Point region) const {
  return overall_sigma(noise_.model.fine) * levels_.noise(region.x, region.y) * peak();
}

double Regions::band_variance(Point region, int band) const {
  return std::pow(
      std::exp(band_mean(band, noise_.model.fine)) * levels_.noise(region.x, region.y) * peak(), 2);
}

double Regions::level_at(Point region) const {
  const double brightness = brightness_.mean((2 * region.x + 1) * subsampling_.x - 1,
                                             (2 * region.y + 1) * subsampling_.y - 1, 2);
  const Matrix shares(8, 1,
                      [&](int bin, int) { return std::exp(noise_.model.level_function(bin, 0)); });
  return bilinear(shares, brightness, 0, 32) / peak();
}

// The speed at the corners, their spread, and the speed a step further out.
Vector Regions::motion_at(Point region) const {
  const auto corners = [&](int axis, int reach) {
    return Matrix(2, 2, [&](int x, int y) {
      return history_.value().motion[axis].nearest(
          (region.x - reach + x * (1 + 2 * reach)) * subsampling_.x,
          (region.y - reach + y * (1 + 2 * reach)) * subsampling_.y);
    });
  };
  const auto speed = [&](int reach, bool less_mean) {
    const std::array parts = {corners(0, reach), corners(1, reach)};
    return Matrix(2, 2,
                  [&](int x, int y) {
                    double size = 1;
                    for (const Matrix& part : parts)
                      size += std::abs(part(x, y) - (less_mean ? part.mean(0, 0, 2) : 0));
                    return std::log(size);
                  })
        .mean(0, 0, 2);
  };
  return {speed(0, false), speed(0, true), speed(1, false)};
}

Vector Regions::texture_features(Point region, int side) const {
  const auto middle = [&](int x, int y) {
    return std::pow(input_.mean(x - x % 2, y - y % 2, 2) - tile_mean(input_, x, y), 2) * 16 / 3;
  };
  const auto fine = [&](int x, int y) {
    return (haar_power(input_, x, y, -1, 1) + haar_power(input_, x, y, 1, -1)) / 2;
  };
  const auto diagonal = [&](int x, int y) { return haar_power(input_, x, y, -1, -1); };
  const double among_tiles =
      power_of_tile_means(input_, region, side) - std::pow(power(input_, region, side, 1), 2);
  Vector features = {
      log_share(among_tiles * 16 * side * side / (side * side - 1), band_variance(region, 0)),
      log_share(mean_round(input_, region, side, middle), band_variance(region, 1)),
      log_share(mean_round(input_, region, side, fine), band_variance(region, 2)),
      log_share(mean_round(input_, region, side, diagonal), band_variance(region, 3))};
  for (int band = 1; side == 4 && band <= 2; band++) {
    double least = HUGE_VAL;
    for (int i = 0; i < 4; i++) {
      const Point quadrant{2 * (region.x + i % 2) - 1, 2 * (region.y + i / 2) - 1};
      least =
          std::min(least, mean_of_tiles(input_, quadrant, 2, band == 1 ? ValueAt(middle) : fine));
    }
    features.push_back(log_share(least, band_variance(region, band)));
  }
  return features;
}

Vector Regions::residual_features(Point region, int side) const {
  const History& history = history_.value();
  const Matrix residual = minus(input_, history.prediction);
  const double variance = std::pow(sigma(region), 2);
  Vector features = {
      log_share(power(residual, region, side, 2), variance),
      log_share(16 * power_of_tile_means(residual, region, side), band_variance(region, 0)),
      log_share(std::pow(4 * side * power(residual, region, side, 1), 2), band_variance(region, 0)),
      log_share(power(minus(input_, history.previous_input), region, side, 2), variance)};
  if (side == 2) {
    append(features, {log_kurtosis(residual, region, side, sigma(region)),
                      log_share(power(history.prior_variances, region, side, 1), 1)});
  }
  return features;
}

Vector Regions::level_features(Point region) const {
  Vector features = noise_.context;
  append(features, {std::log(levels_.noise(region.x, region.y) * peak()),
                    channel_ == 0 ? brightness_(2 * region.x, 2 * region.y) / 128 : 0});
  for (const int side : {2, 4}) append(features, texture_features(region, side));
  if (!history_) {
    append(features, Vector(13));
    return features;
  }
  for (const int side : {2, 4}) append(features, residual_features(region, side));
  append(features, motion_at(region));
  return features;
}

Vector Regions::moment_features(const Matrix& difference, Point region, int side) const {
  return {log_share(4 * power(difference, region, side, 2), std::pow(sigma(region), 2)),
          log_share(64 * power_of_tile_means(difference, region, side), band_variance(region, 0)),
          log_share(std::pow(4 * side * power(difference, region, side, 1), 2),
                    band_variance(region, 0)),
          log_kurtosis(difference, region, side, sigma(region))};
}

Vector Regions::blend_features(const Matrix& estimate, const Matrix& previous_output,
                               const Matrix& variances, Point region) const {
  const Matrix removed = minus(input_, estimate);
  const Matrix detail(estimate.width(), estimate.height(),
                      [&](int x, int y) { return estimate(x, y) - tile_mean(estimate, x, y); });
  const double variance = std::pow(sigma(region), 2);
  const auto correlation = [&](const Matrix& other, int side) {
    return mean_round(removed, region, side,
                      [&](int x, int y) { return removed(x, y) * other(x, y); }) /
           std::sqrt((power(removed, region, side, 2) + variance / 100) *
                     (power(other, region, side, 2) + variance / 100));
  };
  const double level = levels_.noise(region.x, region.y);
  const double boost = is_plain() ? 1
                                  : std::clamp(std::exp(evaluate(kFitted.shape, noise_.context)[0]),
                                               std::exp(-3), 4.0);

  Vector features = noise_.context;
  features.push_back(log_share(std::pow(boost * levels_.fine(region.x, region.y) / level, 2), 1));
  for (const int side : {2, 4}) {
    append(features, moment_features(removed, region, side));
    append(features,
           {log_share(power(detail, region, side, 2), variance), correlation(detail, side)});
  }
  if (!history_) {
    append(features, Vector(15));
    return features;
  }
  const Matrix change = minus(previous_output, estimate);
  for (const int side : {2, 4}) {
    append(features, moment_features(change, region, side));
    features.push_back(correlation(change, side));
  }
  append(features,
         {std::log(levels_.merge(region.x, region.y) / level),
          log_share(variances.mean(2 * region.x, 2 * region.y, 2), 1),
          log_share(power(minus(input_, history_->previous_input), region, 2, 2), variance),
          motion_at(region)[0], motion_at(region)[2]});
  return features;
}

Matrix Regions::blend(const Matrix& estimate, const Matrix& previous_output,
                      const Matrix& variances) const {
  constexpr std::array kLeans = {0.0, 0.9, 0.8, 0.0};
  const double lean =
      history_ ? std::clamp((0.17 - std::exp(noise_.model.uncertainty)) / 0.07, 0.0, 1.0) : 0;
  // The four weights.
  std::vector tables(4, levels_.noise);
  for (int i = 0; i < tables[0].width() * tables[0].height(); i++) {
    const Point at{i % tables[0].width(), i / tables[0].width()};
    const Vector outputs =
        evaluate(kFitted.blend, blend_features(estimate, previous_output, variances, at));
    for (int j = 0; j < 4; j++) tables[j](at.x, at.y) = sigmoid(outputs[j] + lean * kLeans[j]);
    tables[3](at.x, at.y) *= history_ ? 0.85 : 0;
  }
  const Matrix removed = minus(input_, estimate);
  const Matrix low = upsampled({input_.width() / kTile, input_.height() / kTile, [&](int x, int y) {
                                  return removed.mean(x * kTile, y * kTile, kTile);
                                }});
  return {
      input_.width(), input_.height(), [&](int x, int y) {
        const auto weight = [&](int i) { return tables[i](x / kBlock, y / kBlock); };
        const Point region{x / kBlock, y / kBlock};
        double spot = 0;
        for (int i = 0; i < 4; i++)
          spot = std::max(spot, 4 * std::abs(removed.mean(x - i % 2, y - i / 2, 2)));
        const double variance = 1.2 * band_variance(region, 0) + 1.19 * band_variance(region, 1) +
                                1.23 * band_variance(region, 2) + 0.38 * band_variance(region, 3);
        const double size = std::pow(spot / (3.7 * std::sqrt(variance)), 12);
        const double change = previous_output(x, y) - estimate(x, y);
        const double rest = weight(1) * removed(x, y) * size / (1 + size) + weight(2) * low(x, y) +
                            weight(3) * change / (1 + std::pow(change / (2 * sigma(region)), 2));
        return estimate(x, y) + std::lerp(rest, removed(x, y), weight(0));
      }};
}

}  // namespace cudafilters::reference
