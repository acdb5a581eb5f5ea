#include "kernels/hog/cover/foreground.h"

#include <cmath>
#include <limits>

#include "kernels/hog/cover/tuning.h"

namespace cudafilters::hog::cover {
namespace {

constexpr float kNever = std::numeric_limits<float>::infinity();

// Marks the cells of `in` that have enough marked neighbours.
void despeckle(const Mask& in, const Mask& out) {
  for (int y = 0; y < in.height; y++) {
    const uint8_t* above = &in.nearest(0, y - 1);
    const uint8_t* own = in.row(y);
    const uint8_t* below = &in.nearest(0, y + 1);
    uint8_t* __restrict row = out.row(y);
    const auto column = [&](int x) { return above[x] + own[x] + below[x]; };
    visit_row(in.width, [&](int x, int left, int right) {
      const auto count = static_cast<uint8_t>(column(left) + column(x) + column(right));
      row[x] = own[x] & (count >= tuning::kMinNeighbours ? 1 : 0);
    });
  }
}

void grow_vertically(const Mask& in, const Mask& out) {
  std::fill_n(out.data, out.size(), 0);
  for (int y = 0; y < in.height; y++) {
    for (int from = y - tuning::kVerticalGrowth; from <= y + tuning::kVerticalGrowth; from++)
      std::transform(out.row(y), out.row(y + 1), &in.nearest(0, from), out.row(y), std::bit_or());
  }
}

Box box_of(const Run& run) {
  return {static_cast<float>(run.left), static_cast<float>(run.y), static_cast<float>(run.right),
          static_cast<float>(run.y + 1)};
}

}  // namespace

Foreground::Foreground(Size cells) : background_(cells, workspace_), blob_finder_(cells) {
  boxes_.reserve(cells.width * cells.height / tuning::kStripCells);
  workspace_.allocate(nullptr, [&](Workspace::Arenas& arenas) {
    for (Mask* mask : {&differs_, &found_, &held_, &covered_})
      *mask = arenas.scratch.table<uint8_t>(cells.width, cells.height);
    for (Table<float>* table : {&clear_times_, &busy_times_, &reviewed_luma_})
      *table = arenas.history.table<float>(cells.width, cells.height);
  });
}

void Foreground::update(const Thumbnail& frame, float elapsed, Camera camera,
                        std::span<const Box> tracked) {
  boxes_.clear();
  if (!age_) {
    is_camera_moving_ = false;
    return restart(frame);
  }
  alignment_ = background_.follow(frame, elapsed);
  camera_step_ = alignment_.step;
  if (should_restart(elapsed, camera)) return restart(frame);

  scroll(clear_times_, alignment_, [](int, int) { return kNever; });
  scroll(busy_times_, alignment_, [](int, int) { return 0.0F; });
  scroll(reviewed_luma_, alignment_, [](int, int) { return kNever; });
  find_cells(elapsed);
  if (!is_camera_moving_) {
    for (const Blob blob : blob_finder_.find(covered_)) add_boxes(blob);
  }

  background_.learn(covered_, elapsed);
  review_time_ += elapsed;
  if (review_time_ >= tuning::kStillTime) absorb_still_blobs(tracked);
}

void Foreground::reset() {
  age_.reset();
  boxes_.clear();
  camera_step_ = {};
}

bool Foreground::is_settled() const { return age_ && *age_ >= tuning::kSettlingTime; }

bool Foreground::should_restart(float elapsed, Camera camera) {
  const float least_agreement =
      alignment_.is_moving ? tuning::kMinMovingAgreement : tuning::kMinStillAgreement;
  const bool is_lost = camera == Camera::kAuto && alignment_.agreement < least_agreement;
  lost_time_ = is_lost ? lost_time_ + elapsed : 0;
  if (is_lost && (!is_settled() || lost_time_ > tuning::kLostTime)) {
    is_camera_moving_ = !is_settled();
    return true;
  }
  age_ = min(age_.value_or(0) + elapsed, tuning::kSettlingTime);
  if (is_settled() || camera == Camera::kFixed) is_camera_moving_ = false;
  return false;
}

void Foreground::restart(const Thumbnail& frame) {
  background_.restart(frame);
  alignment_ = {};
  age_ = lost_time_ = review_time_ = 0;
  std::fill_n(found_.data, found_.size(), 0);
  std::fill_n(clear_times_.data, clear_times_.size(), kNever);
  std::fill_n(busy_times_.data, busy_times_.size(), 0);
  std::fill_n(reviewed_luma_.data, reviewed_luma_.size(), kNever);
}

void Foreground::find_cells(float elapsed) {
  background_.subtract(differs_);
  despeckle(differs_, found_);
  const uint8_t* found = found_.data;
  float* __restrict clear_times = clear_times_.data;
  float* __restrict busy_times = busy_times_.data;
  uint8_t* __restrict held = held_.data;
  for (size_t i = 0, end = found_.size(); i < end; i++) {
    const float clear_time = clear_times[i] + elapsed;
    clear_times[i] = found[i] != 0 ? 0 : clear_time;
    const bool is_held = clear_times[i] <= tuning::kForegroundHoldTime;
    const float busy_time = busy_times[i] + elapsed;
    busy_times[i] = is_held ? busy_time : 0;
    held[i] = is_held ? 1 : 0;
  }
  grow_vertically(held_, covered_);
}

// Strips follow the outline of a group of people more closely than one box would.
void Foreground::add_boxes(Blob blob) {
  Box whole = box_of(blob.front());
  int cells = 0;
  for (const Run& run : blob) {
    whole = hull(whole, box_of(run));
    cells += run.right - run.left;
  }
  if (cells < tuning::kMinBlobCells) return;

  const int left = static_cast<int>(whole.left);
  const int width = static_cast<int>(whole.width());
  const int strips = max((width + tuning::kStripCells / 2) / tuning::kStripCells, 1);
  for (int i = 0; i < strips; i++) {
    std::optional<Box> strip;
    for (Run run : blob) {
      run.left = max(run.left, left + width * i / strips);
      run.right = min(run.right, left + width * (i + 1) / strips);
      if (run.left < run.right) strip = hull(strip.value_or(box_of(run)), box_of(run));
    }
    if (strip) {
      boxes_.push_back(
          strip->grown(tuning::kBlobMargin).moved(alignment_.offset.x, alignment_.offset.y));
    }
  }
}

template <typename Visit>
void Foreground::visit_cells(const Box& box, Visit visit) const {
  const auto edge = [](float position, int size) {
    return clamp(static_cast<int>(std::lround(position)), 0, size);
  };
  const Box own = box.moved(-alignment_.offset.x, -alignment_.offset.y);
  const int left = edge(own.left, found_.width);
  const int right = edge(own.right, found_.width);
  const int bottom = edge(own.bottom, found_.height);
  for (int y = edge(own.top, found_.height); y < bottom; y++) {
    for (int x = left; x < right; x++) visit(x, y);
  }
}

float Foreground::share_of(const Box& box) const {
  if (boxes_.empty()) return 0;
  int cells = 0;
  int found = 0;
  visit_cells(box, [&](int x, int y) {
    cells++;
    found += found_.at(x, y);
  });
  return static_cast<float>(found) / static_cast<float>(max(cells, 1));
}

// Foreground that stays still is a person who has stopped, a change of light, or a ghost: the place
// where something stood when the background was taken. The first has an outline in the frame, the
// last has one in the background, and light has none.
void Foreground::absorb_still_blobs(std::span<const Box> tracked) {
  const Table<float>& luma = background_.view()[0];
  const Mask& still = differs_;  // which is no longer needed
  for (size_t i = 0; i < still.size(); i++) {
    const float change = std::abs(luma.data[i] - reviewed_luma_.data[i]);
    const bool is_still =
        busy_times_.data[i] >= review_time_ && change < background_.thresholds()[0];
    still.data[i] = is_still || busy_times_.data[i] > tuning::kMaxForegroundTime ? 1 : 0;
  }
  std::copy_n(luma.data, luma.size(), reviewed_luma_.data);
  review_time_ = 0;

  const Mask& is_tracked = held_;  // likewise
  std::fill_n(is_tracked.data, is_tracked.size(), 0);
  for (const Box& box : tracked) visit_cells(box, [&](int x, int y) { is_tracked.at(x, y) = 1; });
  for (const Blob blob : blob_finder_.find(still)) {
    const float outline = outline_of(blob);
    const float wait = outline > tuning::kMinOutline    ? tuning::kMaxForegroundTime
                       : outline > -tuning::kMinOutline ? tuning::kNoOutlineTime
                                                        : 0;
    for (const Run& run : blob) {
      for (int x = run.left; x < run.right; x++) {
        if (busy_times_.at(x, run.y) > wait && is_tracked.at(x, run.y) == 0)
          background_.absorb(x, run.y);
      }
    }
  }
}

// Returns how much greater the steps across the ends of each row are in the frame than in the
// background, in thresholds. The cell at an end is often part
// inside and part outside, so the steps span it.
float Foreground::outline_of(Blob blob) const {
  float excess = 0;
  float steps = 0;
  const auto add_step = [&](int y, int inside, int outside) {
    if (!found_.contains(outside, y)) return;
    steps++;
    // Inside someone who moves slowly, plain clothes are still, and have no outline of their own.
    if (found_.at(outside, y) != 0) {
      excess += 1;
      return;
    }
    for (size_t i = 0; i < background_.view().size(); i++) {
      const auto step = [&](const Table<float>& plane) {
        return std::abs(plane.at(inside, y) - plane.at(outside, y));
      };
      excess +=
          (step(background_.view()[i]) - step(background_.mean()[i])) / background_.thresholds()[i];
    }
  };
  for (size_t i = 0; i < blob.size(); i++) {
    const auto [y, left, right, parent] = blob[i];
    if (i == 0 || blob[i - 1].y != y) add_step(y, min(left + 1, right - 1), left - 1);
    if (i + 1 == blob.size() || blob[i + 1].y != y) add_step(y, max(right - 2, left), right);
  }
  return steps > 0 ? excess / steps : 1;
}

}  // namespace cudafilters::hog::cover
