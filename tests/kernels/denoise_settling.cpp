// Which blocks have settled, and what noise is left in each for BM3D.
#include <set>

#include "kernels/denoise/noise/sigma_map.h"
#include "tests/kernels/denoise_stage.h"

namespace cudafilters::test {
namespace {

using denoise::Settling;

constexpr Size kTiles{9, 140};

// One channel after the merge. The matrices have a value for each tile, but `levels` has one for
// each region.
struct Merged {
  double sigma = 6;  // of the camera
  double strength = 1;
  bool is_measured = true;
  unsigned age = 1;
  Matrix levels, variances, frame_differences;
};

Matrix everywhere(double value) {
  return {kTiles.width, kTiles.height, [=](int, int) { return value; }};
}

struct Maps {
  std::vector<float> fine, coarse;
  std::vector<Settling> settling;
};

Maps map_sigma(const Merged& in) {
  Stage stage(Picture(kGrey, 4 * kTiles.width, 4 * kTiles.height));
  denoise::NoiseProfile profile{};
  profile.sigma = static_cast<float>(in.sigma * in.strength);
  profile.strength = static_cast<float>(in.strength);
  profile.is_measured = in.is_measured;
  profile.age = in.age;

  denoise::noise::MapSigma kernel{};
  kernel.profiles =
      stage.upload<denoise::NoiseProfile>(1, 1, [&](int, int) { return profile; }).data;
  kernel.levels.regions[0] =
      stage.upload<denoise::Levels>(kTiles.width, kTiles.height, [&](int x, int y) {
        const auto level = static_cast<float>(in.levels(x, y));
        return denoise::Levels{level, 1, level / 2, level / 4};
      });
  kernel.priors[0] =
      stage.upload<denoise::TilePrior>(kTiles.width, kTiles.height, [&](int x, int y) {
        return denoise::TilePrior{1, static_cast<float>(in.frame_differences(x, y))};
      });
  kernel.variances[0] = stage.upload<float>(kTiles.width, kTiles.height, in.variances);
  stage.workspace.allocate(nullptr, [&](Workspace::Arenas& arenas) {
    kernel.maps = {stage.layout.per_block<float>(arenas.history),
                   stage.layout.per_block<float>(arenas.history),
                   stage.layout.per_block<Settling>(arenas.history)};
  });
  if (stage.executor.is_cuda()) {
    cuda::for_each(stage.executor.queue(), stage.layout.all_tiles(), kernel);
  } else {
    for (int i = 0; i < kTiles.width * kTiles.height; i++)
      kernel(i % kTiles.width, i / kTiles.width, 0);
  }
  const auto values = [](const auto& tables) {
    return download(tables[0].data, tables[0].size(), backend_under_test());
  };
  return {values(kernel.maps.fine), values(kernel.maps.coarse), values(kernel.maps.settling)};
}

TEST(each_kind_of_block_gets_the_work_that_it_needs) {
  struct Case {
    const char* name;
    double sigma, strength, variance, difference;  // the last in variances of the noise
    Settling expected;
  };
  for (const Case& own : std::vector<Case>{
           {"still", 6, 1, 0.1, 2, Settling::kUnchanged},
           {"followed through a pan", 6, 1, 0.1, 5, Settling::kSettled},
           {"newly uncovered", 3, 1, 0.9, 5, Settling::kUnsettled},
           {"still for only three frames", 3, 1, 0.33, 2, Settling::kUnsettled},
           {"still, with much noise left", 20, 1, 0.1, 2, Settling::kUnsettled},
           {"repeated by a codec", 3, 1, 0.9, 0.5, Settling::kUnchanged},
           {"repeated, with much noise", 6, 1, 0.9, 0.5, Settling::kUnsettled},
           {"not taken for a repeat at a high strength", 1, 3, 0.9, 2, Settling::kUnsettled},
           {"not taken for a change at a low strength", 6, 0.3, 0.1, 2, Settling::kUnchanged},
           {"with much to remove at a high strength", 6, 3, 0.1, 2, Settling::kUnsettled}}) {
    Merged in{.sigma = own.sigma,
              .strength = own.strength,
              .levels = everywhere(1),
              .variances = everywhere(own.variance),
              .frame_differences = everywhere(own.difference * own.sigma * own.sigma)};
    ck_assert_msg(map_sigma(in).settling[0] == own.expected, "%s", own.name);
    in.age = 0;
    ck_assert_msg(map_sigma(in).settling[0] == Settling::kUnsettled, "%s, after a cut", own.name);
    in.age = 1;
    in.is_measured = false;
    ck_assert_msg(map_sigma(in).settling[0] == Settling::kUnsettled, "%s, with a given sigma",
                  own.name);
  }
}

TEST(an_unchanged_block_is_matched_again_once_in_eight_frames) {
  Merged in{
      .levels = everywhere(1), .variances = everywhere(0.1), .frame_differences = everywhere(72)};
  std::vector<int> matches(size_t{kTiles.width - 1} * (kTiles.height - 1));
  for (in.age = 5; in.age < 13; in.age++) {
    const std::vector<Settling> settling = map_sigma(in).settling;
    for (size_t i = 0; i < matches.size(); i++)
      matches[i] += settling[i] != Settling::kUnchanged ? 1 : 0;
    ck_assert(std::ranges::count(settling, Settling::kUnchanged) > std::ssize(settling) * 3 / 4);
  }
  ck_assert(std::ranges::all_of(matches, [](int count) { return count == 1; }));
}

TEST(the_sigma_maps_and_the_settling_are_like_the_reference_at_every_block) {
  std::mt19937 random(3);
  const auto up_to = [&](double highest) {
    return Matrix(kTiles.width, kTiles.height, [&](int, int) {
      return highest * std::pow(std::uniform_real_distribution(0.1, 1.0)(random), 2);
    });
  };
  const Merged in{.sigma = 12,
                  .strength = 1.5,
                  .age = 6,
                  .levels = up_to(1),
                  .variances = up_to(0.8),
                  .frame_differences = up_to(150)};
  const Matrix level_of_tile(kTiles.width, kTiles.height,
                             [&](int x, int y) { return in.levels(x / 2, y / 2); });
  const Maps actual = map_sigma(in);
  std::set<Settling> kinds;
  for (int i = 0; i < std::ssize(actual.settling); i++) {
    const int x = i % (kTiles.width - 1);
    const int y = i / (kTiles.width - 1);
    const double level = level_of_tile.mean(x, y, 2);
    const double variance = in.variances.mean(x, y, 2);
    const double left = level * std::sqrt(variance);
    ck_assert(std::abs(actual.fine[i] - left / 2) < 1e-5 &&
              std::abs(actual.coarse[i] - left / 4) < 1e-5);

    const double difference = in.frame_differences.mean(x, y, 2) / std::pow(in.sigma * level, 2);
    const bool is_settled =
        in.sigma * in.strength * left < 4 && (variance < 0.25 || difference < 1);
    const bool is_unchanged = difference < 4 && (in.age + y / 16) % 8 != 0;
    const Settling expected = !is_settled    ? Settling::kUnsettled
                              : is_unchanged ? Settling::kUnchanged
                                             : Settling::kSettled;
    ck_assert_msg(actual.settling[i] == expected, "block %d, %d", x, y);
    kinds.insert(expected);
  }
  ck_assert(kinds.size() == 3);
}

}  // namespace
}  // namespace cudafilters::test
