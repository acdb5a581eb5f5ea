#include "kernels/hog/cover/absorber.h"

#include <limits>
#include <numeric>

#include "kernels/hog/cover/tuning.h"

namespace cudafilters::hog::cover {
namespace {

// No level is near this, so a cell that has it does not count as still.
constexpr float kUnknown = std::numeric_limits<float>::infinity();

// A lamp that lights a dark room brings out edges, as a person would.
bool is_large_and_was_dark(Blob blob, const Table<float>& luma) {
  float cells = 0;
  float sum = 0;
  for (const Run& run : blob) {
    cells += static_cast<float>(run.right - run.left);
    sum = std::accumulate(luma.row(run.y) + run.left, luma.row(run.y) + run.right, sum);
  }
  return cells > tuning::kMinLitShare * static_cast<float>(luma.size()) &&
         sum < tuning::kDarkLevel * cells;
}

}  // namespace

Absorber::Absorber(Size cells, Workspace& workspace) : blob_finder_(cells) {
  workspace.allocate(nullptr, [&](Workspace::Arenas& arenas) {
    for (Mask* mask : {&still_, &is_tracked_})
      *mask = arenas.scratch.table<uint8_t>(cells.width, cells.height);
    for (Table<float>* table : {&busy_times_, &reviewed_luma_})
      *table = arenas.history.table<float>(cells.width, cells.height);
  });
}

void Absorber::restart() {
  std::fill_n(busy_times_.data, busy_times_.size(), 0);
  std::fill_n(reviewed_luma_.data, reviewed_luma_.size(), kUnknown);
  review_time_ = 0;
}

void Absorber::update(Background& background, const Alignment& alignment, const Mask& foreground,
                      std::span<const Box> tracked, float elapsed) {
  scroll(busy_times_, alignment, [](int, int) { return 0.0F; });
  scroll(reviewed_luma_, alignment, [](int, int) { return kUnknown; });
  std::transform(foreground.data, foreground.data + foreground.size(), busy_times_.data,
                 busy_times_.data, [elapsed](uint8_t is_busy, float time) {
                   return static_cast<float>(is_busy) * (time + elapsed);
                 });
  review_time_ += elapsed;
  if (review_time_ < tuning::kStillTime) return;

  find_still_cells(background);
  std::fill_n(is_tracked_.data, is_tracked_.size(), 0);
  for (const Box& box : tracked)
    visit_cells(box, alignment, is_tracked_, [&](int x, int y) { is_tracked_.at(x, y) = 1; });
  for (const Blob blob : blob_finder_.find(still_)) {
    const float time = time_to_absorb(blob, background);
    for (const Run& run : blob) {
      for (int x = run.left; x < run.right; x++) {
        if (busy_times_.at(x, run.y) > time && is_tracked_.at(x, run.y) == 0)
          background.absorb(x, run.y);
      }
    }
  }
}

void Absorber::find_still_cells(const Background& background) {
  const Table<float>& luma = background.view()[0];
  for (size_t i = 0; i < still_.size(); i++) {
    const float change = std::abs(luma.data[i] - reviewed_luma_.data[i]);
    const bool is_still =
        busy_times_.data[i] >= review_time_ && change < background.thresholds()[0];
    still_.data[i] = is_still || busy_times_.data[i] > tuning::kMaxForegroundTime ? 1 : 0;
  }
  std::copy_n(luma.data, luma.size(), reviewed_luma_.data);
  review_time_ = 0;
}

float Absorber::time_to_absorb(Blob blob, const Background& background) const {
  const float outline = outline_of(blob, background);
  if (outline < -tuning::kMinOutline) return 0;
  const bool is_light =
      outline <= tuning::kMinOutline || is_large_and_was_dark(blob, background.mean()[0]);
  return is_light ? tuning::kLightTime : tuning::kMaxForegroundTime;
}

// Returns how much greater the steps across the ends of each row are in the frame than in the
// background, in thresholds. The cell at an end is often part inside and part outside, so the steps
// span it.
float Absorber::outline_of(Blob blob, const Background& background) const {
  float excess = 0;
  float steps = 0;
  const auto add_step = [&](int y, int inside, int outside) {
    if (!still_.contains(outside, y)) return;
    steps++;
    // Inside someone who moves slowly, plain clothes are still, and have no outline of their own.
    if (busy_times_.at(outside, y) > 0) {
      excess += 1;
      return;
    }
    for (size_t i = 0; i < background.view().size(); i++) {
      const auto step = [&](const Table<float>& plane) {
        return std::abs(plane.at(inside, y) - plane.at(outside, y));
      };
      excess +=
          (step(background.view()[i]) - step(background.mean()[i])) / background.thresholds()[i];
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
