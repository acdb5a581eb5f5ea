#include "tools/denoise/report.h"

#include <algorithm>

namespace cudafilters::denoise {
namespace {

// It is far enough in to be past a fade from black. A shorter video shows its last frame.
constexpr guint64 kComparedFrame = 30;

}  // namespace

void Report::notice(const std::string& text) {
  std::unique_lock lock(lock_);
  const bool is_new = told_.insert(text).second;
  lock.unlock();
  if (is_new) on_notice_(text);
}

void Report::set_fraction_done(double fraction) {
  const std::lock_guard lock(lock_);
  totals_.fraction_done = std::clamp(fraction, 0.0, 1.0);
}

void Report::set_turn(GstVideoOrientationMethod turn) {
  const std::lock_guard lock(lock_);
  comparison_.turn = turn;
}

bool Report::wants_comparison_of_next_frame() const {
  const std::lock_guard lock(lock_);
  return wants_comparison_ && totals_.frames <= kComparedFrame;
}

void Report::count_frame(double noise, GstClockTime filter_time, const std::string& backend) {
  const std::lock_guard lock(lock_);
  totals_.frames++;
  totals_.noise_sum += noise;
  totals_.filter_time += filter_time;
  totals_.backend = backend;
}

void Report::set_comparison(Owned<GstSample> before, Owned<GstSample> after) {
  const std::lock_guard lock(lock_);
  comparison_.before = std::move(before);
  comparison_.after = std::move(after);
}

Report::Totals Report::totals() const {
  const std::lock_guard lock(lock_);
  return totals_;
}

Report::Comparison Report::take_comparison() {
  const std::lock_guard lock(lock_);
  return std::move(comparison_);
}

}  // namespace cudafilters::denoise
