// Runs the blur's kernels on pictures, without an element.
#pragma once

#include "kernels/blur/blur.h"
#include "tests/support/resident.h"

namespace cudafilters::test {

inline std::unique_ptr<blur::Blurrer> blurrer_for(const Picture& picture, const Backend& backend,
                                                  Field field = Field::kFrame) {
  return blur::make_blurrer({picture.info().width, picture.info().height}, field, backend);
}

inline Picture blur_with(blur::Blurrer& blurrer, Backend::Kind kind, const Picture& picture,
                         const blur::Params& params, const blur::Regions* regions = nullptr) {
  const Resident in(picture, kind);
  const Resident out(picture.blank(), kind);
  blurrer.blur(in.image(), out.image(), params, regions, nullptr);
  return out.fetch();
}

inline Picture blurred(const Picture& picture, const blur::Params& params, const Backend& backend,
                       const blur::Regions* regions = nullptr) {
  return blur_with(*blurrer_for(picture, backend), backend.kind, picture, params, regions);
}

// Returns a copy with rows aligned to 16 bytes, as in GPU pools, and guard bytes round each plane.
inline Picture aligned(const Picture& picture) { return picture.with_padding(16, 16); }

}  // namespace cudafilters::test
