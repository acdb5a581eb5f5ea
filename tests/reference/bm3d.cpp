#include <algorithm>
#include <cmath>

#include "tests/reference/bm3d_stages.h"

namespace cudafilters::reference {
namespace {

using bm3d::Basis;
using bm3d::Method;
using bm3d::Preset;

Search search_of(const Method& method) {
  const int preset_step = method.preset == Preset::kFast   ? 7
                          : method.preset == Preset::kBest ? 3
                                                           : 4;
  const int step = method.block_step > 0 ? method.block_step : preset_step;
  const int radius = std::min(method.search_radius, kMaxImageSide);
  const int preset_area = method.preset == Preset::kBest ? 48 : 32;
  return {step, radius > 0 ? std::max(8, (3 * step + 2 * radius + 3) / 2 * 2) : preset_area,
          method.group_size > 0 ? method.group_size : 16};
}

std::vector<Pass> passes_of(const Method& method) {
  const bool is_best = method.preset == Preset::kBest;
  if (method.basis != Basis::kPreset) {
    return {{method.basis, nullptr, true}, {method.basis, nullptr, is_best}};
  }
  if (!is_best || method.group_size == 4) {
    return {{Basis::kBior, nullptr, true}, {Basis::kDct, nullptr, is_best}};
  }
  std::vector<Pass> passes;
  for (const bm3d::FittedPass& pass : bm3d::fitted_passes()) {
    passes.push_back({Basis::kPreset, &pass, pass.matches});
  }
  return passes;
}

double steps_per_level(const Image& image) { return std::pow(2, image.sample.bits - 8); }

// In 8-bit levels. A sample at either end of the range is moved `overshoot` past it.
double mirrored_level(const Image& in, int component, int x, int y, double overshoot = 0) {
  const auto mirror = [](int at, int size) {
    return std::min(at % (2 * size), 2 * size - 1 - at % (2 * size));
  };
  const Plane& plane = in.planes[component];
  const int level = in.sample.load(&plane.at(mirror(x, plane.width), mirror(y, plane.height)));
  if (level == 0) return -overshoot;
  return level / steps_per_level(in) + (level == in.sample.highest() ? overshoot : 0);
}

// Luma at the channel's resolution, in 7 bits centred on zero.
double guide_at(const Image& in, int channel, int x, int y) {
  const int across = channel > 0 ? 1 << in.chroma_shift_x : 1;
  const int down = channel > 0 ? 1 << in.chroma_shift_y : 1;
  const int planes = in.colour == Colour::kRgb ? 3 : 1;
  double sum = 0;
  for (int plane = 0; plane < planes; plane++) {
    for (int i = 0; i < across * down; i++) {
      sum += mirrored_level(in, plane, x * across + i % across, y * down + i / across);
    }
  }
  return std::floor(sum / (2 * planes * across * down)) - 64;
}

// The same from an estimate of the first channel.
Matrix guide_of(const Matrix& estimate, Colour colour) {
  const double scale = colour == Colour::kRgb ? 2 * std::sqrt(3) : 2;
  return {estimate.width(), estimate.height(), [&](int x, int y) {
            return std::clamp(std::floor(estimate(x, y) / scale), 0.0, 127.0) - 64;
          }};
}

// Rows are the filtered channels, columns the picture's components.
Matrix colour_basis(Colour colour) {
  constexpr double kOpponent[3][3] = {{1, 1, 1}, {1, 0, -1}, {1, -2, 1}};
  return Matrix(3, 3,
                [&](int x, int y) {
                  return colour == Colour::kRgb ? kOpponent[y][x] : static_cast<double>(x == y);
                })
      .with_unit_rows();
}

Channel read_channel(const Image& in, int channel, const Method& method,
                     const bm3d::Params& params) {
  const auto sigma_of = [&](int which) {
    return params.strength *
           (which > 0 && params.chroma_sigma >= 0 ? params.chroma_sigma : params.sigma);
  };
  const double overshoot = std::min(0.5 * sigma_of(in.colour == Colour::kRgb ? 0 : channel), 64.0);
  const Search search = search_of(method);
  const int least_side = search.group_size > 16 ? 13 : 11;
  const Matrix colours = colour_basis(in.colour);
  const Matrix noisy(std::max(in.planes[channel].width, least_side),
                     std::max(in.planes[channel].height, least_side), [&](int x, int y) {
                       double sum = 0;
                       for (int i = 0; i < 3; i++) {
                         if (colours(i, channel) == 0) continue;
                         sum += colours(i, channel) * mirrored_level(in, i, x, y, overshoot);
                       }
                       return sum;
                     });
  // Within one window, all the weights at a block's corner fit 16 bits.
  const bool is_wide = search.area > kMaxWindow || method.basis == Basis::kFourier;
  const int max_weight = is_wide ? 255 : std::min(255, 65535 / deepest_overlap(noisy, search));
  return {noisy, sigma_of(channel), static_cast<double>(max_weight)};
}

// Channels of one size share their groups. Those of luma's size follow its estimate.
std::vector<Matrix> denoise_layer(const Image& in, int first, int end, const Method& method,
                                  const bm3d::Params& params) {
  std::vector<Channel> channels;
  std::vector<Matrix> estimates;
  for (int i = first; i < end; i++) {
    estimates.push_back(channels.emplace_back(read_channel(in, i, method, params)).noisy);
  }
  const Search search = search_of(method);
  std::vector<Group> groups = find_groups({estimates[0].width(), estimates[0].height(),
                                           [&](int x, int y) { return guide_at(in, first, x, y); }},
                                          search);
  const std::vector<Pass> passes = passes_of(method);
  for (size_t pass = 0; pass < (params.estimate == bm3d::Estimate::kBasic ? 1 : passes.size());
       pass++) {
    if (pass > 0 && passes[pass].matches && first == 0) {
      groups = find_groups(guide_of(estimates[0], in.colour), search);
    }
    for (size_t i = 0; i < channels.size(); i++) {
      if (channels[i].sigma == 0) continue;
      estimates[i] = filter(channels[i], pass > 0 ? &estimates[i] : nullptr, groups, passes[pass]);
    }
  }
  return estimates;
}

}  // namespace

void denoise(const Image& in, const Image& out, const Method& method, const bm3d::Params& params) {
  const int count = in.planes[1].empty() ? 1 : 3;
  const int full_size = in.chroma_shift_x + in.chroma_shift_y > 0 ? 1 : count;
  std::vector<Matrix> channels = denoise_layer(in, 0, full_size, method, params);
  if (full_size < count) {
    const std::vector<Matrix> chroma = denoise_layer(in, full_size, count, method, params);
    channels.insert(channels.end(), chroma.begin(), chroma.end());
  }
  const Matrix colours = colour_basis(in.colour);
  for (int component = 0; component < 4; component++) {
    const Plane& plane = out.planes[component];
    for (int i = 0; i < plane.width * plane.height; i++) {
      const Point at{i % plane.width, i / plane.width};
      double level = component == Image::kAlpha ? in.planes[component].at(at.x, at.y) : 0;
      for (int channel = 0; component != Image::kAlpha && channel < 3; channel++) {
        const double share = colours(component, channel);
        if (share != 0) level += share * channels[channel](at.x, at.y);
      }
      const int steps = static_cast<int>(std::lround(level * steps_per_level(in)));
      in.sample.store(&plane.at(at.x, at.y), std::clamp(steps, 0, in.sample.highest()));
    }
  }
}

}  // namespace cudafilters::reference
