#pragma once

#include <filesystem>

namespace cudafilters::denoise {

// A file that gets its name only once it is whole and on the disk. Until then it has a hidden name
// in the same folder, and the destructor deletes it. Functions throw Failure.
class OutputFile {
 public:
  // `original` may be anything. If it is a file, the output is never that one, and is no easier to
  // read.
  OutputFile(std::filesystem::path path, std::filesystem::path original, bool overwrite);
  ~OutputFile();
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;

  [[nodiscard]] const std::filesystem::path& partial_path() const { return partial_path_; }
  // It gives the file the original's date.
  void finish();

 private:
  void check_target() const;

  const std::filesystem::path path_, original_, partial_path_;
  const bool overwrite_;
  int descriptor_ = -1;  // it holds the lock that keeps out another run
  bool is_finished_ = false;
};

}  // namespace cudafilters::denoise
