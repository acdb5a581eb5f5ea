#include "tools/restream/reload/files.h"

#include <glib.h>
#include <sys/stat.h>

#include <cerrno>
#include <fstream>

#include "tools/common/setting.h"

namespace cudafilters::restream::reload {
namespace {

constexpr size_t kMaxFileBytes = 1 << 20;

// The time is that of the last change of any kind, so a new permission counts too.
Files::Stamp stamp_of(const std::string& path) {
  struct stat file {};
  if (stat(path.c_str(), &file) != 0 || !S_ISREG(file.st_mode)) return {};
  return {file.st_dev, file.st_ino, file.st_size, file.st_ctim.tv_sec, file.st_ctim.tv_nsec};
}

std::string read_text(const std::string& path, const std::string& origin) {
  std::ifstream file(path, std::ios::binary);
  std::string text(kMaxFileBytes + 1, '\0');
  file.read(text.data(), static_cast<std::streamsize>(text.size()));
  if (file.good()) throw common::ConfigError(origin, "a file of settings may be 1 MiB at most");
  // The path is left out, because a password may have been given in its place.
  if (!file.eof())
    throw common::ConfigError(origin, std::string("cannot read the file: ") + g_strerror(errno));
  return text.substr(0, file.gcount());
}

}  // namespace

std::string Files::read(const std::string& path, const std::string& origin) {
  if (const auto pipe = pipes_.find(path); pipe != pipes_.end()) return pipe->second;
  as_read_.try_emplace(path, stamp_of(path));
  std::string text = read_text(path, origin);
  if (struct stat file{}; stat(path.c_str(), &file) == 0 && !S_ISREG(file.st_mode))
    pipes_[path] = text;
  return text;
}

Files::Stamps Files::stamps_now() const {
  Stamps stamps = as_read_;
  for (auto& [path, stamp] : stamps) stamp = stamp_of(path);
  return stamps;
}

}  // namespace cudafilters::restream::reload
