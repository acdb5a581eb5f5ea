// The stages of the reference.
#pragma once

#include "kernels/denoise/bm3d/curves.h"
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
  int shift = 0;  // of every reference block but the first
};

// For matching on the noisy picture, or on a pilot.
Search search_of(const denoise::Method& method, bool has_pilot);
std::vector<Group> find_groups(const Matrix& guide, const Search& search);
// The most groups whose search areas hold one block.
int deepest_overlap(const Matrix& guide, const Search& search);

struct Pass {
  denoise::Basis basis;
  const denoise::bm3d::LearnedPass* learned;  // with Basis::kPreset
  bool matches;
  int index = 0;
};

struct Channel {
  Matrix noisy;
  double sigma;
  double max_weight;
  RelativeSigma relative_sigma = nullptr;  // for white noise of one level
  IsSettled is_settled = nullptr;          // if no block has settled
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
MotionField find_motion(const Matrix& current, const Matrix& previous);
// Interpolates between samples.
double cubic(const Matrix& plane, double x, double y);
// The luma pixels that one of the channel's samples stands for.
Point subsampling_of(const Image& in, size_t channel);
void write_picture(const std::vector<Matrix>& channels, const Image& in, const Image& out);

}  // namespace cudafilters::reference
