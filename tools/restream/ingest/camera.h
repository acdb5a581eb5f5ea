#pragma once

#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <thread>

#include "tools/common/gpus.h"
#include "tools/restream/ingest/feed.h"
#include "tools/restream/stream/slate.h"

namespace cudafilters::restream::ingest {

// Writes one camera's streams, and connects again after each failure. It does so on a thread of its
// own, so a camera that hangs holds up no other. The destructor stops that thread and waits for it.
// Only one other thread may call it.
class Camera {
 public:
  Camera(config::CameraSettings settings, common::GpuLease gpu);
  ~Camera() { request_stop(); }
  Camera(const Camera&) = delete;
  Camera& operator=(const Camera&) = delete;

  [[nodiscard]] const config::CameraSettings& settings() const { return settings_; }
  [[nodiscard]] const common::GpuLease& gpu() const { return session_->gpu; }
  [[nodiscard]] const Feed& feed() const { return feed_; }
  [[nodiscard]] int reader_count() const;
  [[nodiscard]] CameraStats stats() const;

  void start();
  // The name and the codec must stay the same. New filters hold from the next frame. Any other
  // change makes it reconnect at once, which its readers outlast.
  void change(config::CameraSettings settings, common::GpuLease gpu);
  void request_stop();
  // Once this is true, the destructor does not have to wait.
  [[nodiscard]] bool has_stopped() const { return has_stopped_; }

  // Writes a frame of "no signal" to each stream that has no video.
  void write_slates();

 private:
  // A run of connections with the same settings. Only the filters can change during one.
  struct Session {
    const config::CameraSettings settings;
    const common::GpuLease gpu;
    std::stop_source stop;
  };

  void reconnect_until_stopped(const Session& session);
  void write_slate(stream::Slate& slate, stream::Stream& stream, int width, int height);
  void log_once(const std::string& text);
  [[nodiscard]] bool has_signal() const;

  const std::string name_;
  config::CameraSettings settings_;
  Feed feed_;
  stream::Slate slate_, substream_slate_;

  mutable std::mutex lock_;  // for the next four
  std::shared_ptr<Session> session_;
  std::string cause_ = "connecting";
  std::string description_;
  std::set<std::string> logged_;

  std::atomic<bool> has_stopped_ = false;
  std::jthread thread_;  // last, so that it ends before what it uses is destroyed
};

}  // namespace cudafilters::restream::ingest
