// One row of a portable kernel's range. for_each.h includes this once for each instruction set.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace cudafilters::cpu {

template <>
struct RowLoop<HWY_TARGET> {
  // Flattening compiles the whole kernel for this instruction set.
  template <typename Kernel>
  HWY_NOINLINE HWY_FLATTEN static void run(const Kernel& kernel, int width, int y, int z) {
    // No store can change a local copy, so the compiler keeps its members in registers.
    const Kernel copy = kernel;
    for (int x = 0; x < width; x++) {
      if constexpr (HasConstants<Kernel>) {
        copy(x, y, z, copy.constants());
      } else {
        copy(x, y, z);
      }
    }
  }
};

}  // namespace cudafilters::cpu
HWY_AFTER_NAMESPACE();
