// What a back end supplies for the stages in this folder: memory, and a loop.
#pragma once

#include <memory>
#include <variant>

#include "kernels/denoise/bm3d/camera/merge.h"
#include "kernels/denoise/bm3d/camera/model.h"
#include "kernels/denoise/bm3d/camera/picture.h"

namespace cudafilters::denoise::camera {

using Stage = std::variant<FillPyramid, FindFewMotions, FindManyMotions, AverageTile, TakeProbe,
                           RankProbe, ChooseRank, ChooseProbe, SampleProbe, FitModel, ClearTally,
                           SmoothModel, ApplyModel, ReadTile, WarpTile, TransformChange,
                           WeighChange, MergeTile, MapLevel, FillCoarse, WriteTile>;

struct Range {
  int width = 1, height = 1, depth = 1;
};

class Engine {
 public:
  virtual ~Engine() = default;

  // Zeroed, aligned for any vector, and the engine's to free.
  virtual void* allocate(size_t bytes, Stream stream) = 0;
  // One float that stages write and the host may read at any time.
  virtual float* shared_float() = 0;
  // Calls stage(work, x, y, z) throughout the range, in any order.
  virtual void run(const Stage& stage, const Work& work, Range range, Stream stream) = 0;
};

std::unique_ptr<Engine> make_cpu_engine(int threads);
std::unique_ptr<Engine> make_cuda_engine();

}  // namespace cudafilters::denoise::camera
