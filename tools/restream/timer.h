#pragma once

#include <glib.h>

#include <chrono>
#include <functional>

namespace cudafilters::restream {

// Calls a function at intervals on the default main context, until it is destroyed.
class Timer {
 public:
  Timer(std::chrono::milliseconds interval, std::function<void()> work)
      : work_(std::move(work)), source_(g_timeout_add(interval.count(), fire, this)) {}
  ~Timer() { g_source_remove(source_); }
  Timer(const Timer&) = delete;
  Timer& operator=(const Timer&) = delete;

 private:
  static gboolean fire(gpointer self) {
    static_cast<Timer*>(self)->work_();
    return G_SOURCE_CONTINUE;
  }

  std::function<void()> work_;
  guint source_;
};

}  // namespace cudafilters::restream
