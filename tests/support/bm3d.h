// Runs the BM3D kernels on pictures, without an element.
#pragma once

#include "kernels/bm3d/bm3d.h"
#include "tests/support/resident.h"

namespace cudafilters::test {

inline Picture denoise_with(bm3d::Denoiser& denoiser, Backend::Kind kind, const Picture& noisy,
                            const bm3d::Params& params) {
  const Resident in(noisy, kind);
  const Resident out(noisy.blank(), kind);
  denoiser.denoise(in.image(), out.image(), params, nullptr);
  return out.fetch();
}

inline Picture denoise(const Picture& noisy, const bm3d::Params& params, const bm3d::Method& method,
                       const Backend& backend) {
  return denoise_with(*make_denoiser(noisy.image(), method, backend), backend.kind, noisy, params);
}

}  // namespace cudafilters::test
