#pragma once

#include <list>
#include <optional>
#include <vector>

#include "tools/restream/http/server.h"
#include "tools/restream/ingest/camera.h"
#include "tools/restream/outputs/rtsp_server.h"
#include "tools/restream/timer.h"

namespace cudafilters::restream {

// Owns the cameras and the server, and logs their status. It works while the default main context
// runs, and must be called from that thread. Only the destructor waits for a camera.
class Service {
 public:
  // Throws Failure if it cannot listen.
  explicit Service(const config::ServerSettings& settings);
  ~Service();
  Service(const Service&) = delete;
  Service& operator=(const Service&) = delete;

  // Starts a camera whose filters have been checked, and returns the URL that it is served at.
  // Throws std::invalid_argument if its name is in use.
  std::string add_camera(config::CameraSettings settings, common::GpuLease gpu);
  // Disconnects the camera and its clients in the background. Its name is free at once. Throws
  // std::invalid_argument if there is no such camera.
  void remove_camera(const std::string& name);

  // For each camera, in the order in which they were added.
  [[nodiscard]] std::vector<ingest::CameraStats> stats() const;

 private:
  struct Slot {
    Slot(config::CameraSettings settings, common::GpuLease gpu)
        : camera(std::move(settings), std::move(gpu)), last_logged(camera.stats()) {}

    ingest::Camera camera;
    ingest::CameraStats last_logged;
  };

  std::list<Slot>::iterator find(const std::string& name);
  void write_slates();
  void destroy_stopped_cameras();
  void log_status();

  std::list<Slot> cameras_;
  std::list<Slot> removed_;  // until their threads have ended and their readers have gone
  outputs::RtspServer server_;
  std::optional<http::Server> http_;
  Timer slate_timer_, cleanup_timer_, session_timer_;
  std::optional<Timer> status_timer_;
};

}  // namespace cudafilters::restream
