// Shares a GPU evenly. The driver serves the threads that ask of it in no fair order, and under
// overload some would never get to start.
#pragma once

#include <gst/gst.h>

#include <deque>
#include <future>
#include <memory>
#include <mutex>

namespace cudafilters::common {

// Lets a few threads in at a time, in the order in which they came. The others sleep.
class Turnstile {
 public:
  // The turn ends when this is destroyed.
  using Turn = std::unique_ptr<Turnstile, void (*)(Turnstile*)>;
  static Turn no_turn() { return {nullptr, nullptr}; }

  explicit Turnstile(int places) : free_places_(places) {}

  [[nodiscard]] Turn wait(GstClockTime now);
  // True once: when nobody has got in without waiting for some seconds.
  bool has_become_the_limit(GstClockTime now);

 private:
  void leave();

  std::mutex lock_;
  int free_places_;
  std::deque<std::promise<void>> waiting_;
  GstClockTime last_free_entry_ = 0;
  bool was_the_limit_ = false;
};

}  // namespace cudafilters::common
