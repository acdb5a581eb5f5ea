// Chooses between filtering in tiles and the engines in wide/.
#pragma once

#include "kernels/denoise/bm3d/engine.h"

namespace cudafilters::denoise::bm3d {

Plan make_plan(const Image& shape, const Method& method);
// The executor and the workspace outlive the engine.
std::unique_ptr<Engine> make_engine(const Plan& plan, Executor& executor, Workspace& workspace);

}  // namespace cudafilters::denoise::bm3d
