#pragma once

#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <thread>

#include "tools/restream/connection.h"
#include "tools/restream/slate.h"

namespace cudafilters::restream {

// Keeps one camera playing, on a thread of its own: a camera that hangs holds up no other.
class Camera {
 public:
  Camera(CameraConfig config, std::shared_ptr<const Gpu> gpu);

  [[nodiscard]] const std::string& name() const { return config_.name; }
  [[nodiscard]] const std::shared_ptr<Broadcast>& broadcast() const { return broadcast_; }

  void start();
  // The destructor waits for it.
  void ask_to_stop() { thread_.request_stop(); }

  // These two belong to the main thread.
  void show_slate_if_away();
  void print_status();

 private:
  void keep_playing(const std::stop_token& stop);
  void log_once(const std::string& text);
  [[nodiscard]] bool has_signal() const;

  const CameraConfig config_;
  const std::shared_ptr<const Gpu> gpu_;
  const std::shared_ptr<Broadcast> broadcast_ = std::make_shared<Broadcast>();
  Vitals vitals_;

  Slate slate_;
  guint64 frames_at_status_ = 0;
  GstClockTime status_time_ = now();

  std::mutex lock_;
  std::string cause_ = "connecting";  // of having no signal
  std::set<std::string> logged_;

  std::jthread thread_;
};

}  // namespace cudafilters::restream
