#pragma once

#include <list>
#include <optional>
#include <vector>

#include "tools/restream/http/server.h"
#include "tools/restream/ingest/camera.h"
#include "tools/restream/outputs/publisher.h"
#include "tools/restream/outputs/rtsp_server.h"
#include "tools/restream/plan.h"
#include "tools/restream/timer.h"

namespace cudafilters::restream {

// Owns the cameras and their outputs, and logs their status. It works while the default main
// context runs, and must be called from that thread. Only the destructor waits for a camera.
class Service {
 public:
  // Throws Failure if it cannot listen.
  explicit Service(Plan plan);
  ~Service();
  Service(const Service&) = delete;
  Service& operator=(const Service&) = delete;

  // Adds, changes and removes cameras to match the plan, and leaves the others alone. The address
  // and the ports stay as they are.
  void reload(Plan plan);
  void report_failed_reload(const std::string& error);

  // The cameras are in the plan's order.
  [[nodiscard]] ingest::ServiceStats stats() const;

 private:
  struct Slot {
    Slot(config::CameraSettings settings, common::GpuLease gpu)
        : camera(std::move(settings), std::move(gpu)), last_logged(camera.stats()) {}

    ingest::Camera camera;
    ingest::CameraStats last_logged;
    std::unique_ptr<outputs::Publisher> publisher;
  };
  using Slots = std::list<Slot>;

  Slots::iterator find(const std::string& name);
  void add_camera(Plan::Camera planned);
  void change_camera(Slots::iterator slot, const Plan::Camera& planned);
  void remove_camera(Slots::iterator slot);
  void mount(const std::string& path, std::shared_ptr<stream::Stream> stream);
  void change_publisher(Slot& slot, const std::optional<config::PublishTarget>& target);
  void set_status_interval(int seconds);

  void write_slates();
  void destroy_what_has_stopped();
  void log_status();

  Slots cameras_;
  // These are kept until their threads have ended and their readers have gone.
  Slots removed_;
  std::list<std::unique_ptr<outputs::Publisher>> removed_publishers_;

  outputs::RtspServer server_;
  std::optional<http::Server> http_;
  std::string reload_error_;
  Timer slate_timer_, cleanup_timer_, session_timer_;
  int status_seconds_ = 0;
  std::optional<Timer> status_timer_;
};

}  // namespace cudafilters::restream
