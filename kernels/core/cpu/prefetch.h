// Asks for memory that will soon be needed, where the CPU would not foresee it.
#pragma once

#include <cstddef>

namespace cudafilters {

// Brings these values into the second level of cache. They may lie past the end of a buffer.
template <typename T>
void prefetch(const T* first, ptrdiff_t count = 1) {
  constexpr ptrdiff_t kInCacheLine = 64 / sizeof(T);
  for (ptrdiff_t i = 0; i < count; i += kInCacheLine) __builtin_prefetch(first + i, 0, 2);
  // GCC would otherwise drop the call to any function that only prefetches.
  asm volatile("");
}

}  // namespace cudafilters
