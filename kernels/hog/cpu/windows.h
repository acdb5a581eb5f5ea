// The vector loops of a search on the CPU.
#pragma once

#include "kernels/hog/cpu/blocks.h"
#include "kernels/hog/pyramid.h"

namespace cudafilters::hog::cpu {

// `frame` is packed, and `mixed` has room for a row of it and a pixel more.
void resize_row(const Source& frame, Tap row, std::span<const Tap> columns, uint16_t* mixed,
                uint8_t* out);

// Scores `count` windows whose top blocks are in row `top`, and may write up to a chunk more.
// `weights` goes by the window's rows, then a block's values, then the window's columns.
void score_row(const BlockRows& blocks, int top, Size window, const float* weights, int count,
               float* scores);

}  // namespace cudafilters::hog::cpu
