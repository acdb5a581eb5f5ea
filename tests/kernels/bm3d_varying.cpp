// The BM3D stage alone, from planes to planes, on noise that varies by place and by frequency.
#include "kernels/denoise/bm3d/bm3d.h"
#include "tests/kernels/bm3d_checks.h"

namespace cudafilters::test {
namespace {

using reference::Matrix;

TEST(noise_that_varies_is_filtered_like_the_reference_by_every_method) {
  constexpr int kWidth = 76;
  constexpr int kHeight = 52;
  constexpr float kSigma = 24;
  constexpr float kLeast = 0.1F;
  const Backend::Kind kind = backend_under_test();
  const auto by_frequency = [](int pass, int frequency) {
    return (2.0 + pass % 2) / (1 + frequency % 8 + (frequency >> 3));
  };
  const auto by_place = [](int x, int y) { return 0.2 + 0.1 * ((x + 3 * y) % 9); };
  const auto has_settled = [](int x, int y) { return x > 8 || (x + 2 * y) % 5 == 0; };
  for (const GstVideoFormat format : {kGrey, GST_VIDEO_FORMAT_GRAY16_LE}) {
    const Picture picture = Picture::scene(format, kWidth, kHeight).with_noise(12);
    const Matrix noisy(kWidth, kHeight, [&](int x, int y) { return picture.at(0, x, y); });
    std::vector<float> centred;
    std::vector<float> sigma_map;
    std::vector<uint8_t> settled_map;
    std::vector<float> spectrum = {kSigma, kLeast};
    for (int i = 0; i < kWidth * kHeight; i++) {
      centred.push_back(static_cast<float>(noisy(i % kWidth, i / kWidth) - 128));
      sigma_map.push_back(static_cast<float>(by_place(i % kWidth, i / kWidth)));
      settled_map.push_back(has_settled(i % kWidth, i / kWidth) ? 1 : 0);
    }
    for (int i = 0; i < denoise::kMaxPasses * 64; i++)
      spectrum.push_back(static_cast<float>(by_frequency(i / 64, i % 64)));
    ResidentArray<float> in(centred, kind);
    ResidentArray<float> map(sigma_map, kind);
    ResidentArray<uint8_t> settled(settled_map, kind);
    ResidentArray<float> shape(spectrum, kind);

    for (const Method& method :
         {Method{}, Method{.block_step = 4}, Method{Preset::kFast, Basis::kHaar, 0, 0, 4},
          Method{Preset::kBest}, Method{.basis = Basis::kFourier},
          Method{.search_radius = 30, .group_size = 32},
          Method{Preset::kBest, Basis::kPreset, 5, 30}}) {
      ResidentArray<float> out(centred.size(), 0, kind);
      Executor executor({kind});
      Workspace workspace(kind);
      const denoise::bm3d::ChannelNoise noise{
          0,
          reinterpret_cast<denoise::NoiseSpectrum*>(shape.data()),
          {map.data(), kWidth, kHeight},
          {reinterpret_cast<bool*>(settled.data()), kWidth, kHeight}};
      make_engine(denoise::bm3d::make_plan(picture.image(), method), executor, workspace)
          ->denoise({{{in.data(), kWidth, kHeight}}}, {noise}, Estimate::kFinal,
                    {{{out.data(), kWidth, kHeight}}});
      const std::vector<float> actual = out.fetch();
      const Matrix expected = reference::denoise(
          noisy, kSigma,
          [&](int pass, reference::Point at, int frequency) {
            return std::max<double>(
                kLeast, by_frequency(pass, frequency) * by_place((at.x + 2) / 4, (at.y + 2) / 4));
          },
          [&](reference::Point at) { return has_settled((at.x + 2) / 4, (at.y + 2) / 4); }, method);
      Picture got = picture;
      Picture wanted = picture;
      got.fill([&](int, int x, int y) { return actual[y * kWidth + x] + 128; });
      wanted.fill([&](int, int x, int y) { return expected(x, y); });
      expect_like(got, wanted, {.sigma = kSigma}, method);
    }
  }
}

}  // namespace
}  // namespace cudafilters::test
