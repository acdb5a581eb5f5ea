#pragma once

#include <filesystem>

#include "tools/denoise/report.h"

namespace cudafilters::denoise {

// Writes the two frames upright and side by side, as an 8-bit PNG. Throws Failure.
void write_comparison(const Report::Comparison& frames, const std::filesystem::path& path);

}  // namespace cudafilters::denoise
