#pragma once

#include <sys/types.h>

#include <map>
#include <string>
#include <tuple>

namespace cudafilters::restream::reload {

// Reads the key file and the password files, and tells when one of them has changed. It goes by
// what their paths lead to now, so it sees a rename, and the swap of a link that Kubernetes makes.
class Files {
 public:
  // Zero for a file that is missing, and for a pipe.
  using Stamp = std::tuple<dev_t, ino_t, off_t, time_t, long>;
  using Stamps = std::map<std::string, Stamp>;

  // Throws ConfigError with this origin. A pipe is read only once, and then gives the same text.
  std::string read(const std::string& path, const std::string& origin);
  // Stops watching the files that have been read.
  void forget() { as_read_.clear(); }

  [[nodiscard]] const Stamps& stamps_as_read() const { return as_read_; }
  [[nodiscard]] Stamps stamps_now() const;

 private:
  Stamps as_read_;
  std::map<std::string, std::string> pipes_;
};

}  // namespace cudafilters::restream::reload
