// Each stage of mode=cover alone, against a plain statement of it.
#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <utility>

#include "kernels/hog/backends.h"
#include "kernels/hog/cover/background.h"
#include "kernels/hog/cover/tracker.h"
#include "kernels/hog/cover/tuning.h"
#include "tests/reference/hog.h"
#include "tests/support/hog.h"
#include "tests/support/suite.h"

namespace cudafilters::test {
namespace {

using namespace hog::cover;

struct Levels {
  template <typename Level>
  Levels(Size size, Level level) : values(static_cast<size_t>(size.width) * size.height) {
    table = {values.data(), size.width, size.height};
    for (int y = 0; y < size.height; y++) {
      for (int x = 0; x < size.width; x++) table.at(x, y) = static_cast<float>(level(x, y));
    }
  }

  std::vector<float> values;
  Table<float> table;
};

void expect_near(double actual, double expected, double tolerance) {
  ck_assert_msg(std::abs(actual - expected) <= tolerance, "%g, not %g", actual, expected);
}

double hills(double x, double y) {
  return 110 + 40 * std::sin(x / 2.3 + std::sin(y / 5)) + 30 * std::sin(y / 1.9 + x / 11);
}

TEST(an_enlarged_and_padded_pyramid_scores_as_in_the_reference) {
  const hog::Model model = random_model({32, 48});
  const hog::Scales scales{.first = 0.55, .step = 1.4, .padding = 12};
  for (const GstVideoFormat format :
       {GST_VIDEO_FORMAT_NV12, GST_VIDEO_FORMAT_P010_10LE, GST_VIDEO_FORMAT_BGRx}) {
    const Picture picture = Picture::scene(format, 53, 71).with_noise(12).with_padding(3);
    const Resident in(picture, backend_under_test());
    const hog::Source source = hog::source_of(in.image(), hog::Variant::kOpenCv);
    const hog::Pyramid pyramid(source.size, model, scales);
    const auto scanner = hog::make_scanner(source, model, pyramid, {backend_under_test()});
    scanner->start(source, {.hit_threshold = -HUGE_VAL}, nullptr);
    std::map<std::tuple<int, int, int>, float> actual;
    for (const hog::Hit& hit : scanner->finish()) actual[{hit.level, hit.y, hit.x}] = hit.score;

    const std::vector<hog::Detection> expected = reference::score_windows(
        picture.image(), model, {.scale_step = scales.step}, scales.first, scales.padding);
    ck_assert(expected.size() > 200 && actual.size() == expected.size());
    for (size_t i = 0; const auto& [place, score] : actual)
      expect_near(score, expected[i++].score, 1e-4);
  }
}

// The mean of the component's samples that have a pixel in the cell.
double cell_mean(const Picture& picture, int component, int x, int y, int side) {
  const Image image = picture.image();
  std::map<std::pair<int, int>, int> samples;
  for (int row = y * side; row < std::min((y + 1) * side, picture.info().height); row++) {
    for (int column = x * side; column < std::min((x + 1) * side, picture.info().width); column++) {
      const int across = component > 0 ? column >> image.chroma_shift_x : column;
      const int down = component > 0 ? row >> image.chroma_shift_y : row;
      samples[{across, down}] = level_at(image, component, across, down);
    }
  }
  double sum = 0;
  for (const auto& [place, level] : samples) sum += level;
  return std::ldexp(sum / static_cast<double>(samples.size()), 8 - image.sample.bits);
}

TEST(a_thumbnail_has_the_means_of_its_cells_in_every_format) {
  for (int side = 2; const GstVideoFormat format : all_formats()) {
    side = side % 7 + 2;
    const Picture picture = Picture::scene(format, 37, 29).with_noise(20).with_padding(2);
    const Size cells{ceil_div(37, side), ceil_div(29, side)};
    const int count = cells.width * cells.height;
    const Resident in(picture, backend_under_test());
    const ResidentArray<float> out(size_t{3} * count, -1, backend_under_test());
    Thumbnail thumbnail;
    for (ptrdiff_t i = 0; i < 3; i++)
      thumbnail[i] = {out.data() + i * count, cells.width, cells.height};
    Executor executor({backend_under_test()});
    make_thumbnail(executor, in.image(), side, thumbnail);

    const std::vector<float> actual = out.fetch();
    for (int i = 0; i < count; i++) {
      std::array<double, 3> means{};
      for (int k = 0; k < (in.image().colour == Colour::kGrey ? 1 : 3); k++)
        means[k] = cell_mean(picture, k, i % cells.width, i / cells.width, side);
      if (const auto [r, g, b] = means; in.image().colour == Colour::kRgb)
        means = {(r + 2 * g + b) / 4, (3 * b - r - 2 * g) / 8, (3 * r - b - 2 * g) / 8};
      for (int k = 0; k < 3; k++) expect_near(actual[k * count + i], means[k], 1e-3);
    }
  }
}

// Each marked cell takes the least label among its neighbours, until none changes.
std::vector<int> flooded(const Mask& mask) {
  std::vector<int> labels(mask.size());
  std::iota(labels.begin(), labels.end(), 0);
  for (std::vector<int> before; std::exchange(before, labels) != labels || before.empty();) {
    for (int i = 0; i < std::ssize(labels) * 9; i++) {
      const int x = i / 9 % mask.width + i % 3 - 1;
      const int y = i / 9 / mask.width + i / 3 % 3 - 1;
      if (mask.data[i / 9] == 1 && mask.contains(x, y) && mask.at(x, y) == 1)
        labels[i / 9] = std::min(labels[i / 9], labels[y * mask.width + x]);
    }
  }
  for (size_t i = 0; i < labels.size(); i++) labels[i] = mask.data[i] == 1 ? labels[i] : -1;
  return labels;
}

TEST(blobs_are_those_of_a_flood_fill) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 200; trial++) {
    const Size size{1 + static_cast<int>(random() % 24), 1 + static_cast<int>(random() % 24)};
    std::vector<uint8_t> cells(static_cast<size_t>(size.width) * size.height);
    for (uint8_t& cell : cells) cell = static_cast<int>(random() % 10) < trial % 11 ? 1 : 0;
    const Mask mask{cells.data(), size.width, size.height};
    std::vector<int> labels(cells.size(), -1);
    BlobFinder finder(size);
    for (const Blob blob : finder.find(mask)) {
      for (const Run& run : blob)
        std::fill_n(&labels[run.y * size.width + run.left], run.right - run.left,
                    blob[0].y * size.width + blob[0].left);
    }
    ck_assert(labels == flooded(mask));
  }
}

TEST(resampling_is_bilinear_and_repeats_the_edge) {
  const Levels in({9, 7}, hills);
  const Levels out({9, 7}, hills);
  for (const Shift shift : {Shift{}, Shift{0.25F, -0.5F}, Shift{-2.75F, 3.5F}, Shift{40, -40}}) {
    resample(in.table, shift, out.table);
    for (int i = 0; i < 9 * 7; i++) {
      const std::div_t cell = std::div(i, 9);
      const double x = std::clamp(cell.rem + double{shift.x}, 0.0, 8.0);
      const double y = std::clamp(cell.quot + double{shift.y}, 0.0, 6.0);
      double expected = 0;
      for (int k = 0; k < 9 * 7; k++) {
        const std::div_t from = std::div(k, 9);
        expected += in.values[k] * std::max(1 - std::abs(x - from.rem), 0.0) *
                    std::max(1 - std::abs(y - from.quot), 0.0);
      }
      expect_near(out.values[i], expected, 1e-3);
    }
  }
}

TEST(a_shift_and_a_change_of_light_are_measured_past_an_object) {
  constexpr Size kSize{120, 90};
  const Levels background(kSize, hills);
  const auto with_object = [&](auto level) {
    return Levels(kSize, [&](int x, int y) { return x < 30 ? 20 + x % 7 * 9 : level(x, y); });
  };
  const Levels moved = with_object([](int x, int y) { return hills(x - 0.3, y + 0.2); });
  const Shift shift = Registrar(kSize).compare(background.table, moved.table).shift;
  expect_near((shift - Shift{0.3F, -0.2F}).length(), 0, 0.05);

  LightMeter meter(kSize);
  meter.sample(background.table, with_object(hills).table);
  ck_assert(!meter.change());
  meter.sample(background.table,
               with_object([](int x, int y) { return 0.4 * hills(x, y) + 9; }).table);
  const LightChange change = meter.change().value_or(LightChange{});
  expect_near(change.gain, 0.4, 0.02);
  expect_near(change.offset, 9, 2);
}

TEST(hits_become_weighted_means_in_whatever_order_they_come) {
  std::vector<Candidate> hits = {{{0, 0, 64, 128}, 3},
                                 {{8, 0, 72, 128}, 1},
                                 {{40, 0, 104, 128}, 1},
                                 {{300, 0, 364, 128}, 0.001F}};
  for (int i = 0; i < 4; i++) {
    std::ranges::rotate(hits, hits.begin() + 1);
    std::vector<Candidate> given = hits;
    CandidateGrouper grouper;
    const std::span<const Candidate> groups = grouper.group(given);
    ck_assert(groups.size() == 2 && groups[0].confidence == 4 && groups[1].confidence == 1);
    ck_assert(groups[0].box.left == 2 && groups[0].box.right == 66 && groups[1].box.left == 40);
  }
}

TEST(tracks_keep_their_ids_through_gaps_and_a_crossing_and_then_end) {
  Tracker tracker;
  const auto walker = [](int person, int frame) {
    const auto step = static_cast<float>(5 * frame);
    return Box::around(person == 0 ? 100 + step : 400 - step, 200, 45, 120);
  };
  for (int frame = 0; frame < 60; frame++) {
    std::vector<Candidate> candidates;
    if (frame % 10 < 7) candidates.push_back({walker(0, frame), 9});
    // The second is behind the first while they cross.
    if (std::abs(frame - 30) > 3) candidates.push_back({walker(1, frame), 8});
    const std::span<const Track> tracks = tracker.update(candidates, {0.04, 7U + frame}, 1);
    ck_assert_int_eq(tracks.size(), 2);
    for (const Track& track : tracks) {
      ck_assert(track.first_seen == 7 && track.id <= 2);
      const Box truth = walker(track.id - 1, frame);
      expect_near(intersection(track.box, truth).area() / truth.area(), 1, 0.15);
    }
  }
  ck_assert(tracker.update({}, {tuning::kHoldTime + 0.01, 0}, 1).empty());
}

TEST(a_track_is_kept_by_the_evidence_that_first_showed_it) {
  Tracker tracker;
  const std::array weak = {Candidate{Box::around(100, 200, 45, 120), 0.5F}};
  for (int frame = 0; frame < 40; frame++)
    ck_assert_int_eq(tracker.update(weak, {0.1, 0}, frame < 10 ? 0.5F : 9).size(), 1);
}

}  // namespace
}  // namespace cudafilters::test
