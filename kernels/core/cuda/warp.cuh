// Warp-wide operations, each with its form for sm_75.
//
// The matrix products see a warp as 8 rows of 4 lanes. A register holds a few neighbouring
// elements of one row, so the warp holds an 8x8 matrix of halves or an 8x16 matrix of bytes in it.
#pragma once

#include <cuda_fp16.h>

#include <cstdint>
#include <type_traits>

#include "kernels/core/portable.h"

namespace cudafilters::cuda {

constexpr unsigned kAllLanes = 0xffffffff;

__device__ inline uint32_t to_bits(half2 value) { return reinterpret_cast<uint32_t&>(value); }
__device__ inline half2 from_bits(uint32_t bits) { return reinterpret_cast<half2&>(bits); }

__device__ inline int warp_sum(int value) {
#if __CUDA_ARCH__ >= 800
  return __reduce_add_sync(kAllLanes, value);
#else
  for (int distance = kWarpSize / 2; distance > 0; distance /= 2) {
    value += __shfl_xor_sync(kAllLanes, value, distance);
  }
  return value;
#endif
}

// Two 8x8 matrices, one above the other.
struct HalfPair {
  half2 top, bottom;
};

// a * transpose(b) + c
__device__ inline HalfPair mma_m16n8k8(HalfPair a, half2 b, HalfPair c = {}) {
  uint32_t top, bottom;
  asm("mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 {%0,%1},{%2,%3},{%4},{%5,%6};"
      : "=r"(top), "=r"(bottom)
      : "r"(to_bits(a.top)), "r"(to_bits(a.bottom)), "r"(to_bits(b)), "r"(to_bits(c.top)),
        "r"(to_bits(c.bottom)));
  return {from_bits(top), from_bits(bottom)};
}

// a * transpose(b) + c in single precision: x and y are the top matrix's, z and w the bottom's.
__device__ inline float4 mma_m16n8k8_f32(HalfPair a, half2 b, float c) {
  float4 d;
  asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3},{%4,%5},{%6},{%7,%7,%7,%7};"
      : "=f"(d.x), "=f"(d.y), "=f"(d.z), "=f"(d.w)
      : "r"(to_bits(a.top)), "r"(to_bits(a.bottom)), "r"(to_bits(b)), "f"(c));
  return d;
}

// The same, added to `sum`.
__device__ inline void mma_m16n8k8(HalfPair a, half2 b, float4& sum) {
  asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3},{%4,%5},{%6},{%0,%1,%2,%3};"
      : "+f"(sum.x), "+f"(sum.y), "+f"(sum.z), "+f"(sum.w)
      : "r"(to_bits(a.top)), "r"(to_bits(a.bottom)), "r"(to_bits(b)));
}

// a0 * transpose(b0) + a1 * transpose(b1)
__device__ inline HalfPair mma_m16n8k16(HalfPair a0, half2 b0, HalfPair a1, half2 b1) {
#if __CUDA_ARCH__ >= 800
  uint32_t top, bottom;
  asm("mma.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16 {%0,%1},{%2,%3,%4,%5},{%6,%7},{%8,%8};"
      : "=r"(top), "=r"(bottom)
      : "r"(to_bits(a0.top)), "r"(to_bits(a0.bottom)), "r"(to_bits(a1.top)),
        "r"(to_bits(a1.bottom)), "r"(to_bits(b0)), "r"(to_bits(b1)), "r"(0));
  return {from_bits(top), from_bits(bottom)};
#else
  return mma_m16n8k8(a1, b1, mma_m16n8k8(a0, b0));
#endif
}

// Two 8x16 matrices of bytes, one above the other. The other operand's bytes are of the same kind.
template <typename Byte>
struct BytesOf {
  uint32_t top, bottom;
};
using BytePair = BytesOf<int8_t>;
using UnsignedBytePair = BytesOf<uint8_t>;

// The kind of byte is part of an instruction's name, which must be a literal.
#define BYTE_PRODUCT(shape, ...)                                          \
  if constexpr (std::is_signed_v<Byte>) {                                 \
    asm("mma.sync.aligned." shape ".row.col.s32.s8.s8.s32 " __VA_ARGS__); \
  } else {                                                                \
    asm("mma.sync.aligned." shape ".row.col.s32.u8.u8.s32 " __VA_ARGS__); \
  }

// sum += a * transpose(b); x and y are the top matrix's, z and w the bottom's.
template <typename Byte>
__device__ void mma_m16n8k16(BytesOf<Byte> a, uint32_t b, int4& sum) {
#if __CUDA_ARCH__ >= 800
  BYTE_PRODUCT("m16n8k16", "{%0,%1,%2,%3},{%4,%5},{%6},{%0,%1,%2,%3};"
               : "+r"(sum.x), "+r"(sum.y), "+r"(sum.z), "+r"(sum.w)
               : "r"(a.top), "r"(a.bottom), "r"(b))
#else
  const auto add = [&](uint32_t half_of_a, int& left, int& right) {
    BYTE_PRODUCT("m8n8k16", "{%0,%1},{%2},{%3},{%0,%1};"
                 : "+r"(left), "+r"(right)
                 : "r"(half_of_a), "r"(b))
  };
  add(a.top, sum.x, sum.y);
  add(a.bottom, sum.z, sum.w);
#endif
}

// sum += a0 * transpose(b0) + a1 * transpose(b1)
template <typename Byte>
__device__ void mma_m16n8k32(BytesOf<Byte> a0, uint32_t b0, BytesOf<Byte> a1, uint32_t b1,
                             int4& sum) {
#if __CUDA_ARCH__ >= 800
  BYTE_PRODUCT("m16n8k32", "{%0,%1,%2,%3},{%4,%5,%6,%7},{%8,%9},{%0,%1,%2,%3};"
               : "+r"(sum.x), "+r"(sum.y), "+r"(sum.z), "+r"(sum.w)
               : "r"(a0.top), "r"(a0.bottom), "r"(a1.top), "r"(a1.bottom), "r"(b0), "r"(b1))
#else
  mma_m16n8k16(a0, b0, sum);
  mma_m16n8k16(a1, b1, sum);
#endif
}

#undef BYTE_PRODUCT

}  // namespace cudafilters::cuda
