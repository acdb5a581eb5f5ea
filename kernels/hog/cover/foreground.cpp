#include "kernels/hog/cover/foreground.h"

#include <limits>
#include <numeric>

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

float marked_share(const Mask& mask) {
  return static_cast<float>(std::accumulate(mask.data, mask.data + mask.size(), 0)) /
         static_cast<float>(mask.size());
}

Box box_of(const Run& run) {
  return {static_cast<float>(run.left), static_cast<float>(run.y), static_cast<float>(run.right),
          static_cast<float>(run.y + 1)};
}

}  // namespace

Foreground::Foreground(Size cells)
    : background_(cells, workspace_), absorber_(cells, workspace_), blob_finder_(cells) {
  boxes_.reserve(cells.width * cells.height / tuning::kStripCells);
  workspace_.allocate(nullptr, [&](Workspace::Arenas& arenas) {
    for (Mask* mask : {&differs_, &found_, &held_, &covered_})
      *mask = arenas.scratch.table<uint8_t>(cells.width, cells.height);
    clear_times_ = arenas.history.table<float>(cells.width, cells.height);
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
  background_.subtract(differs_);
  if (should_restart(elapsed, camera)) return restart(frame);

  despeckle(differs_, found_);
  hold_cells(elapsed);
  grow_vertically(held_, covered_);
  if (!is_camera_moving_) {
    for (const Blob blob : blob_finder_.find(covered_)) add_boxes(blob);
  }
  background_.learn(covered_, elapsed);
  absorber_.update(background_, alignment_, held_, tracked, elapsed);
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
  const bool has_moved = camera == Camera::kAuto && alignment_.agreement < least_agreement;
  // A background with no texture, such as a black first frame, can show its loss only in this way.
  const bool is_flooded = (camera == Camera::kAuto || !is_settled()) &&
                          marked_share(differs_) > tuning::kMaxForegroundShare;
  lost_time_ = has_moved || is_flooded ? lost_time_ + elapsed : 0;
  if (lost_time_ > (is_settled() ? tuning::kLostTime : 0)) {
    is_camera_moving_ = !is_settled() && (has_moved || is_camera_moving_);
    return true;
  }
  age_ = min(age_.value_or(0) + elapsed, tuning::kSettlingTime);
  if (is_settled() || camera == Camera::kFixed) is_camera_moving_ = false;
  return false;
}

void Foreground::restart(const Thumbnail& frame) {
  background_.restart(frame);
  alignment_ = {};
  age_ = lost_time_ = 0;
  absorber_.restart();
  std::fill_n(clear_times_.data, clear_times_.size(), kNever);
}

void Foreground::hold_cells(float elapsed) {
  scroll(clear_times_, alignment_, [](int, int) { return kNever; });
  const uint8_t* found = found_.data;
  float* __restrict clear_times = clear_times_.data;
  uint8_t* __restrict held = held_.data;
  for (size_t i = 0, end = found_.size(); i < end; i++) {
    const float clear_time = clear_times[i] + elapsed;
    clear_times[i] = found[i] != 0 ? 0 : clear_time;
    held[i] = clear_times[i] <= tuning::kForegroundHoldTime ? 1 : 0;
  }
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

float Foreground::share_of(const Box& box) const {
  if (boxes_.empty()) return 0;
  int cells = 0;
  int found = 0;
  visit_cells(box, alignment_, found_, [&](int x, int y) {
    cells++;
    found += found_.at(x, y);
  });
  return static_cast<float>(found) / static_cast<float>(max(cells, 1));
}

}  // namespace cudafilters::hog::cover
