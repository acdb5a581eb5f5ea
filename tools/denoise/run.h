#pragma once

#include <stop_token>

#include "tools/common/gpus.h"
#include "tools/denoise/options.h"

namespace cudafilters::denoise {

// Denoises the input, and tells the user how it goes and what fails. Returns whether all of it was
// written. `gpu` may be null.
bool run(const Options& options, const common::Gpu* gpu, const std::stop_token& stop);

}  // namespace cudafilters::denoise
