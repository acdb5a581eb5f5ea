#include "tools/denoise/output_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "tools/common/failure.h"

namespace cudafilters::denoise {
namespace {

namespace fs = std::filesystem;
using common::Failure;

// The name is the same in each run, so that a run replaces what a killed one has left. It is a
// hash, because the file's own name may be as long as names can be.
fs::path partial_path_of(const fs::path& path) {
  g_autofree char* hash =
      g_compute_checksum_for_string(G_CHECKSUM_MD5, path.filename().c_str(), -1);
  return fs::absolute(path).parent_path() / (std::string(".cudafilters-") + hash + ".part");
}

Failure write_failure() {
  return Failure(std::string("the output cannot be written: ") + g_strerror(errno) +
                 ". Check its folder, and the room on its disk.");
}

}  // namespace

OutputFile::OutputFile(fs::path path, fs::path original, bool overwrite)
    : path_(std::move(path)),
      original_(std::move(original)),
      partial_path_(partial_path_of(path_)),
      overwrite_(overwrite) {
  check_target();
  struct stat source {};
  const bool has_original = stat(original_.c_str(), &source) == 0 && S_ISREG(source.st_mode);
  const mode_t mode = has_original ? (source.st_mode & 0666) | 0600 : 0666;
  const int left_over = open(partial_path_.c_str(), O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
  const bool is_in_use =
      left_over >= 0 && flock(left_over, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  if (left_over >= 0) close(left_over);
  if (is_in_use) throw Failure("another run is writing the same output. Wait for it to end.");
  unlink(partial_path_.c_str());
  descriptor_ = open(partial_path_.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  if (descriptor_ < 0) throw write_failure();
  flock(descriptor_, LOCK_EX | LOCK_NB);
}

OutputFile::~OutputFile() {
  if (!is_finished_) unlink(partial_path_.c_str());
  close(descriptor_);
}

void OutputFile::check_target() const {
  std::error_code ignored;
  if (!fs::exists(fs::symlink_status(path_, ignored))) return;
  if (fs::equivalent(path_, original_, ignored))
    throw Failure("the result would overwrite it. Choose another name for the output.");
  if (fs::is_other(path_, ignored) || fs::is_directory(path_, ignored))
    throw Failure("the output is no plain file. Name a file, or - for the standard output.");
  if (!overwrite_) throw Failure("the output exists. Choose another name, or add --overwrite.");
}

void OutputFile::finish() {
  if (struct stat source{}; stat(original_.c_str(), &source) == 0 && S_ISREG(source.st_mode))
    futimens(descriptor_, std::array{timespec{0, UTIME_OMIT}, source.st_mtim}.data());
  if (fsync(descriptor_) != 0) throw write_failure();
  // A file may have come there during the work.
  check_target();
  if (rename(partial_path_.c_str(), path_.c_str()) != 0) throw write_failure();
  is_finished_ = true;
}

}  // namespace cudafilters::denoise
