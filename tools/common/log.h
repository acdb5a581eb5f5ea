#pragma once

#include <cstdio>
#include <string>

namespace cudafilters::common {

// Prints "SUBJECT: TEXT". Lines from different threads do not mix, and a pipe gets each at once.
inline void log(const std::string& subject, const std::string& text) {
  std::fputs((subject + ": " + text + "\n").c_str(), stdout);
  std::fflush(stdout);
}

}  // namespace cudafilters::common
