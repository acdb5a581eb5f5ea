// Runs the HOG kernels on pictures, without an element.
#pragma once

#include <random>

#include "kernels/hog/hog.h"
#include "tests/support/resident.h"

namespace cudafilters::test {

inline std::vector<float> describe(const Picture& picture, const hog::Params& params,
                                   const Backend& backend) {
  constexpr size_t kGuard = 64;
  constexpr float kUnwritten = -7;
  const size_t floats = params.descriptor_floats({picture.info().width, picture.info().height});
  const Resident in(picture, backend.kind);
  ResidentArray<float> out(floats + 2 * kGuard, kUnwritten, backend.kind);
  make_describer(in.image(), params, backend)->describe(in.image(), out.data() + kGuard, nullptr);
  const std::vector<float> all = out.fetch();
  for (size_t i = 0; i < kGuard; i++) {
    if (all[i] != kUnwritten || all[kGuard + floats + i] != kUnwritten)
      throw Error(picture.describe() + ": wrote outside the descriptor");
  }
  return {all.begin() + kGuard, all.end() - kGuard};
}

inline std::vector<hog::Detection> detect(const Picture& picture, const hog::Model& model,
                                          const hog::Search& search, const Backend& backend) {
  const Resident in(picture, backend.kind);
  const auto detector = make_detector(in.image(), model, backend);
  const std::span<const hog::Detection> found = detector->detect(in.image(), search, nullptr);
  return {found.begin(), found.end()};
}

constexpr hog::Params kDalalTriggs{.variant = hog::Variant::kOpenCv, .gamma = true};

inline hog::Model random_model(Size window, const hog::Params& params = kDalalTriggs) {
  hog::Model model{params, window, 64, std::vector<float>(params.descriptor_floats(window)),
                   -0.25F};
  std::mt19937 random(window.width);
  std::normal_distribution<float> normal(0, 0.05F);
  for (float& weight : model.weights) weight = normal(random);
  return model;
}

}  // namespace cudafilters::test
