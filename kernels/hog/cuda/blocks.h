// Picks the kernels that compute a batch's blocks, and holds their buffers.
#pragma once

#include "kernels/core/workspace.h"
#include "kernels/hog/cuda/stages.h"

namespace cudafilters::hog::cuda {

class BlockStage {
 public:
  // `pixels` is the most that a batch holds.
  BlockStage(const Params& params, const Source& shape, size_t pixels, Workspace& workspace,
             Stream stream)
      : params_(params), tables_(params), is_standard_(is_standard(params, shape)) {
    workspace.allocate(stream, [&](Workspace::Arenas& arenas) {
      device_tables_ = arenas.constants.copy_of<Tables>({&tables_, 1});
      if (!is_standard_) votes_ = arenas.scratch.array<Vote>(pixels);
    });
  }

  [[nodiscard]] const Tables* device_tables() const { return device_tables_; }

  // Returns an empty batch, to which the caller adds the pictures.
  [[nodiscard]] Batch new_batch(const Source& first, bool is_frame, float* floats) const {
    return {params_, device_tables(), first, {}, is_frame, votes_, floats, 0, {}};
  }

  // The batch's first picture must be large enough for one block.
  void compute(const Queue& queue, const Batch& batch) const {
    if (is_standard_) return compute_standard_blocks(queue, batch, tables_);
    compute_general_blocks(queue, batch);
  }

 private:
  Params params_;
  Tables tables_;
  bool is_standard_;
  const Tables* device_tables_ = nullptr;
  Vote* votes_ = nullptr;
};

}  // namespace cudafilters::hog::cuda
