// Picks the kernels that compute a batch's blocks, and owns what they need.
#pragma once

#include "kernels/hog/cuda/stages.h"

namespace cudafilters::hog::gpu {

class BlockStage {
 public:
  // `pixels` is the most that a batch holds.
  BlockStage(const Params& params, const Source& shape, size_t pixels, Stream stream)
      : params_(params),
        tables_(params),
        is_standard_(is_standard(params, shape)),
        device_tables_(cuda::upload(std::span<const Tables>(&tables_, 1), stream)),
        votes_(is_standard_ ? nullptr : cuda::allocate_device<Vote>(pixels, stream)) {}

  [[nodiscard]] const Tables* device_tables() const { return device_tables_.get(); }

  // With no pictures yet.
  [[nodiscard]] Batch new_batch(const Source& first, bool is_frame, float* floats) const {
    return {params_, device_tables(), first, {}, is_frame, votes_.get(), floats, 0, {}};
  }

  // The first picture must hold a block.
  void compute(const cuda::Queue& queue, const Batch& batch) const {
    if (is_standard_) return compute_standard_blocks(queue, batch, tables_);
    compute_general_blocks(queue, batch);
  }

 private:
  Params params_;
  Tables tables_;
  bool is_standard_;
  cuda::DeviceMemory<Tables> device_tables_;
  cuda::DeviceMemory<Vote> votes_;
};

}  // namespace cudafilters::hog::gpu
