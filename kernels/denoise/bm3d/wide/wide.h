// BM3D for the methods that cannot be filtered in tiles: a search area that is larger than one
// search window, and the Fourier basis.
//
// Here a group's blocks may lie anywhere in the frame. They are read from the frame itself, and are
// aggregated straight into it. Preparing, matching within one search window, shrinking and
// normalising are the same code as in the folder above.
#pragma once

#include "kernels/denoise/bm3d/engine.h"

namespace cudafilters::denoise::bm3d::wide {

bool is_needed(const Plan& plan);
Plan adapted(Plan tiled_plan);

std::unique_ptr<Engine> make_engine(const Plan& plan, Executor& executor, Workspace& workspace);
std::unique_ptr<Engine> make_cpu_engine(const Plan& plan, Executor& executor, Workspace& workspace);
std::unique_ptr<Engine> make_cuda_engine(const Plan& plan, Executor& executor,
                                         Workspace& workspace);

}  // namespace cudafilters::denoise::bm3d::wide
