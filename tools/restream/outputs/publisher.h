#pragma once

#include <atomic>
#include <mutex>
#include <thread>

#include "tools/restream/config/config.h"
#include "tools/restream/stream/stream.h"

namespace cudafilters::restream::outputs {

// Pushes a stream to another server, and connects again after each failure. It does so on a thread
// of its own. The destructor stops that thread and waits for it.
class Publisher {
 public:
  Publisher(std::string name, config::PublishTarget target, std::shared_ptr<stream::Stream> stream);

  [[nodiscard]] bool is_up() const { return is_up_; }
  // Of the latest failure. It holds no part of the URL.
  [[nodiscard]] std::string cause() const;

  void request_stop() { thread_.request_stop(); }
  // Once this is true, the destructor does not have to wait.
  [[nodiscard]] bool has_stopped() const { return has_stopped_; }

 private:
  void reconnect_until(const std::stop_token& stop);
  // Returns when stopped or when the stream's tracks change, and otherwise throws Failure.
  void publish(const std::stop_token& stop);

  const std::string name_;
  const config::PublishTarget target_;
  const std::shared_ptr<stream::Stream> stream_;
  std::atomic<bool> is_up_ = false, has_stopped_ = false;

  mutable std::mutex lock_;  // for the cause
  std::string cause_ = "connecting";

  std::jthread thread_;  // last, so that it ends before what it uses is destroyed
};

}  // namespace cudafilters::restream::outputs
