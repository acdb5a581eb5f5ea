// Vertical filtering in single precision. Each thread computes a 4x4 patch, so that one load brings
// four neighbouring samples and serves four rows of results.
#pragma once

#include "kernels/blur/cuda/stages.h"
#include "kernels/core/cuda/warp.cuh"

namespace cudafilters::blur::cuda {

constexpr int kPatch = 4;
constexpr int kWarpSamples = kPatch * kWarpSize;

__device__ inline void add_scaled(float4& sum, float weight, float4 value) {
  sum = {fmaf(weight, value.x, sum.x), fmaf(weight, value.y, sum.y), fmaf(weight, value.z, sum.z),
         fmaf(weight, value.w, sum.w)};
}

__device__ inline float element(float4 vector, int index) {
  return index == 0 ? vector.x : index == 1 ? vector.y : index == 2 ? vector.z : vector.w;
}

struct Patch {
  float4 rows[kPatch] = {};

  [[nodiscard]] __device__ float4 column(int x) const {
    return {element(rows[0], x), element(rows[1], x), element(rows[2], x), element(rows[3], x)};
  }
};

__device__ inline float tap(const Axis& axis, int offset) {
  // The index is clamped instead of tested, so that neighbouring loads can overlap.
  const float nearest = axis.taps[min(axis.radius + abs(offset), 2 * axis.radius)];
  return abs(offset) <= axis.radius ? nearest : 0;
}

// Adding 2^23 to a float leaves its integer part in the low bits of the mantissa. That avoids the
// slow conversion instructions.
constexpr float kWholeBias = 0x1p23F;
constexpr uint32_t kWholeBiasBits = 0x4b000000;

__device__ inline float to_float(uint32_t word, uint32_t selector) {
  return __uint_as_float(__byte_perm(word, kWholeBiasBits, selector)) - kWholeBias;
}

// Rounds to a stored sample, returned in the low 16 bits. Halves round up, as in OpenCV.
__device__ inline uint32_t rounded(float value, SampleFormat sample) {
  const float level = fminf(fmaxf(value * (1.0F / (1 << sample.shift)), 0), sample.highest());
  return __float_as_uint(__fadd_rd(level + 0.5F, kWholeBias)) << sample.shift;
}

// The type that loads four samples at once.
template <typename Sample>
using Packed = std::conditional_t<sizeof(Sample) == 1, uint32_t,
                                  std::conditional_t<sizeof(Sample) == 2, uint2, float4>>;

__device__ inline float4 unpack(uint32_t bytes) {
  return {to_float(bytes, 0x7440), to_float(bytes, 0x7441), to_float(bytes, 0x7442),
          to_float(bytes, 0x7443)};
}
__device__ inline float4 unpack(uint2 words) {
  return {to_float(words.x, 0x7410), to_float(words.x, 0x7432), to_float(words.y, 0x7410),
          to_float(words.y, 0x7432)};
}
__device__ inline float4 unpack(float4 floats) { return floats; }

// Writes those of samples x to x + 3 that are within `written`.
template <typename Sample>
__device__ void store_rounded(float4 values, const Surface& out, int x, int y, Samples written) {
  uint32_t samples[kPatch];
#pragma unroll
  for (int i = 0; i < kPatch; i++) samples[i] = rounded(element(values, i), out.sample);
  Sample* to = reinterpret_cast<Sample*>(out.row(y)) + x;
  if (x >= written.first && x + kPatch <= written.end && out.is_aligned(kPatch * sizeof(Sample))) {
    const uint2 pairs{__byte_perm(samples[0], samples[1], 0x5410),
                      __byte_perm(samples[2], samples[3], 0x5410)};
    if constexpr (sizeof(Sample) == 1) {
      *reinterpret_cast<uint32_t*>(to) = __byte_perm(pairs.x, pairs.y, 0x6420);
    } else {
      *reinterpret_cast<uint2*>(to) = pairs;
    }
    return;
  }
#pragma unroll
  for (int i = 0; i < kPatch; i++) {
    if (x + i >= written.first && x + i < written.end) to[i] = static_cast<Sample>(samples[i]);
  }
}

// One term of a vertical sum: an input row, and its weight in each of a patch's four rows.
struct Term {
  float4 weights;
  ptrdiff_t offset;
};

// All lanes of a warp need the same terms, so each lane computes one and shares it here.
struct Terms {
  float4 weights[kWarpSize];
  ptrdiff_t offsets[kWarpSize];
};

// Sums term(first) up to term(end), in order, for the `count` samples at `column`. Every lane of
// the warp takes part, even one with no samples.
template <typename Sample, typename TermOf>
__device__ Patch sum_terms(Terms& terms, int first, int end, const TermOf& term_of,
                           const uint8_t* column, int count, bool is_aligned) {
  const int lane = threadIdx.x % kWarpSize;
  constexpr int kLoadsInFlight = sizeof(Sample) < sizeof(float) ? 8 : 3;
  Patch patch;
  const auto add = [&](float4 weights, float4 values) {
#pragma unroll
    for (int y = 0; y < kPatch; y++) add_scaled(patch.rows[y], element(weights, y), values);
  };
  for (; first < end; first += kWarpSize) {
    const int batch = min(end - first, kWarpSize);
    __syncwarp();
    if (lane < batch) {
      const Term term = term_of(first + lane);
      terms.weights[lane] = term.weights;
      terms.offsets[lane] = term.offset;
    }
    __syncwarp();
    if (count >= kPatch && is_aligned) {
      for (int i = 0; i < batch; i += kLoadsInFlight) {
        Packed<Sample> loaded[kLoadsInFlight];
#pragma unroll
        for (int k = 0; k < kLoadsInFlight; k++) {
          if (i + k < batch)
            loaded[k] = *reinterpret_cast<const Packed<Sample>*>(column + terms.offsets[i + k]);
        }
#pragma unroll
        for (int k = 0; k < kLoadsInFlight; k++) {
          if (i + k < batch) add(terms.weights[i + k], unpack(loaded[k]));
        }
      }
    } else if (count > 0) {
#pragma unroll 1
      for (int i = 0; i < batch; i++) {
        const auto* samples = reinterpret_cast<const Sample*>(column + terms.offsets[i]);
        const auto at = [&](int x) { return x < count ? static_cast<float>(samples[x]) : 0; };
        add(terms.weights[i], {at(0), at(1), at(2), at(3)});
      }
    }
  }
  return patch;
}

// Counts the input rows that a patch reads, when its own rows are `axis.step` apart.
HOST_DEVICE inline int rows_under_patch(const Axis& axis) {
  return (kPatch - 1) * axis.step + 2 * axis.radius + 1;
}

// Filters vertically, for the patch at sample x whose first row is centred on row y. Of the input
// rows that the patch reads, only those from `first` up to `end` are summed, so that several warps
// can split a long sum.
template <typename Sample>
__device__ Patch filter_down(Terms& terms, const Surface& in, const Axis& axis, Border border,
                             Samples read, int x, int y, int first, int end) {
  const auto term_of = [&](int index) -> Term {
    const int offset = index - axis.radius;
    const int source = border_index(y + offset, in.height, border);
    if (source == kOutside) return {};
    return {{tap(axis, offset), tap(axis, offset - axis.step), tap(axis, offset - 2 * axis.step),
             tap(axis, offset - 3 * axis.step)},
            source * in.stride};
  };
  const bool is_read = x + kPatch > read.first && x < read.end;
  return sum_terms<Sample>(terms, first, end, term_of, in.data + x * ptrdiff_t{sizeof(Sample)},
                           is_read ? in.row_samples() - x : 0,
                           in.is_aligned(kPatch * sizeof(Sample)));
}

}  // namespace cudafilters::blur::cuda
