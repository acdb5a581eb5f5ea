// The BM3D stage alone, from planes to planes, on noise that varies by place and by frequency.
#include "kernels/denoise/bm3d/bm3d.h"
#include "tests/kernels/denoise_stage.h"

namespace cudafilters::test {
namespace {

using denoise::Settling;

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
    std::vector<float> sigma_map;
    std::vector<Settling> settled_map;
    std::vector<float> spectrum = {kSigma, kLeast};
    for (int i = 0; i < kWidth * kHeight; i++) {
      sigma_map.push_back(static_cast<float>(by_place(i % kWidth, i / kWidth)));
      settled_map.push_back(has_settled(i % kWidth, i / kWidth) ? Settling::kSettled
                                                                : Settling::kUnsettled);
    }
    for (int i = 0; i < denoise::kMaxPasses * 64; i++)
      spectrum.push_back(static_cast<float>(by_frequency(i / 64, i % 64)));
    ResidentArray<float> map(sigma_map, kind);
    ResidentArray<Settling> settled(settled_map, kind);
    ResidentArray<float> shape(spectrum, kind);

    for (const Method& method :
         {Method{}, Method{.block_step = 4}, Method{Preset::kFast, Basis::kHaar, 0, 0, 4},
          Method{Preset::kBest}, Method{.basis = Basis::kFourier},
          Method{.search_radius = 30, .group_size = 32},
          Method{Preset::kBest, Basis::kPreset, 5, 30}}) {
      Stage stage(picture);
      const Planes out = stage.upload(std::vector{Matrix(kWidth, kHeight)});
      const denoise::bm3d::ChannelNoise noise{
          0,
          reinterpret_cast<denoise::NoiseSpectrum*>(shape.data()),
          {map.data(), kWidth, kHeight},
          {settled.data(), kWidth, kHeight}};
      make_engine(denoise::bm3d::make_plan(picture.image(), method), stage.executor,
                  stage.workspace)
          ->denoise(stage.upload(std::vector{noisy}), {noise}, Estimate::kFinal, out);
      const std::vector<float> actual = values_of(out[0]);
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

TEST(unchanged_blocks_keep_their_groups_and_only_they_do) {
  constexpr int kWidth = 200;
  constexpr int kHeight = 140;
  constexpr int kChangedFrom = 128;
  const Backend::Kind kind = backend_under_test();
  const Picture scene = Picture::scene(kGrey, kWidth, kHeight);
  std::vector<float> white(2 + size_t{denoise::kMaxPasses} * 64, 1);
  white[0] = 12;
  const ResidentArray<float> spectrum(white, kind);
  const ResidentArray<float> share(1, 1, kind);

  // Denoises an earlier frame, and returns the result of the next, whose left part is in this
  // state.
  const auto second_result = [&](unsigned earlier_seed, Settling left) {
    Stage stage(scene);
    const auto engine =
        make_engine(denoise::bm3d::make_plan(scene.image(), {}), stage.executor, stage.workspace);
    const Planes out = stage.upload(std::vector{Matrix(kWidth, kHeight)});
    for (const auto& [seed, state] :
         {std::pair{earlier_seed, Settling::kSettled}, std::pair{1U, left}}) {
      std::vector<Settling> columns(kWidth / 4, Settling::kSettled);
      std::fill_n(columns.begin(), kChangedFrom / 4, state);
      const ResidentArray<Settling> settling(columns, kind);
      const Planes in = stage.upload(channels_of(scene.with_noise(12, seed)));
      const denoise::bm3d::ChannelNoise noise{
          0,
          reinterpret_cast<denoise::NoiseSpectrum*>(spectrum.data()),
          {share.data(), 1, 1},
          {settling.data(), kWidth / 4, 1}};
      engine->denoise(in, {noise}, Estimate::kFinal, out);
    }
    return values_of(out[0]);
  };
  const std::vector<float> matched_anew = second_result(2, Settling::kSettled);
  ck_assert(second_result(1, Settling::kUnchanged) == matched_anew);

  // Another frame's groups show on the left, and as far as two passes can reach from there.
  const std::vector<float> kept = second_result(2, Settling::kUnchanged);
  int rightmost = -1;
  for (int i = 0; i < kWidth * kHeight; i++) {
    if (kept[i] != matched_anew[i]) rightmost = std::max(rightmost, i % kWidth);
  }
  ck_assert_msg(rightmost >= kChangedFrom - 8 && rightmost < kChangedFrom + 48, "%d", rightmost);
}

}  // namespace
}  // namespace cudafilters::test
