#include "tests/reference/hog.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <numeric>

#include "tests/support/picture.h"

namespace cudafilters::reference {
namespace {

using hog::Norm;
using hog::Params;
using hog::Variant;
using std::numbers::pi;

// A picture's channels, scaled to 8-bit levels. Of two equally strong gradients, the earlier
// channel's wins.
struct Samples {
  Size size;
  std::vector<std::vector<double>> channels;
};

Samples samples_of(const Image& in, Variant variant) {
  Samples samples{{in.planes[0].width, in.planes[0].height}, {}};
  const double unit =
      in.colour == Colour::kYuv ? 1 << (in.sample.bits - 8) : in.sample.highest() / 255.0;
  for (int plane = 0; plane < (in.colour == Colour::kRgb ? 3 : 1); plane++) {
    std::vector<double>& channel = samples.channels.emplace_back();
    for (int y = 0; y < samples.size.height; y++) {
      for (int x = 0; x < samples.size.width; x++)
        channel.push_back(test::level_at(in, plane, x, y) / unit);
    }
  }
  if (variant == Variant::kOpenCv) std::reverse(samples.channels.begin(), samples.channels.end());
  return samples;
}

double opencv_angle(double dx, double dy) {
  const double c =
      std::min(std::abs(dx), std::abs(dy)) / std::max({std::abs(dx), std::abs(dy), 1e-30});
  double angle = 0.9997878413 * c - 0.3258083975 * std::pow(c, 3) + 0.1555786518 * std::pow(c, 5) -
                 0.0443265555 * std::pow(c, 7);
  if (std::abs(dy) > std::abs(dx)) angle = pi / 2 - angle;
  if (dx < 0) angle = pi - angle;
  return dy < 0 ? 2 * pi - angle : angle;
}

struct Vote {
  int bin;
  double own, next;  // for that bin and the one after
};

// OpenCV compares channels in single precision, and near ties must fall as they do there.
double squared_magnitude(double left, double right, double above, double below, Variant variant) {
  if (variant == Variant::kSkimage) return std::pow(right - left, 2) + std::pow(below - above, 2);
  const auto single = [](double value) { return double{static_cast<float>(value)}; };
  const auto square = [&](double a, double b) {
    return single(std::pow(single(single(a) - single(b)), 2));
  };
  return single(square(right, left) + square(below, above));
}

Vote vote_at(const Samples& samples, int x, int y, const Params& params) {
  const int width = samples.size.width;
  const int height = samples.size.height;
  const int across = x > 0 && x < width - 1 ? 1 : 0;
  const int down = y > 0 && y < height - 1 ? 1 : 0;
  double dx = 0;
  double dy = 0;
  double strongest = 0;
  for (const std::vector<double>& channel : samples.channels) {
    const auto at = [&](int column, int row) {
      const double level = channel[static_cast<size_t>(row) * width + column];
      return params.gamma ? std::sqrt(level) : level;
    };
    const double own = squared_magnitude(at(x - across, y), at(x + across, y), at(x, y - down),
                                         at(x, y + down), params.variant);
    if (own <= strongest) continue;
    strongest = own;
    dx = at(x + across, y) - at(x - across, y);
    dy = at(x, y + down) - at(x, y - down);
  }

  const double magnitude = std::sqrt(dx * dx + dy * dy);
  const double bin_width = (params.is_signed ? 2 * pi : pi) / params.bins;
  const auto wrapped = [&](double bin) {
    return (static_cast<int>(bin) + 2 * params.bins) % params.bins;
  };
  if (params.variant == Variant::kSkimage) {
    // A gradient exactly on a bin edge belongs to the bin that begins there.
    return {wrapped(std::floor(std::atan2(dy, dx) / bin_width + 1e-13)), magnitude, 0};
  }
  const double position = opencv_angle(dx, dy) / bin_width - 0.5;
  const double fraction = position - std::floor(position);
  return {wrapped(std::floor(position)), magnitude * (1 - fraction), magnitude * fraction};
}

void normalise(std::vector<double>& block, const Params& params) {
  const auto divide = [&](double divisor) {
    for (double& value : block) value /= divisor;
  };
  const auto squares = [&] {
    return std::inner_product(block.begin(), block.end(), block.begin(), 0.0);
  };
  const auto cap = [&] {
    for (double& value : block) value = std::min<double>(value, params.clip);
  };
  if (params.variant == Variant::kOpenCv) {
    divide(std::sqrt(squares()) + 0.1 * static_cast<double>(block.size()));
    cap();
    divide(std::sqrt(squares()) + 1e-3);
  } else if (params.norm == Norm::kL1 || params.norm == Norm::kL1Sqrt) {
    divide(std::accumulate(block.begin(), block.end(), 0.0) + 1e-5);
    for (double& value : block) value = params.norm == Norm::kL1Sqrt ? std::sqrt(value) : value;
  } else {
    divide(std::sqrt(squares() + 1e-10));
    if (params.norm != Norm::kL2Hys) return;
    cap();
    divide(std::sqrt(squares() + 1e-10));
  }
}

class Votes {
 public:
  Votes(const Samples& samples, const Params& params)
      : params_(params), width_(samples.size.width) {
    for (int y = 0; y < samples.size.height; y++) {
      for (int x = 0; x < width_; x++) votes_.push_back(vote_at(samples, x, y, params));
    }
    const Size block = params.block_pixels();
    for (int y = 0; y < block.height; y++) {
      for (int x = 0; x < block.width; x++) add_shares(x, y);
    }
  }

  [[nodiscard]] std::vector<double> block_at(int left, int top) const {
    std::vector<double> block(params_.block_floats());
    for (const Share& share : shares_) {
      const Vote& vote = votes_[static_cast<size_t>(top + share.y) * width_ + left + share.x];
      block[share.first_bin + vote.bin] += share.weight * vote.own;
      block[share.first_bin + (vote.bin + 1) % params_.bins] += share.weight * vote.next;
    }
    normalise(block, params_);
    return block;
  }

 private:
  // The weight of one of a block's pixels in one of its cells.
  struct Share {
    int x, y, first_bin;
    double weight;
  };

  void add_shares(int x, int y) {
    const auto [cell_width, cell_height] = params_.cell;
    if (params_.variant == Variant::kSkimage) {
      const int cell = y / cell_height * params_.block.width + x / cell_width;
      shares_.push_back({x, y, cell * params_.bins, 1.0 / (cell_width * cell_height)});
      return;
    }
    const auto [width, height] = params_.block_pixels();
    const double sigma = params_.window_sigma > 0 ? params_.window_sigma : (width + height) / 8.0;
    const double gaussian = std::exp(
        -(std::pow(x - width / 2.0, 2) + std::pow(y - height / 2.0, 2)) / (2 * sigma * sigma));
    const auto tent = [](int pixel, int cell, int side) {
      return std::max(0.0, 1 - std::abs((pixel + 0.5) / side - 0.5 - cell));
    };
    for (int cell = 0; cell < params_.block.width * params_.block.height; cell++) {
      const double weight = gaussian * tent(x, cell / params_.block.height, cell_width) *
                            tent(y, cell % params_.block.height, cell_height);
      if (weight > 0) shares_.push_back({x, y, cell * params_.bins, weight});
    }
  }

  Params params_;
  int width_;
  std::vector<Vote> votes_;
  std::vector<Share> shares_;
};

// cv2.resize with INTER_LINEAR_EXACT, of the samples rounded to 8 bits.
Samples resized(const Samples& from, Size size) {
  const auto tap = [](int i, int old_side, int side) {
    const double position =
        std::clamp<double>((i + 0.5) * (1 / (1.0 * side / old_side)) - 0.5, 0, old_side - 1);
    const int first = static_cast<int>(position);
    return std::tuple(first, std::min(first + 1, old_side - 1),
                      std::nearbyint((position - first) * 256) / 256);
  };
  Samples to{size, {}};
  for (const std::vector<double>& channel : from.channels) {
    const auto at = [&](int x, int y) {
      return std::min(std::floor(channel[y * from.size.width + x] + 0.5), 255.0);
    };
    std::vector<double>& out = to.channels.emplace_back();
    for (int y = 0; y < size.height; y++) {
      for (int x = 0; x < size.width; x++) {
        const auto [left, right, across] = tap(x, from.size.width, size.width);
        const auto [top, bottom, down] = tap(y, from.size.height, size.height);
        out.push_back(
            std::floor(std::lerp(std::lerp(at(left, top), at(right, top), across),
                                 std::lerp(at(left, bottom), at(right, bottom), across), down) +
                       0.5));
      }
    }
  }
  return to;
}

// cv2.copyMakeBorder with BORDER_REPLICATE.
Samples padded(const Samples& from, int padding) {
  const auto [width, height] = from.size;
  Samples to{{width + 2 * padding, height + 2 * padding}, {}};
  for (const std::vector<double>& channel : from.channels) {
    std::vector<double>& out = to.channels.emplace_back();
    for (int y = -padding; y < height + padding; y++) {
      for (int x = -padding; x < width + padding; x++)
        out.push_back(channel[std::clamp(y, 0, height - 1) * width + std::clamp(x, 0, width - 1)]);
    }
  }
  return to;
}

}  // namespace

std::vector<double> describe(const Image& in, const Params& params) {
  const Samples samples = samples_of(in, params.variant);
  const Votes votes(samples, params);
  const auto [across, down] = params.blocks(samples.size);
  const bool by_rows = params.variant == Variant::kSkimage;
  std::vector<double> descriptor;
  for (int i = 0; i < across * down; i++) {
    const int x = by_rows ? i % across : i / down;
    const int y = by_rows ? i / across : i % down;
    const std::vector<double> block =
        votes.block_at(x * params.stride.width, y * params.stride.height);
    descriptor.insert(descriptor.end(), block.begin(), block.end());
  }
  return descriptor;
}

std::vector<hog::Detection> score_windows(const Image& in, const hog::Model& model,
                                          const hog::Search& search, double first_scale,
                                          int padding) {
  const Samples frame = samples_of(in, Variant::kOpenCv);
  const Size blocks = model.params.blocks(model.window);
  std::vector<hog::Detection> windows;
  double scale = first_scale;
  for (int level = 0; level < (search.scale_step > 1 ? model.max_levels : 1); level++) {
    const auto nearest = [](double value) { return static_cast<int>(std::nearbyint(value)); };
    const Size own{nearest(frame.size.width / scale), nearest(frame.size.height / scale)};
    const Size size{own.width + 2 * padding, own.height + 2 * padding};
    if (size.width < model.window.width || size.height < model.window.height) break;
    if (2 * own.width < model.window.width || 2 * own.height < model.window.height) break;
    const Votes votes(padded(resized(frame, own), padding), model.params);
    std::map<std::pair<int, int>, std::vector<double>> known;
    const auto score = [&](int left, int top) {
      double sum = model.bias;
      for (ptrdiff_t i = 0; i < ptrdiff_t{blocks.width} * blocks.height; i++) {
        const int x = left + static_cast<int>(i / blocks.height) * model.params.stride.width;
        const int y = top + static_cast<int>(i % blocks.height) * model.params.stride.height;
        std::vector<double>& block = known[{x, y}];
        if (block.empty()) block = votes.block_at(x, y);
        sum = std::inner_product(block.begin(), block.end(), &model.weights[i * block.size()], sum);
      }
      return static_cast<float>(sum);
    };
    for (int y = 0; y + model.window.height <= size.height; y += search.window_stride) {
      for (int x = 0; x + model.window.width <= size.width; x += search.window_stride) {
        windows.push_back({nearest(x * scale), nearest(y * scale),
                           nearest(model.window.width * scale),
                           nearest(model.window.height * scale), score(x, y)});
      }
    }
    scale *= search.scale_step;
  }
  return windows;
}

}  // namespace cudafilters::reference
