#include "tools/denoise/tally.h"

#include <algorithm>

namespace cudafilters::denoise {
namespace {

std::string one_decimal(double number) {
  g_autofree char* text = g_strdup_printf("%.1f", number);
  return text;
}

}  // namespace

void Tally::expect_files(size_t count) {
  const std::lock_guard lock(lock_);
  expected_ = count;
}

void Tally::begin_file(const Report& report) {
  const std::lock_guard lock(lock_);
  active_.push_back(&report);
}

void Tally::end_file(const Report& report, bool is_written) {
  const std::lock_guard lock(lock_);
  active_.remove(&report);
  ended_++;
  if (is_written) written_.push_back(report.totals());
}

void Tally::count_failure() {
  const std::lock_guard lock(lock_);
  failures_++;
}

bool Tally::is_complete() const {
  const std::lock_guard lock(lock_);
  return failures_ == 0 && written_.size() == expected_;
}

size_t Tally::files_written() const {
  const std::lock_guard lock(lock_);
  return written_.size();
}

Progress Tally::progress(double seconds) const {
  const std::lock_guard lock(lock_);
  guint64 frames = 0;
  for (const Report::Totals& file : written_) frames += file.frames;
  auto files = static_cast<double>(ended_);
  bool knows_length = is_folder_;
  for (const Report* report : active_) {
    const Report::Totals file = report->totals();
    frames += file.frames;
    files += file.fraction_done.value_or(0);
    knows_length = knows_length || file.fraction_done;
  }
  Progress progress{is_folder_
                        ? std::to_string(ended_) + " of " + std::to_string(expected_) + " files"
                        : "frame " + std::to_string(frames),
                    one_decimal(static_cast<double>(frames) / seconds) + " fps",
                    {}};
  if (knows_length && expected_ > 0)
    progress.fraction_done = files / static_cast<double>(expected_);
  return progress;
}

std::vector<std::string> Tally::summary(double seconds) const {
  const std::lock_guard lock(lock_);
  double frames = 0;
  double filter_seconds = 0;
  std::vector<double> noise;
  for (const Report::Totals& file : written_) {
    frames += static_cast<double>(file.frames);
    filter_seconds += static_cast<double>(file.filter_time) / GST_SECOND;
    if (file.frames > 0) noise.push_back(file.noise_sum / static_cast<double>(file.frames));
  }
  std::vector<std::string> lines;
  if (!noise.empty()) {
    const auto [least, most] = std::ranges::minmax(noise);
    lines = {
        "Back end:    " + written_.back().backend,
        "Noise level: " + one_decimal(least) + (noise.size() > 1 ? " to " + one_decimal(most) : ""),
        "Frame rate:  " + one_decimal(frames / filter_seconds) + " a second in the filters, " +
            one_decimal(frames / seconds) + " with decoding and encoding"};
  }
  if (is_folder_ && expected_ > 0) {
    lines.push_back("Files:       " + std::to_string(written_.size()) + " written, " +
                    std::to_string(failures_) + " failed");
  }
  return lines;
}

}  // namespace cudafilters::denoise
