#pragma once

#include "kernels/bm3d/bm3d.h"
#include "kernels/bm3d/plan.h"

namespace cudafilters::bm3d {

std::unique_ptr<Denoiser> make_cpu_denoiser(const Plan& plan, int threads);
std::unique_ptr<Denoiser> make_cuda_denoiser(const Plan& plan, Stream stream);

}  // namespace cudafilters::bm3d
