// The stages of the reference.
#pragma once

#include <array>

#include "kernels/denoise/bm3d/fitted.h"
#include "tests/reference/bm3d.h"
#include "tests/reference/matrix.h"

namespace cudafilters::reference {

constexpr int kBlock = 8;
constexpr int kMaxWindow = 56;

using Group = std::vector<Point>;

struct Search {
  int step;
  int area;  // candidate positions on a side
  int group_size;
};

std::vector<Group> find_groups(const Matrix& guide, const Search& search);
// The most groups whose search areas hold one block.
int deepest_overlap(const Matrix& guide, const Search& search);

struct Pass {
  denoise::Basis basis;
  const denoise::FittedPass* fitted;  // with Basis::kPreset
  bool matches;
  int index = 0;
};

struct Channel {
  Matrix noisy;
  double sigma;
  double max_weight;
  Deviation deviation = nullptr;  // for white noise of one level
};

// Without a pilot, by a hard threshold.
Matrix filter(const Channel& channel, const Matrix* pilot, const std::vector<Group>& groups,
              const Pass& pass);

// In 8-bit levels. A sample at either end of the range is moved `overshoot` past it.
double mirrored_level(const Image& in, int component, int x, int y, double overshoot = 0);
// Mirrored out to the least size that the method takes.
Channel read_channel(const Image& in, int channel, const denoise::Method& method,
                     const denoise::Params& params);
// Channels of one size share their groups. If the first is luma, later passes match on it.
std::vector<Matrix> denoise_layer(const std::vector<Channel>& channels, const Matrix& guide,
                                  bool is_luma, Colour colour, const denoise::Method& method,
                                  denoise::Estimate estimate);
// From the first channel, in 7 bits centred on zero.
Matrix guide_of(const Matrix& estimate, Colour colour);
Matrix dct();
// Across, then down: for each multiple of 8 pixels, where it was in the previous frame.
std::array<Matrix, 2> find_motion(const Matrix& current, const Matrix& previous);
void write_picture(const std::vector<Matrix>& channels, const Image& in, const Image& out);

}  // namespace cudafilters::reference
