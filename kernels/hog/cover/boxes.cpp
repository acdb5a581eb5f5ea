#include "kernels/hog/cover/boxes.h"

#include <cmath>
#include <utility>

#include "kernels/hog/cover/tuning.h"

namespace cudafilters::hog::cover {
namespace {

// This keeps a division by it finite.
constexpr float kMinElapsed = 1e-3F;

int cell_side_for(Size frame) {
  const double side = std::sqrt(1.0 * frame.width * frame.height / tuning::kMaxCells);
  return max(static_cast<int>(std::ceil(side)), tuning::kMinCellSide);
}

// The part of a person's box that the person nearly fills.
Box core_of(const Box& box) {
  return Box::around(box.x(), box.y(), box.width() / 2, box.height() * 3 / 4);
}

// Grows the first of `others` that nearly coincides with the box to hold it, if there is one.
bool join(const Box& box, std::span<Box> others) {
  for (Box& other : others) {
    if (!touch(box, other)) continue;
    const float covered = box.area() + other.area() - intersection(box, other).area();
    if (hull(box, other).area() > (1 + tuning::kMaxJoinWaste) * covered) continue;
    other = hull(box, other);
    return true;
  }
  return false;
}

}  // namespace

BoxMaker::BoxMaker(Size frame)
    : frame_(frame), cell_side_(cell_side_for(frame)), foreground_(cells()) {
  tracked_.reserve(tuning::kMaxTracks);
  untracked_.reserve(kMaxCoverBoxes);
  boxes_.reserve(kMaxCoverBoxes);
}

Size BoxMaker::cells() const {
  return {ceil_div(frame_.width, cell_side_), ceil_div(frame_.height, cell_side_)};
}

bool BoxMaker::begin(FrameTime time, Camera camera) {
  // After a gap the tracks are stale, but the background of a fixed camera is as good as before.
  is_first_ = !std::exchange(has_previous_frame_, true) || time.elapsed > tuning::kHoldTime;
  time_ = {clamp<double>(time.elapsed, kMinElapsed, tuning::kHoldTime), time.stamp};
  camera_ = camera;
  if (camera == Camera::kMoving) foreground_.reset();
  return is_first_;
}

void BoxMaker::take_thumbnail(const Thumbnail& thumbnail) {
  foreground_.update(thumbnail, static_cast<float>(time_.elapsed), camera_, tracked_);
  const Shift step = foreground_.camera_step();
  tracker_.move(step.x * static_cast<float>(cell_side_), step.y * static_cast<float>(cell_side_));
}

std::span<const Detection> BoxMaker::take_hits(std::span<Candidate> hits) {
  const std::span<Candidate> candidates = grouper_.group(hits);
  for (Candidate& candidate : candidates) {
    const Box& window = candidate.box;
    candidate.box =
        Box::around(window.x(), window.y() - tuning::kBoxLift * window.height(),
                    window.width() * tuning::kBoxWidth, window.height() * tuning::kBoxHeight);
    candidate.support = foreground_.share_of(in_cells(core_of(candidate.box)));
  }
  const float least_evidence = foreground_.is_settled() ? tuning::kSettledEvidence
                               : is_first_              ? tuning::kFirstFrameEvidence
                                                        : tuning::kUnsettledEvidence;

  const std::span<const Track> tracks = tracker_.update(candidates, time_, least_evidence);
  tracked_.clear();
  for (const Track& track : tracks) tracked_.push_back(in_cells(track.box));
  untracked_.clear();
  for (const Box& box : foreground_.boxes()) {
    if (!join(box, tracked_)) untracked_.push_back(box);
  }

  boxes_.clear();
  for (size_t i = 0; i < tracks.size(); i++)
    add(tracked_[i], tracks[i].evidence, tracks[i].id, tracks[i].first_seen);
  for (int id = 0; const Box& box : untracked_) add(box, 0, --id, std::nullopt);
  return boxes_;
}

void BoxMaker::reset() {
  has_previous_frame_ = false;
  tracker_.reset();
  foreground_.reset();
}

Box BoxMaker::in_cells(const Box& box) const {
  return box.scaled(1 / static_cast<float>(cell_side_));
}

void BoxMaker::add(const Box& cells, float score, int id, std::optional<uint64_t> first_seen) {
  const Box box = cells.scaled(static_cast<float>(cell_side_));
  int left = max(static_cast<int>(std::floor(box.left)), 0);
  int top = max(static_cast<int>(std::floor(box.top)), 0);
  int right = min(static_cast<int>(std::ceil(box.right)), frame_.width);
  int bottom = min(static_cast<int>(std::ceil(box.bottom)), frame_.height);
  if (left >= right || top >= bottom) return;
  // No box may be dropped, so the last one grows to hold those that there is no room for.
  if (boxes_.size() == kMaxCoverBoxes) {
    const Detection last = boxes_.back();
    boxes_.pop_back();
    left = min(left, last.x);
    top = min(top, last.y);
    right = max(right, last.x + last.width);
    bottom = max(bottom, last.y + last.height);
  }
  boxes_.push_back({left, top, right - left, bottom - top, score, id, first_seen});
}

}  // namespace cudafilters::hog::cover
