// The vector loops of a search on the CPU.
#pragma once

#include "kernels/hog/cpu/blocks.h"
#include "kernels/hog/pyramid.h"

namespace cudafilters::hog::cpu {

// Computes one row of a pyramid level. `frame` is packed, and `interpolated` is scratch for one of
// its rows plus one pixel.
void resize_row(const Source& frame, Tap row, std::span<const Tap> columns, uint16_t* interpolated,
                uint8_t* out);

// Scores `count` windows whose top blocks are in row `top`, and may write up to kChunk scores more.
// `weights` is indexed by [row of the window][value within a block][column of the window].
void score_row(const BlockRows& blocks, int top, Size window, const float* weights, int count,
               float* scores);

}  // namespace cudafilters::hog::cpu
