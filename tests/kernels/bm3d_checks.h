// Running the BM3D back end under test, and holding it to the reference.
#pragma once

#include <sstream>

#include "tests/reference/bm3d.h"
#include "tests/support/bm3d.h"
#include "tests/support/suite.h"

namespace cudafilters::test {

using denoise::Basis;
using denoise::Estimate;
using denoise::Method;
using denoise::Params;
using denoise::Preset;

constexpr GstVideoFormat kGrey = GST_VIDEO_FORMAT_GRAY8;

inline Picture run(const Picture& noisy, const Params& params, const Method& method = {}) {
  return denoise(noisy, params, method, {backend_under_test()});
}

// Denoises frame after frame, with the earlier ones.
class Clip {
 public:
  explicit Clip(const Picture& shape, const Method& method = {}, int threads = 0)
      : denoiser_(make_denoiser(shape.image(), method, {backend_under_test(), threads})) {}

  Picture next(const Picture& noisy, Params params) {
    params.temporal = true;
    return denoise_with(*denoiser_, backend_under_test(), noisy, params);
  }
  void reset() { denoiser_->reset(); }
  [[nodiscard]] float luma_sigma() const { return denoiser_->luma_sigma(); }

 private:
  std::unique_ptr<denoise::Denoiser> denoiser_;
};

inline Picture run_reference(const Picture& noisy, const Params& params, const Method& method) {
  Picture out = noisy.blank();
  reference::denoise(noisy.image(), out.image(), method, params);
  return out;
}

inline std::string describe(const Picture& picture, const Params& params, const Method& method) {
  std::ostringstream text;
  text << picture.describe() << ", sigma " << params.sigma << ", estimate "
       << static_cast<int>(params.estimate) << ", preset " << static_cast<int>(method.preset)
       << ", basis " << static_cast<int>(method.basis) << ", step " << method.block_step
       << ", radius " << method.search_radius << ", group " << method.group_size;
  return text.str();
}

// How many levels the worst sample may differ by. Rounding moves a few samples by a level. Now and
// then it moves a coefficient across the threshold, which changes samples by a share of sigma, and
// the GPU's half precision does that more often. If a later step matches blocks on an estimate,
// rounding changes some of the groups too.
inline double max_error(double sigma, bool regroups) {
  const double share = backend_under_test() == Backend::Kind::kCuda ? 0.4 : 0.15;
  return 1 + share * sigma * (regroups ? 1.5 : 1);
}

inline void expect_like(const Picture& actual, const Picture& expected, const Params& params,
                        const Method& method) {
  const bool regroups =
      method.preset == Preset::kBest && params.sigma > 0 && params.estimate == Estimate::kFinal;
  const double agreement = regroups ? 45 : 52;  // dB
  const std::string which = describe(actual, params, method);
  ck_assert_msg(psnr(actual, expected) >= agreement, "%s: %.1f dB from the reference",
                which.c_str(), psnr(actual, expected));
  const double worst = max_difference(actual, expected);
  ck_assert_msg(worst <= max_error(std::max(params.sigma, params.chroma_sigma), regroups),
                "%s: a sample is %.2f levels from the reference", which.c_str(), worst);
  ck_assert_msg(
      mean_squared_error(actual.image().planes[Image::kAlpha],
                         expected.image().planes[Image::kAlpha], actual.image().sample) == 0,
      "%s: alpha changed", which.c_str());
  ck_assert_msg(actual.padding_is_untouched(), "%s: wrote outside the planes", which.c_str());
}

inline void expect_like_reference(const Picture& noisy, const Params& params,
                                  const Method& method) {
  expect_like(run(noisy, params, method), run_reference(noisy, params, method), params, method);
}

// The same, and no more than a twentieth of a decibel apart in quality. Returns that quality.
inline double expect_quality_of_reference(const Picture& clean, const Params& params,
                                          const Method& method) {
  const Picture noisy = clean.with_noise(params.sigma);
  const Picture actual = run(noisy, params, method);
  const Picture expected = run_reference(noisy, params, method);
  expect_like(actual, expected, params, method);
  ck_assert_msg(std::abs(psnr(actual, clean) - psnr(expected, clean)) < 0.05,
                "%s: %.3f dB, and the reference %.3f", describe(clean, params, method).c_str(),
                psnr(actual, clean), psnr(expected, clean));
  return psnr(actual, clean);
}

}  // namespace cudafilters::test
