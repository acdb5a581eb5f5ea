#pragma once

#include <condition_variable>
#include <list>
#include <mutex>

#include "tools/denoise/photo/still_filter.h"

namespace cudafilters::denoise::photo {

// Shares a few filters among many threads. Making one costs more than a GPU takes for a picture, so
// they are kept; and each holds much memory, so their number and their sizes are bounded.
class FilterPool {
 public:
  // Waits for its turn, and changes the image in place. Throws Failure or Interrupted.
  void filter(const Image& image, const Task& task);

 private:
  struct Slot {
    explicit Slot(const GstVideoInfo& info) : info(info) {}

    GstVideoInfo info;
    bool is_busy = true;
    GstClockTime last_used = 0;
    std::optional<StillFilter> filter;
  };
  using Slots = std::list<Slot>;

  // The end if it must wait.
  Slots::iterator try_to_take(const GstVideoInfo& info, const Task& task);
  void give_back(Slots::iterator slot, bool is_reusable);

  std::mutex lock_;
  std::condition_variable_any changed_;
  Slots slots_;  // the one that was used longest ago is first
};

}  // namespace cudafilters::denoise::photo
