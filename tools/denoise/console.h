#pragma once

#include <filesystem>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

namespace cudafilters::denoise {

struct Progress {
  std::string count;  // such as "frame 12"
  std::string speed;
  std::optional<double> fraction_done;
};

// The line that shows progress, such as "[####      ] 40%  frame 12, 3.0 fps, 0:09 left".
std::string progress_line(const Progress& progress, double seconds_so_far);

// A name for a message. Control characters and bytes that are not UTF-8 are replaced.
std::string printable(const std::filesystem::path& name);

// Writes to the standard error, because the standard output may carry video. A terminal gets a
// progress bar that is redrawn, and a log gets a line now and then. Any thread may call it.
class Console {
 public:
  // It takes the seconds since the start.
  explicit Console(std::function<Progress(double)> progress);

  void print(const std::string& line);
  // Ends the bar. If the work is complete, it is drawn once more and stays.
  void finish(bool is_complete);
  [[nodiscard]] double seconds() const;

 private:
  void draw();

  const std::function<Progress(double)> progress_;
  const bool is_terminal_;
  const std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::mutex lock_;
  std::jthread thread_;  // last, so that it ends before what it uses is destroyed
};

}  // namespace cudafilters::denoise
