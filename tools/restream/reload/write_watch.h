#pragma once

#include <filesystem>

namespace cudafilters::restream::reload {

// Tells whether a program is part way through writing a file. What it has written so far may be
// valid settings that lack a mask. This sees only writers on this machine.
class WriteWatch {
 public:
  explicit WriteWatch(std::filesystem::path path);
  ~WriteWatch();
  WriteWatch(const WriteWatch&) = delete;
  WriteWatch& operator=(const WriteWatch&) = delete;

  // Whether the file has been written to, and not closed since. Call it several times a second.
  bool is_being_written();

 private:
  bool watch(int& descriptor, const std::filesystem::path& path) const;

  const std::filesystem::path path_;
  const int inotify_;
  int folder_ = -1, file_ = -1;
  bool is_being_written_ = false;
};

}  // namespace cudafilters::restream::reload
