#pragma once

#include <atomic>

#include "tools/denoise/photo/filter_pool.h"
#include "tools/denoise/task.h"

namespace cudafilters::denoise::photo {

// Whether the file begins as a JPEG, PNG, TIFF or WebP picture does.
bool is_photograph(const std::filesystem::path& file);

// One serves a whole run, whose tasks all have the same options and GPU. Several threads may call
// it at once, up to one for each core.
class Denoiser {
 public:
  void denoise(const Task& task);

 private:
  void filter(Image& image, const Task& task);

  FilterPool filters_;
  std::atomic<bool> has_cautioned_ = false;
};

}  // namespace cudafilters::denoise::photo
