#pragma once

#include <list>
#include <mutex>
#include <vector>

#include "tools/denoise/console.h"
#include "tools/denoise/report.h"

namespace cudafilters::denoise {

// Adds up the reports of a run's files, for its progress and its summary. Any thread may call it.
class Tally {
 public:
  explicit Tally(bool is_folder) : is_folder_(is_folder) {}

  void expect_files(size_t count);
  // The report must live from the first call to the second.
  void begin_file(const Report& report);
  void end_file(const Report& report, bool is_written);
  void count_failure();

  // Whether every file has been written, and nothing has failed.
  [[nodiscard]] bool is_complete() const;
  [[nodiscard]] size_t files_written() const;
  [[nodiscard]] Progress progress(double seconds) const;
  [[nodiscard]] std::vector<std::string> summary(double seconds) const;

 private:
  const bool is_folder_;
  mutable std::mutex lock_;
  std::list<const Report*> active_;
  size_t expected_ = 0, ended_ = 0, failures_ = 0;
  std::vector<Report::Totals> written_;
};

}  // namespace cudafilters::denoise
