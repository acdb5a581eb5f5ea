// The stage that measures the noise: its spectrum and its level function, for each channel.
#pragma once

#include "kernels/core/executor.h"
#include "kernels/denoise/layout.h"
#include "kernels/denoise/motion_field.h"
#include "kernels/denoise/noise/model.h"

namespace cudafilters::denoise::noise {

struct FrameFit;
struct Patch;
struct Position;
struct RecentFits;
struct FrameSums;

class NoiseEstimator {
 public:
  NoiseEstimator(const Layout& layout, Executor& executor, Workspace& workspace);

  // With an empty motion field this is a first frame, and `previous_input` is not read. The result
  // is valid until the next call.
  Measurement estimate(const Image& in, const Planes& previous_input, const MotionField& motion,
                       bool measures_chroma);
  // Makes the next frame a first one.
  void reset() { frames_ = 0; }

 private:
  void select_flat_patches(const Image& in);

  Layout layout_;
  Executor& executor_;
  int spacing_;
  // History.
  int frames_ = 0;    // measured since the last restart, up to 2
  int channels_ = 0;  // measured in the previous frame
  Planes tile_means_, previous_tile_means_;
  RecentFits* recent_fits_ = nullptr;
  NoiseModel* models_ = nullptr;
  // Scratch.
  Table<Patch> patches_;
  Position* selected_ = nullptr;
  FrameSums* sums_ = nullptr;
  FrameFit* fits_ = nullptr;
};

}  // namespace cudafilters::denoise::noise
