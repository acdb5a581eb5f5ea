#include "tools/denoise/video/file_io.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <utility>

#include "tools/common/failure.h"
#include "tools/denoise/options.h"

namespace cudafilters::denoise::video {
namespace {

// In bytes. It is also the most that Linux lets an ordinary user's pipe hold.
constexpr int kIoBufferSize = 1 << 20;
constexpr int kStopCheckMilliseconds = 50;

int open_descriptor(const std::filesystem::path& path, bool writes) {
  // Opening a named pipe would otherwise wait for its writer.
  if (path != kPipe)
    return open(path.c_str(), (writes ? O_WRONLY : O_RDONLY) | O_NONBLOCK | O_CLOEXEC);
  const int standard = writes ? STDOUT_FILENO : STDIN_FILENO;
  if (isatty(standard) != 0) {
    throw common::Failure(std::string("the standard ") + (writes ? "output" : "input") +
                          " is a terminal. Use a pipe, or name a file.");
  }
  return fcntl(standard, F_DUPFD_CLOEXEC, 0);
}

}  // namespace

FileIo::FileIo(const std::filesystem::path& path, Mode mode, std::stop_token stop)
    : stop_(std::move(stop)), descriptor_(open_descriptor(path, mode == Mode::kWrite)) {
  const bool writes = mode == Mode::kWrite;
  if (descriptor_ < 0) {
    throw common::Failure(std::string(writes ? "the output" : "it") +
                          " cannot be opened: " + g_strerror(errno));
  }
  struct stat status {};
  is_seekable_ = path != kPipe && fstat(descriptor_, &status) == 0 && S_ISREG(status.st_mode);
  original_flags_ = fcntl(descriptor_, F_GETFL);
  if (writes) fcntl(descriptor_, F_SETFL, original_flags_ | O_NONBLOCK);
  fcntl(descriptor_, F_SETPIPE_SZ, kIoBufferSize);

  const auto on_read = [](void* self, uint8_t* data, int size) {
    return static_cast<FileIo*>(self)->read(data, size);
  };
  // The data is const only from FFmpeg 7 on.
  const auto on_write = [](void* self, auto* data, int size) {
    return static_cast<FileIo*>(self)->write(data, size);
  };
  const auto on_seek = [](void* self, int64_t offset, int whence) {
    return static_cast<FileIo*>(self)->seek(offset, whence);
  };
  io_.reset(allocated(avio_alloc_context(static_cast<uint8_t*>(allocated(av_malloc(kIoBufferSize))),
                                         kIoBufferSize, writes, this, on_read, on_write,
                                         is_seekable_ ? +on_seek : nullptr)));
}

FileIo::~FileIo() { release(); }

int FileIo::close() {
  avio_flush(get());
  return io_->error < 0 ? io_->error : release();
}

int FileIo::release() {
  if (descriptor_ < 0) return 0;
  // A standard stream shares its flags with other processes.
  fcntl(descriptor_, F_SETFL, original_flags_);
  return ::close(std::exchange(descriptor_, -1)) == 0 ? 0 : AVERROR(errno);
}

bool FileIo::wait_until_ready(short event) const {
  pollfd wanted{descriptor_, event, 0};
  while (!stop_.stop_requested()) {
    if (poll(&wanted, 1, kStopCheckMilliseconds) > 0) return true;
  }
  return false;
}

int FileIo::read(uint8_t* data, int size) const {
  while (wait_until_ready(POLLIN)) {
    const ssize_t count = ::read(descriptor_, data, size);
    if (count >= 0) return count > 0 ? static_cast<int>(count) : AVERROR_EOF;
    if (errno != EAGAIN && errno != EINTR) return AVERROR(errno);
  }
  return AVERROR_EXIT;
}

int FileIo::write(const uint8_t* data, int size) const {
  for (ssize_t done = 0; done < size;) {
    if (!wait_until_ready(POLLOUT)) return AVERROR_EXIT;
    const ssize_t count = ::write(descriptor_, data + done, size - done);
    if (count < 0 && errno != EAGAIN && errno != EINTR) return AVERROR(errno);
    done += std::max<ssize_t>(count, 0);
  }
  return size;
}

int64_t FileIo::seek(int64_t offset, int whence) const {
  if (struct stat status{}; whence == AVSEEK_SIZE)
    return fstat(descriptor_, &status) == 0 ? status.st_size : AVERROR(errno);
  const off_t position = lseek(descriptor_, offset, whence & ~AVSEEK_FORCE);
  return position >= 0 ? position : AVERROR(errno);
}

}  // namespace cudafilters::denoise::video
