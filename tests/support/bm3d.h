// Runs the BM3D kernels on pictures, without an element.
#pragma once

#include "kernels/denoise/denoise.h"
#include "tests/support/resident.h"

namespace cudafilters::test {

inline Picture denoise_with(denoise::Denoiser& denoiser, Backend::Kind kind, const Picture& noisy,
                            const denoise::Params& params) {
  const Resident in(noisy, kind);
  const Resident out(noisy.blank(), kind);
  denoiser.denoise(in.image(), out.image(), params, nullptr);
  return out.fetch();
}

inline Picture denoise(const Picture& noisy, const denoise::Params& params,
                       const denoise::Method& method, const Backend& backend) {
  return denoise_with(*make_denoiser(noisy.image(), method, backend), backend.kind, noisy, params);
}

}  // namespace cudafilters::test
