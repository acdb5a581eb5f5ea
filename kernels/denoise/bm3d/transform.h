// The 2D transform of a block, as matrices, so that every basis runs through the same code.
#pragma once

#include "kernels/denoise/bm3d/curves.h"
#include "kernels/denoise/denoise.h"
#include "kernels/denoise/planes.h"

namespace cudafilters::denoise::bm3d {

// Along one axis, at[to][from] is the share of the variance at DCT frequency `from` that falls on
// frequency `to` of another basis.
struct BasisChange {
  float at[kBlock][kBlock];
};

// Each matrix is applied along rows and along columns.
struct Transform {
  // [frequency][sample]. Each row has length 1, and the first one takes the mean.
  float forward[kBlock][kBlock];
  // [sample][frequency]. It is only applied to the noise that is removed, so a learned one need not
  // be exact.
  float inverse[kBlock][kBlock];
  BasisChange from_dct;
};

// Of any basis but kPreset. kFourier is complex, so it gets only `from_dct`.
Transform make_transform(Basis basis);
Transform make_transform(const LearnedPass& pass);

}  // namespace cudafilters::denoise::bm3d
