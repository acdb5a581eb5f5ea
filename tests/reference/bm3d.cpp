#include <algorithm>
#include <cmath>

#include "tests/reference/bm3d_stages.h"

namespace cudafilters::reference {
namespace {

using denoise::Basis;
using denoise::Method;
using denoise::Preset;

std::vector<Pass> passes_of(const Method& method) {
  const bool is_best = method.preset == Preset::kBest;
  if (method.basis != Basis::kPreset) {
    return {{method.basis, nullptr, true}, {method.basis, nullptr, is_best}};
  }
  if (!is_best || method.group_size == 4) {
    return {{Basis::kBior, nullptr, true}, {Basis::kDct, nullptr, is_best}};
  }
  std::vector<Pass> passes;
  for (const denoise::bm3d::LearnedPass& pass : denoise::bm3d::learned_passes()) {
    passes.push_back({Basis::kPreset, &pass, pass.matches});
  }
  return passes;
}

double steps_per_level(const Image& image) { return std::pow(2, image.sample.bits - 8); }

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

// Rows are the filtered channels, columns the picture's components.
Matrix colour_basis(Colour colour) {
  constexpr double kOpponent[3][3] = {{1, 1, 1}, {1, 0, -1}, {1, -2, 1}};
  return Matrix(3, 3,
                [&](int x, int y) {
                  return colour == Colour::kRgb ? kOpponent[y][x] : static_cast<double>(x == y);
                })
      .with_unit_rows();
}

bool is_wide(const Method& method) {
  return search_of(method, true).area > kMaxWindow || method.basis == Basis::kFourier;
}

double max_weight(const Matrix& noisy, const Method& method) {
  // Within one window, all the weights at a block's corner fit 16 bits.
  return is_wide(method) ? 255
                         : std::min(255, 65535 / deepest_overlap(noisy, search_of(method, true)));
}

// Where the picture has settled, the default step is 8, and groups have their 8 nearest blocks.
std::vector<Group> needed(std::vector<Group> groups, const Channel& channel, const Method& method) {
  if (!channel.is_settled || method.preset != Preset::kBalanced || method.block_step > 0 ||
      search_of(method, false).group_size != 16 || is_wide(method))
    return groups;
  const auto is_on_grid = [](int at, int size) { return at % 8 == 0 || at == size - kBlock; };
  std::erase_if(groups, [&](const Group& group) {
    const Point at = group.front();
    return channel.is_settled(at) &&
           !(is_on_grid(at.x, channel.noisy.width()) && is_on_grid(at.y, channel.noisy.height()));
  });
  for (Group& group : groups) {
    if (channel.is_settled(group.front())) group.resize(8);
  }
  return groups;
}

}  // namespace

Search search_of(const Method& method, bool has_pilot) {
  const int preset_step = method.preset == Preset::kFast ? 7 : 4;
  const int step = method.block_step > 0 ? method.block_step : preset_step;
  const int radius = std::min(method.search_radius, kMaxImageSide);
  const int preset_area = method.preset == Preset::kBest && has_pilot ? 48 : 32;
  return {step, radius > 0 ? std::max(8, (3 * step + 2 * radius + 3) / 2 * 2) : preset_area,
          method.group_size > 0 ? method.group_size : 16,
          has_pilot ? std::min({step / 2, kBlock - step, radius > 0 ? radius : kBlock}) : 0};
}

double mirrored_level(const Image& in, int component, int x, int y, double overshoot) {
  const auto mirror = [](int at, int size) {
    return std::min(at % (2 * size), 2 * size - 1 - at % (2 * size));
  };
  const Plane& plane = in.planes[component];
  const int level = in.sample.load(&plane.at(mirror(x, plane.width), mirror(y, plane.height)));
  if (level == 0) return -overshoot;
  return level / steps_per_level(in) + (level == in.sample.highest() ? overshoot : 0);
}

Matrix guide_of(const Matrix& estimate, Colour colour) {
  const double scale = colour == Colour::kRgb ? 2 * std::sqrt(3) : 2;
  return {estimate.width(), estimate.height(), [&](int x, int y) {
            return std::clamp(std::floor(estimate(x, y) / scale), 0.0, 127.0) - 64;
          }};
}

Channel read_channel(const Image& in, int channel, const Method& method,
                     const denoise::Params& params) {
  const auto sigma_of = [&](int which) {
    return params.strength *
           (which > 0 && params.chroma_sigma >= 0 ? params.chroma_sigma : params.sigma);
  };
  const double overshoot = std::min(0.5 * sigma_of(in.colour == Colour::kRgb ? 0 : channel), 64.0);
  const int least_side = search_of(method, false).group_size > 16 ? 13 : 11;
  const auto side = [&](int size) { return std::max(size, least_side); };
  const Matrix colours = colour_basis(in.colour);
  const Matrix noisy(side(in.planes[channel].width), side(in.planes[channel].height),
                     [&](int x, int y) {
                       double sum = 0;
                       for (int i = 0; i < 3; i++) {
                         if (colours(i, channel) == 0) continue;
                         sum += colours(i, channel) * mirrored_level(in, i, x, y, overshoot);
                       }
                       return sum;
                     });
  return {noisy, sigma_of(channel), max_weight(noisy, method)};
}

std::vector<Matrix> denoise_layer(const std::vector<Channel>& channels, const Matrix& guide,
                                  bool is_luma, Colour colour, const Method& method,
                                  denoise::Estimate estimate) {
  std::vector<Matrix> estimates;
  estimates.reserve(channels.size());
  for (const Channel& channel : channels) estimates.push_back(channel.noisy);
  std::vector<Group> groups = find_groups(guide, search_of(method, false));
  std::vector<Pass> passes = passes_of(method);
  for (size_t pass = 0; pass < (estimate == denoise::Estimate::kBasic ? 1 : passes.size());
       pass++) {
    passes[pass].index = static_cast<int>(pass);
    if (pass > 0 && passes[pass].matches) {
      groups =
          find_groups(is_luma ? guide_of(estimates[0], colour) : guide, search_of(method, true));
    }
    for (size_t i = 0; i < channels.size(); i++) {
      if (channels[i].sigma == 0) continue;
      estimates[i] = filter(channels[i], pass > 0 ? &estimates[i] : nullptr,
                            needed(groups, channels[i], method), passes[pass]);
    }
  }
  return estimates;
}

void write_picture(const std::vector<Matrix>& channels, const Image& in, const Image& out) {
  const Matrix colours = colour_basis(in.colour);
  for (int component = 0; component < 4; component++) {
    const Plane& plane = out.planes[component];
    for (int i = 0; i < plane.width * plane.height; i++) {
      const Point at{i % plane.width, i / plane.width};
      double level = component == Image::kAlpha ? mirrored_level(in, component, at.x, at.y, 0) : 0;
      for (int channel = 0; component != Image::kAlpha && channel < 3; channel++) {
        const double share = colours(component, channel);
        if (share != 0) level += share * channels[channel](at.x, at.y);
      }
      const int steps = static_cast<int>(std::lround(level * steps_per_level(in)));
      in.sample.store(&plane.at(at.x, at.y), std::clamp(steps, 0, in.sample.highest()));
    }
  }
}

void denoise(const Image& in, const Image& out, const Method& method,
             const denoise::Params& params) {
  const int count = in.planes[1].empty() ? 1 : 3;
  const int full_size = in.chroma_shift_x + in.chroma_shift_y > 0 ? 1 : count;
  std::vector<Matrix> estimates;
  for (const auto& [first, end] : {std::pair{0, full_size}, std::pair{full_size, count}}) {
    std::vector<Channel> channels;
    for (int i = first; i < end; i++) channels.push_back(read_channel(in, i, method, params));
    if (channels.empty()) continue;
    const Matrix guide(channels[0].noisy.width(), channels[0].noisy.height(),
                       [&, first = first](int x, int y) { return guide_at(in, first, x, y); });
    for (const Matrix& estimate :
         denoise_layer(channels, guide, first == 0, in.colour, method, params.estimate))
      estimates.push_back(estimate);
  }
  write_picture(estimates, in, out);
}

Matrix denoise(const Matrix& noisy, double sigma, const RelativeSigma& relative_sigma,
               const IsSettled& is_settled, const Method& method) {
  return denoise_layer({{noisy, sigma, max_weight(noisy, method), relative_sigma, is_settled}},
                       guide_of(noisy, Colour::kGrey), true, Colour::kGrey, method,
                       denoise::Estimate::kFinal)
      .front();
}

}  // namespace cudafilters::reference
