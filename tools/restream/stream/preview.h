#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>

#include "gst/owned.h"

namespace cudafilters::restream::stream {

// A camera's latest raw frame, for snapshots. Everything in it has the masks on. Any thread may
// call it.
class Preview {
 public:
  // The samples may be in CUDAMemory, which can be mapped like any other. They come from the
  // pipeline's pools, so they should be let go soon.
  struct Frame {
    Owned<GstSample> after;   // null if there is no picture
    Owned<GstSample> before;  // the same frame with its noise; null unless it was asked for
  };

  // The latest frame. It waits only if there is none that has what is asked for.
  Frame latest(bool with_before, std::chrono::milliseconds timeout);

  // Masking a second picture takes time, so the writer does so only while this is true.
  [[nodiscard]] bool wants_before() const;
  // `is_current` is called under the lock, so a frame cannot follow the withdrawal of its masks.
  void write(Frame frame, const std::function<bool()>& is_current);
  // Call it when the masks have changed, or the camera has gone.
  void withdraw() {
    write({}, [] { return true; });
  }

 private:
  mutable std::mutex lock_;
  std::condition_variable changed_;
  Frame frame_;
  std::chrono::steady_clock::time_point before_is_wanted_until_;
};

}  // namespace cudafilters::restream::stream
