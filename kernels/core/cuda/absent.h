// For the files that stand in for CUDA code in a build without the toolkit.
#pragma once

#include "kernels/core/backend.h"

namespace cudafilters::cuda {

[[noreturn]] inline void throw_absent() {
  throw Error(
      "This build has no CUDA back end. Rebuild with the CUDA toolkit, or set backend=cpu.");
}

}  // namespace cudafilters::cuda
