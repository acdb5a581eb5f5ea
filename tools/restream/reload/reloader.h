#pragma once

#include <functional>
#include <thread>

#include "tools/restream/reload/loader.h"
#include "tools/restream/reload/write_watch.h"

namespace cudafilters::restream::reload {

// Loads the settings again at SIGHUP, and when one of their files has changed. It does so on a
// thread of its own, which alone may use the loader from now on. Every thread must block SIGHUP.
class Reloader {
 public:
  // These are called on that thread.
  struct Callbacks {
    std::function<void(Plan)> on_plan;
    std::function<void(const std::string&)> on_error;
  };

  Reloader(Loader& loader, Callbacks callbacks);

 private:
  void run(const std::stop_token& stop);
  // Returns false if it has to be tried again, because a file may still be changing.
  bool reload(bool is_surely_whole);
  bool is_being_written();

  Loader& loader_;
  const Callbacks callbacks_;
  std::optional<WriteWatch> write_watch_;
  std::jthread thread_;  // last, so that it ends before what it uses is destroyed
};

}  // namespace cudafilters::restream::reload
