#pragma once

#include <cstdio>
#include <string>

namespace cudafilters::restream {

// One whole line at once, whichever thread calls and wherever the output goes.
inline void log(const std::string& camera, const std::string& text) {
  std::fputs((camera + ": " + text + "\n").c_str(), stdout);
  std::fflush(stdout);
}

}  // namespace cudafilters::restream
