// How every benchmark gets its frame and measures. Times are the median microseconds of one call.
#pragma once

#include <functional>
#include <list>
#include <span>

#include "tests/bench/peers.h"
#include "tests/support/resident.h"

namespace cudafilters::test {

// Reads a frame from standard input. `words` begins with its format, width and height.
Picture read_frame(std::span<const std::string> words);

double time_on_cpu(int repeats, const std::function<void()>& call);

// Input and output frames that total far more than the L2 cache holds. Calls rotate through them,
// so that no frame is cached, as in a real stream.
class GpuFrames {
 public:
  explicit GpuFrames(const Picture& picture);

  // Calls are queued behind a spinning kernel, so the host's speed does not count.
  double time(int repeats, const peers::Call& call);

 private:
  std::list<Resident> ins_, outs_;
};

double free_gpu_bytes();

}  // namespace cudafilters::test
