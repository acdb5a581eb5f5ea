#include "tools/restream/service.h"

#include <algorithm>
#include <stdexcept>

#include "tools/common/log.h"

namespace cudafilters::restream {
namespace {

using namespace std::chrono_literals;

constexpr auto kSlateInterval = 100ms;
constexpr auto kCleanupInterval = 100ms;
constexpr auto kSessionCheckInterval = 2s;

}  // namespace

Service::Service(const config::ServerSettings& settings)
    : server_(settings),
      slate_timer_(kSlateInterval, [this] { write_slates(); }),
      cleanup_timer_(kCleanupInterval, [this] { destroy_stopped_cameras(); }),
      session_timer_(kSessionCheckInterval, [this] { server_.end_expired_sessions(); }) {
  if (settings.status_seconds > 0)
    status_timer_.emplace(std::chrono::seconds(settings.status_seconds), [this] { log_status(); });
  if (settings.http_port) {
    http_.emplace(settings, http::Backend{.stats = [this] { return ingest::ServiceStats{stats()}; },
                                          .preview = [](const std::string&) { return nullptr; }});
  }
}

Service::~Service() {
  // All are asked before any is waited for, so that they stop in parallel.
  for (Slot& slot : cameras_) slot.camera.request_stop();
}

std::string Service::add_camera(config::CameraSettings settings, common::GpuLease gpu) {
  const std::string name = settings.name;
  if (find(name) != cameras_.end())
    throw std::invalid_argument("there is already a camera named " + name);
  ingest::Camera& camera = cameras_.emplace_back(std::move(settings), std::move(gpu)).camera;
  std::string url = server_.mount(name, camera.stream());
  common::log(name, "serving " + url);
  camera.start();
  return url;
}

void Service::remove_camera(const std::string& name) {
  const auto slot = find(name);
  if (slot == cameras_.end()) throw std::invalid_argument("there is no camera named " + name);
  server_.unmount(name);
  slot->camera.request_stop();
  removed_.splice(removed_.end(), cameras_, slot);
}

std::vector<ingest::CameraStats> Service::stats() const {
  std::vector<ingest::CameraStats> all;
  for (const Slot& slot : cameras_) all.push_back(slot.camera.stats());
  return all;
}

std::list<Service::Slot>::iterator Service::find(const std::string& name) {
  return std::ranges::find_if(
      cameras_, [&](const Slot& slot) { return slot.camera.settings().name == name; });
}

void Service::write_slates() {
  for (Slot& slot : cameras_) slot.camera.write_slate_if_down();
  // A client that is waiting for its first frame needs one before it can be disconnected.
  for (Slot& slot : removed_) slot.camera.write_slate_if_down();
}

void Service::destroy_stopped_cameras() {
  removed_.remove_if([](const Slot& slot) {
    return slot.camera.has_stopped() && slot.camera.stream()->reader_count() == 0;
  });
}

void Service::log_status() {
  for (Slot& slot : cameras_) {
    const ingest::CameraStats stats = slot.camera.stats();
    common::log(stats.name, ingest::status_line(slot.last_logged, stats));
    slot.last_logged = stats;
  }
}

}  // namespace cudafilters::restream
