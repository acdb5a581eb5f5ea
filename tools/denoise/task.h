#pragma once

#include <stop_token>

#include "tools/common/gpus.h"
#include "tools/denoise/options.h"
#include "tools/denoise/report.h"

namespace cudafilters::denoise {

// One file to denoise. Whoever does it throws Failure, with the cause and the remedy but without
// the input's name, or Interrupted after a stop request. The caller then deletes what was written.
struct Task {
  std::filesystem::path input;   // a file, a URL or kPipe
  std::filesystem::path output;  // its final name, which says what format it has; or kPipe
  // The empty file to write to, by an absolute path. The caller renames it. Empty for a pipe.
  std::filesystem::path partial_output;
  const Options& options;
  const common::Gpu* gpu;  // null for the CPU
  std::stop_token stop;
  Report& report;
};

class Interrupted : public std::runtime_error {
 public:
  Interrupted() : std::runtime_error("interrupted") {}
};

}  // namespace cudafilters::denoise
