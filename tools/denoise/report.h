#pragma once

#include <gst/video/video.h>

#include <functional>
#include <mutex>
#include <optional>
#include <set>
#include <string>

#include "gst/owned.h"

namespace cudafilters::denoise {

// What becomes known about one file while it is denoised. Any thread may call it.
class Report {
 public:
  struct Totals {
    guint64 frames = 0;
    std::optional<double> fraction_done;
    double noise_sum = 0;  // of each frame's measured-sigma
    GstClockTime filter_time = 0;
    std::string backend;
  };
  struct Comparison {
    Owned<GstSample> before, after;
    GstVideoOrientationMethod turn = GST_VIDEO_ORIENTATION_IDENTITY;
  };

  Report(std::function<void(const std::string&)> on_notice, bool wants_comparison)
      : on_notice_(std::move(on_notice)), wants_comparison_(wants_comparison) {}

  // Tells the user of something that was changed or left out. A repeated text is told once.
  void notice(const std::string& text);
  void set_fraction_done(double fraction);
  // The turn that would make the filtered frames upright, for the comparison.
  void set_turn(GstVideoOrientationMethod turn);

  // Filters calls these.
  [[nodiscard]] bool wants_comparison_of_next_frame() const;
  void count_frame(double noise, GstClockTime filter_time, const std::string& backend);
  void set_comparison(Owned<GstSample> before, Owned<GstSample> after);

  [[nodiscard]] Totals totals() const;
  Comparison take_comparison();

 private:
  const std::function<void(const std::string&)> on_notice_;
  const bool wants_comparison_;

  mutable std::mutex lock_;
  std::set<std::string> told_;
  Totals totals_;
  Comparison comparison_;
};

}  // namespace cudafilters::denoise
