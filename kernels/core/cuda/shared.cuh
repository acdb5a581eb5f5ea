// Moving 16 bytes at a time into and out of shared memory, each with its form for sm_75.
#pragma once

#include <cstdint>

namespace cudafilters::cuda {

// `from` is aligned to 16 bytes. The copy is complete after cp_async_wait_all().
__device__ inline void cp_async(uint4* to, const void* from) {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(
                   static_cast<uint32_t>(__cvta_generic_to_shared(to))),
               "l"(from)
               : "memory");
#else
  *to = __ldg(static_cast<const uint4*>(from));
#endif
}

__device__ inline void cp_async_wait_all() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}

// Loads `count` bytes from any address, one at a time, and fills the rest with zeros.
__device__ inline uint4 load_bytes(const uint8_t* from, int count) {
  uint32_t words[4] = {};
#pragma unroll
  for (int i = 0; i < 16; i++) {
    if (i < count) words[i / 4] |= static_cast<uint32_t>(from[i]) << (i % 4 * 8);
  }
  return {words[0], words[1], words[2], words[3]};
}

// Four 8x16 matrices of bytes, as matrix products take them. Each lane points to one row.
__device__ inline uint4 ldmatrix_x4(const uint4* row) {
  uint4 words;
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
               : "=r"(words.x), "=r"(words.y), "=r"(words.z), "=r"(words.w)
               : "r"(static_cast<uint32_t>(__cvta_generic_to_shared(row)))
               : "memory");
  return words;
}

}  // namespace cudafilters::cuda
