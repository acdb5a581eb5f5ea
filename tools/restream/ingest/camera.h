#pragma once

#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <thread>

#include "tools/common/gpus.h"
#include "tools/restream/config/config.h"
#include "tools/restream/ingest/stats.h"
#include "tools/restream/stream/preview.h"
#include "tools/restream/stream/slate.h"
#include "tools/restream/stream/stream.h"

namespace cudafilters::restream::ingest {

// Writes one camera's stream, and connects again after each failure. It does so on a thread of its
// own, so a camera that hangs holds up no other. The destructor stops that thread and waits for it.
class Camera {
 public:
  Camera(config::CameraSettings settings, common::GpuLease gpu);

  [[nodiscard]] const config::CameraSettings& settings() const { return settings_; }
  [[nodiscard]] const std::shared_ptr<stream::Stream>& stream() const { return stream_; }
  [[nodiscard]] const std::shared_ptr<stream::Preview>& preview() const { return preview_; }
  [[nodiscard]] CameraStats stats() const;

  void start();
  void request_stop() { thread_.request_stop(); }
  // Once this is true, the destructor does not have to wait.
  [[nodiscard]] bool has_stopped() const { return has_stopped_; }

  // Writes a frame of "no signal" if there is no video. Only one thread may call this.
  void write_slate_if_down();

 private:
  void reconnect_until(const std::stop_token& stop);
  void log_once(const std::string& text);
  [[nodiscard]] bool has_signal() const;

  const config::CameraSettings settings_;
  const common::GpuLease gpu_;
  const std::shared_ptr<stream::Stream> stream_ = std::make_shared<stream::Stream>();
  const std::shared_ptr<stream::Preview> preview_ = std::make_shared<stream::Preview>();
  Counters counters_;
  stream::Slate slate_;

  mutable std::mutex lock_;  // for the next two
  std::string cause_ = "connecting";
  std::set<std::string> logged_;

  std::atomic<bool> has_stopped_ = false;
  std::jthread thread_;  // last, so that it ends before what it uses is destroyed
};

}  // namespace cudafilters::restream::ingest
