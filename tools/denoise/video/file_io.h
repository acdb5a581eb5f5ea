#pragma once

#include <filesystem>
#include <stop_token>

#include "tools/denoise/video/libav.h"

namespace cudafilters::denoise::video {

// A file or a standard stream for libavformat. Its own file protocol would read meanings into a
// name, and could not be stopped while it waits on a pipe.
class FileIo {
 public:
  enum class Mode { kRead, kWrite };

  // The path may be kPipe. A file to write must exist. Throws Failure.
  FileIo(const std::filesystem::path& path, Mode mode, std::stop_token stop);
  ~FileIo();
  FileIo(const FileIo&) = delete;
  FileIo& operator=(const FileIo&) = delete;

  [[nodiscard]] AVIOContext* get() const { return io_.get(); }
  [[nodiscard]] bool is_seekable() const { return is_seekable_; }
  // Writes what is buffered. Returns the first error of any write, or else of the closing.
  [[nodiscard]] int close();

 private:
  [[nodiscard]] bool wait_until_ready(short event) const;
  int read(uint8_t* data, int size) const;
  int write(const uint8_t* data, int size) const;
  [[nodiscard]] int64_t seek(int64_t offset, int whence) const;
  int release();

  const std::stop_token stop_;
  int descriptor_ = -1;
  int original_flags_ = 0;
  bool is_seekable_ = false;
  Av<AVIOContext> io_;
};

}  // namespace cudafilters::denoise::video
