// mode=cover keeps a figure covered through what a camera does, and little else.
#include "tests/support/hog.h"
#include "tests/support/suite.h"
#include "tests/support/yard.h"

namespace cudafilters::test {
namespace {

using hog::Camera;
using hog::Detection;

constexpr double kFrameTime = 0.1;

// Its detector never fires, so all boxes are foreground.
class Watcher {
 public:
  explicit Watcher(Camera camera = Camera::kAuto) : camera_(camera) {}

  void see(const Yard& yard, double elapsed = kFrameTime) {
    const Resident in(yard.picture().with_noise(2, ++frames_), backend_under_test());
    if (!coverer_)
      coverer_ = make_coverer(in.image(), random_model({256, 512}), {backend_under_test()});
    const auto boxes = coverer_->cover(in.image(), {camera_, 99}, {elapsed, 0}, nullptr);
    masked = covered_share({0, 0, yard.size.width, yard.size.height, 0}, boxes);
    hidden = yard.figure.width > 0 ? covered_share(yard.figure, boxes) : 1;
  }

  void expect_tight_cover(const Yard& yard, double elapsed = kFrameTime) {
    see(yard, elapsed);
    ck_assert_msg(hidden == 1 && masked < 0.12, "frame %u: %g of the figure and %g of the frame",
                  frames_, hidden, masked);
  }

  void settle(const Yard& yard) {
    for (int i = 0; i < 6; i++) see(yard, 0.5);
  }

  double masked = 0, hidden = 0;

 private:
  Camera camera_;
  unsigned frames_ = 0;
  std::unique_ptr<hog::Coverer> coverer_;
};

Detection figure_at(int x) { return {x, 40, 14, 40, 0}; }

TEST(someone_who_stops_for_a_minute_stays_covered_and_leaves_nothing_behind) {
  Watcher watcher;
  watcher.expect_tight_cover({});
  for (int x = 0; x < 60; x += 4) watcher.expect_tight_cover({.figure = figure_at(x)});
  for (int i = 0; i < 130; i++) watcher.expect_tight_cover({.figure = figure_at(60)}, 0.5);
  for (int x = 60; x < 140; x += 4) watcher.expect_tight_cover({.figure = figure_at(x)});
  for (int i = 0; i < 4; i++) watcher.see({});
  ck_assert(watcher.masked == 0);
}

TEST(the_place_where_someone_stood_at_the_start_is_soon_uncovered) {
  Watcher watcher;
  watcher.see({.figure = figure_at(30)});
  for (int i = 0; i < 40; i++) watcher.see({});
  ck_assert(watcher.masked == 0);
}

TEST(a_figure_that_differs_only_in_colour_is_covered) {
  Watcher watcher;
  watcher.see({});
  watcher.expect_tight_cover({.figure = figure_at(50), .colour = {-1, 110, 150}});
}

TEST(steps_in_the_light_neither_show_the_figure_nor_mask_the_frame) {
  Watcher watcher;
  watcher.see({});
  for (int x = 0; const double light : {1.0, 0.4, 0.4, 1.2, 1.2, 0.8, 0.77, 0.7, 1.0})
    watcher.expect_tight_cover({.figure = figure_at(x += 4), .light = light});
}

TEST(a_dark_start_or_a_dark_spell_does_not_leave_the_frame_masked) {
  for (const Camera camera : {Camera::kAuto, Camera::kFixed}) {
    for (const auto& [lit_frames, dark_frames] : {std::pair{0, 1}, {0, 30}, {10, 1}, {25, 15}}) {
      for (const double light : {0.0, 0.15}) {
        Watcher watcher(camera);
        for (int i = 0; i < lit_frames + dark_frames; i++)
          watcher.see({.light = i < lit_frames ? 1 : light});
        for (int i = 0; i < 10; i++) watcher.see({}, 0.5);
        watcher.expect_tight_cover({.figure = figure_at(80)});
      }
    }
  }
}

TEST(a_slow_pan_neither_shows_the_figure_nor_masks_the_frame) {
  for (const double speed : {0.05, -0.4, 1.5}) {
    Watcher watcher;
    watcher.see({});
    for (int i = 1; i < 40; i++)
      watcher.expect_tight_cover({.figure = figure_at(20 + 2 * i), .pan = speed * i});
  }
}

TEST(a_gap_in_time_keeps_the_background) {
  Watcher watcher;
  watcher.settle({});
  watcher.expect_tight_cover({.figure = figure_at(80)}, 3600);
}

TEST(someone_at_the_lens_is_covered) {
  const Yard close{.figure = {0, 0, 160, 120, 0}};
  for (const auto& [camera, frames] : {std::pair{Camera::kAuto, 8}, {Camera::kFixed, 100}}) {
    Watcher watcher(camera);
    watcher.settle({});
    for (int i = 0; i < frames; i++) {
      watcher.see(close);
      ck_assert_msg(watcher.hidden == 1, "frame %d: %g", i, watcher.hidden);
    }
  }
}

TEST(a_camera_that_travels_has_no_foreground_until_it_stops) {
  Watcher watcher;
  for (int i = 0; i < 40; i++) {
    watcher.see({.zoom = std::pow(1.04, i - 25)});
    ck_assert_msg(i < 10 || watcher.masked == 0, "frame %d: %g", i, watcher.masked);
  }
  watcher.settle({});
  watcher.expect_tight_cover({.figure = figure_at(80)});

  Watcher moving(Camera::kMoving);
  moving.settle({});
  moving.see({.figure = figure_at(80)});
  ck_assert(moving.masked == 0);
}

std::vector<Detection> cover_twice(const Picture& first, const Picture& second, double threshold,
                                   const Backend& backend) {
  const Resident before(first, backend.kind);
  const Resident after(second, backend.kind);
  const auto coverer = make_coverer(before.image(), random_model({32, 48}), backend);
  coverer->cover(before.image(), {Camera::kFixed, threshold}, {kFrameTime, 0}, nullptr);
  const auto boxes =
      coverer->cover(after.image(), {Camera::kFixed, threshold}, {kFrameTime, 1}, nullptr);
  return {boxes.begin(), boxes.end()};
}

TEST(boxes_beyond_the_limit_are_merged_and_not_dropped) {
  const Picture empty = Picture::flat(GST_VIDEO_FORMAT_GRAY8, 360, 360, 100);
  Picture crowd = empty;
  crowd.fill([](int, int x, int y) { return x % 16 < 8 && y % 24 < 10 ? 200 : 100; });
  const std::vector<Detection> boxes = cover_twice(empty, crowd, 99, {backend_under_test()});
  ck_assert_int_eq(boxes.size(), hog::kMaxCoverBoxes);
  for (int y = 0; y < 360; y += 24) {
    for (int x = 0; x < 360; x += 16) ck_assert(covered_share({x, y, 8, 10, 0}, boxes) == 1);
  }
}

TEST(any_size_and_format_gives_the_same_boxes_each_time_and_all_inside_the_frame) {
  std::mt19937 random(1);
  const std::array sides = {1, 2, 3, 15, 16, 25, 47, 90};
  for (const GstVideoFormat format : all_formats()) {
    const int width = sides[random() % sides.size()];
    const int height = sides[random() % sides.size()];
    const Picture first = Picture::scene(format, width, height);
    const Picture second = first.with_noise(60);
    const double threshold = random() % 2 == 0 ? -1 : -1e300;
    const auto boxes = cover_twice(first, second, threshold, {backend_under_test()});
    ck_assert(boxes == cover_twice(first, second, threshold, {backend_under_test(), 1}));
    ck_assert(!boxes.empty() || std::min(width, height) < 16);
    for (const Detection& box : boxes) {
      ck_assert(box.x >= 0 && box.width > 0 && box.x + box.width <= width && box.id != 0);
      ck_assert(box.y >= 0 && box.height > 0 && box.y + box.height <= height);
    }
  }
}

}  // namespace
}  // namespace cudafilters::test
