#pragma once

#include "kernels/denoise/bm3d/camera/engine.h"
#include "kernels/denoise/bm3d/passes.h"

namespace cudafilters::denoise::camera {

// Denoises with measured noise, with earlier frames, or with both. Each of the two takes its memory
// when it is first used.
class Cleaner {
 public:
  Cleaner(const Image& shape, Passes& passes, const Backend& backend);

  void denoise(const Image& in, const Image& out, const Params& params, Stream stream);
  void reset() {
    has_merged_ = false;
    frames_measured_ = 0;
  }
  [[nodiscard]] float luma_sigma() const;

 private:
  template <typename T>
  Table<T> allocate(int width, int height = 1);
  void allocate_for_measuring();
  void allocate_for_merging();

  void run(const Stage& stage, Range range) { engine_->run(stage, work_, range, backend_.stream); }
  [[nodiscard]] Range tiles() const;
  void find_motion();
  void measure();
  void merge();
  void remove_blotches(Estimate estimate);

  Passes& passes_;
  Backend backend_;
  std::unique_ptr<Engine> engine_;
  int channel_count_;
  Work work_;
  ApplyModel apply_model_{};
  bool has_merged_ = false;
  int frames_measured_ = 0;  // up to 2

  ProbeGrid grid_;
  Tally* tally_ = nullptr;
  Fit* fits_ = nullptr;
  ModelHistory* histories_ = nullptr;
  std::unique_ptr<Passes> coarse_passes_;
  std::vector<PyramidLevel> pyramid_;
};

}  // namespace cudafilters::denoise::camera
