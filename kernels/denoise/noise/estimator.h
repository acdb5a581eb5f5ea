// The stage that measures the noise: its spectrum and its level function, for each channel.
#pragma once

#include "kernels/core/executor.h"
#include "kernels/denoise/layout.h"
#include "kernels/denoise/motion_field.h"
#include "kernels/denoise/noise/model.h"

namespace cudafilters::denoise::noise {

struct FrameSummary;
struct FrameSums;
struct Patch;
struct Position;
struct Summary;

class NoiseEstimator {
 public:
  // `fitted` is in the back end's memory.
  NoiseEstimator(const Layout& layout, const Fitted* fitted, Executor& executor,
                 Workspace& workspace);

  // Each frame takes these two steps. The first needs no motion, and so can run beside its search.
  void select_patches(const Image& in);
  // With an empty motion field this is a first frame, and `previous_input` is not read. The result
  // lasts until the frame ends.
  Measurement estimate(const Image& in, const Planes& previous_input, const MotionField& motion);
  // Makes the next frame a first one.
  void reset() { has_previous_frame_ = false; }

  // What the latest estimate was fitted to. The fit reads it.
  [[nodiscard]] FrameSummary summary() const;

 private:
  Layout layout_;
  const Fitted* fitted_;
  Executor& executor_;
  int spacing_;
  // History.
  bool has_previous_frame_ = false;
  FloatTables tile_means_, previous_tile_means_;
  TrackedNoise* tracks_ = nullptr;
  // Scratch.
  PerChannel<Table<Texture>> textures_;
  Table<Patch> patches_;
  Table<Position> selected_;  // a row of flat patches, and a row of typical ones
  FrameSums* sums_ = nullptr;
  Summary* summaries_ = nullptr;
};

}  // namespace cudafilters::denoise::noise
