#include "kernels/hog/cover/background.h"

#include <algorithm>
#include <cmath>

#include "kernels/hog/cover/tuning.h"

namespace cudafilters::hog::cover {
namespace {

constexpr int kMaxRefinements = 3;

}  // namespace

Background::Background(Size cells, Workspace& workspace) : registrar_(cells), meter_(cells) {
  workspace.allocate(nullptr, [&](Workspace::Arenas& arenas) {
    for (Table<float>& plane : mean_)
      plane = arenas.history.table<float>(cells.width, cells.height);
    for (Table<float>& plane : view_)
      plane = arenas.scratch.table<float>(cells.width, cells.height);
  });
}

void Background::restart(const Thumbnail& frame) {
  for (size_t i = 0; i < frame.size(); i++) {
    std::copy_n(frame[i].data, frame[i].size(), mean_[i].data);
    std::copy_n(frame[i].data, frame[i].size(), view_[i].data);
  }
  alignment_ = {};
  still_time_ = tuning::kLearningTime;
}

const Alignment& Background::follow(const Thumbnail& frame, float elapsed) {
  // The light comes first, because a change of gain would pass for a shift.
  resample(frame[0], alignment_.offset + alignment_.step, view_[0]);
  match_light(0);
  const auto [offset, agreement] = find_offset(frame[0]);
  const Shift step = offset - alignment_.offset;
  still_time_ = step.length() > 0 ? 0 : still_time_ + elapsed;

  const Shift whole{std::rint(offset.x), std::rint(offset.y)};
  alignment_ = {.offset = offset - whole,
                .scroll_x = static_cast<int>(whole.x),
                .scroll_y = static_cast<int>(whole.y),
                .step = step,
                .is_moving = still_time_ < tuning::kLearningTime,
                .agreement = agreement};
  for (int i = 0; i < std::ssize(frame); i++) {
    resample(frame[i], alignment_.offset, view_[i]);
    scroll(mean_[i], alignment_, [&](int x, int y) { return view_[i].at(x, y); });
    if (i > 0) match_light(i);
  }
  choose_thresholds();
  return alignment_;
}

// Returns the best offset and its agreement. The last offset stays unless another agrees better, so
// that a crowd cannot drag the background along.
Registration Background::find_offset(const Table<float>& luma) {
  const auto compare_at = [&](Shift offset) {
    resample(luma, offset, view_[0]);
    return registrar_.compare(mean_[0], view_[0]);
  };
  Registration latest = compare_at(alignment_.offset);
  Registration best{alignment_.offset, latest.agreement};
  Shift offset = alignment_.offset;
  Shift step = alignment_.step.length() > latest.shift.length() ? alignment_.step : latest.shift;
  for (int i = 0; i < kMaxRefinements && step.length() > tuning::kMinShift; i++) {
    offset = offset + step;
    latest = compare_at(offset);
    if (latest.agreement > max(best.agreement, tuning::kMinStillAgreement))
      best = {offset, latest.agreement};
    step = latest.shift;
  }
  return best;
}

void Background::match_light(int plane) {
  meter_.sample(mean_[plane], view_[plane]);
  if (const std::optional<LightChange> change = meter_.change()) {
    const std::span levels(mean_[plane].data, mean_[plane].size());
    // A camera clips where the light is too strong for it.
    const float highest = std::ranges::max(std::span(view_[plane].data, view_[plane].size()));
    for (float& level : levels) level = min((*change)(level), max(highest, level));
  }
}

void Background::choose_thresholds() {
  float least = 0;
  for (size_t i = 0; i < thresholds_.size(); i++) {
    meter_.sample(mean_[i], view_[i]);
    if (i == 0) {
      least = clamp(tuning::kContrastShare * meter_.contrast(), tuning::kMinDifference,
                    tuning::kMaxDifference);
    }
    thresholds_[i] =
        clamp(tuning::kNoiseSigmas * meter_.noise(), i == 0 ? least : least * tuning::kChromaShare,
              tuning::kMaxNoisyDifference);
  }
}

void Background::subtract(const Mask& differs) {
  std::fill_n(differs.data, differs.size(), 0);
  for (size_t i = 0; i < mean_.size(); i++) {
    const float threshold = thresholds_[i];
    const Table<float>& mean = mean_[i];
    for (int y = 0; y < differs.height; y++) {
      const float* own = mean.row(y);
      const float* above = &mean.nearest(0, y - 1);
      const float* below = &mean.nearest(0, y + 1);
      const float* view = view_[i].row(y);
      uint8_t* __restrict out = differs.row(y);
      const auto mark = [&](int x, float tolerance) {
        out[x] |= std::abs(view[x] - own[x]) > threshold + tolerance ? 1 : 0;
      };
      if (alignment_.is_moving) {
        visit_row(mean.width, [&](int x, int left, int right) {
          mark(x, tuning::kEdgeShare *
                      max(std::abs(own[right] - own[left]), std::abs(below[x] - above[x])));
        });
      } else {
        for (int x = 0, end = mean.width; x < end; x++) mark(x, 0);
      }
    }
  }
}

void Background::learn(const Mask& frozen, float elapsed) {
  const float rate = 1 - std::exp(-elapsed / tuning::kLearningTime);
  for (size_t i = 0; i < mean_.size(); i++) {
    float* __restrict mean = mean_[i].data;
    const float* view = view_[i].data;
    for (size_t k = 0; k < frozen.size(); k++)
      mean[k] = mix(mean[k], view[k], rate * static_cast<float>(1 - frozen.data[k]));
  }
}

void Background::absorb(int x, int y) {
  for (size_t i = 0; i < mean_.size(); i++) mean_[i].at(x, y) = view_[i].at(x, y);
}

}  // namespace cudafilters::hog::cover
