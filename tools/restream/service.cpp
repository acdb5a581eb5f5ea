#include "tools/restream/service.h"

#include <algorithm>
#include <utility>

#include "tools/common/log.h"

namespace cudafilters::restream {
namespace {

using namespace std::chrono_literals;

constexpr auto kSlateInterval = 100ms;
constexpr auto kCleanupInterval = 100ms;
constexpr auto kSessionCheckInterval = 2s;

const std::string kSubstreamPath = "/sub";

config::ServerSettings with_max_clients(const Plan& plan) {
  config::ServerSettings server = plan.server;
  if (server.max_clients > 0) return server;
  server.max_clients = outputs::clients_that_fit(
      plan.cameras.size(), server.http_port ? http::Server::kMaxConnections : 0);
  if (std::cmp_less(server.max_clients, plan.cameras.size())) {
    common::log("server", "the limit on open files leaves room for only " +
                              std::to_string(server.max_clients) +
                              " clients. Raise it with ulimit -n, or LimitNOFILE in systemd.");
  }
  return server;
}

}  // namespace

Service::Service(Plan plan)
    : server_(with_max_clients(plan)),
      slate_timer_(kSlateInterval, [this] { write_slates(); }),
      cleanup_timer_(kCleanupInterval, [this] { destroy_what_has_stopped(); }),
      session_timer_(kSessionCheckInterval, [this] { server_.end_expired_sessions(); }) {
  if (plan.server.http_port) {
    const auto preview = [this](const std::string& name) {
      const auto slot = find(name);
      return slot != cameras_.end() ? slot->camera.feed().preview : nullptr;
    };
    http_.emplace(plan.server, http::Backend{[this] { return stats(); }, preview});
  }
  set_status_interval(plan.server.status_seconds);
  for (Plan::Camera& camera : plan.cameras) add_camera(std::move(camera));
}

Service::~Service() {
  // All are asked before any is waited for, so that they stop in parallel.
  for (Slot& slot : cameras_) {
    slot.camera.request_stop();
    if (slot.publisher) slot.publisher->request_stop();
  }
}

void Service::reload(Plan plan) {
  server_.change(with_max_clients(plan));
  if (http_) http_->set_login(plan.server.login);
  set_status_interval(plan.server.status_seconds);

  const size_t earlier_count = cameras_.size();
  size_t added = 0;
  size_t changed = 0;
  // Each planned camera ends up at the back, which leaves the others at the front.
  for (Plan::Camera& planned : plan.cameras) {
    const auto slot = find(planned.settings.name);
    if (slot == cameras_.end()) {
      add_camera(std::move(planned));
      added++;
      continue;
    }
    cameras_.splice(cameras_.end(), cameras_, slot);
    if (slot->camera.settings() == planned.settings) continue;
    change_camera(slot, planned);
    changed++;
  }
  while (cameras_.size() > plan.cameras.size()) remove_camera(cameras_.begin());

  reload_error_.clear();
  common::log("settings", "reloaded: " + std::to_string(added) + " added, " +
                              std::to_string(changed) + " changed, " +
                              std::to_string(earlier_count + added - cameras_.size()) + " removed");
}

void Service::report_failed_reload(const std::string& error) {
  reload_error_ = error;
  common::log("settings", "not reloaded: " + error);
}

Service::Slots::iterator Service::find(const std::string& name) {
  return std::ranges::find_if(
      cameras_, [&](const Slot& slot) { return slot.camera.settings().name == name; });
}

void Service::add_camera(Plan::Camera planned) {
  Slot& slot = cameras_.emplace_back(std::move(planned.settings), planned.gpu.value_or(nullptr));
  const config::CameraSettings& settings = slot.camera.settings();
  mount(settings.name, slot.camera.feed().stream);
  if (settings.substream) mount(settings.name + kSubstreamPath, slot.camera.feed().substream);
  change_publisher(slot, settings.publish);
  slot.camera.start();
}

void Service::change_camera(Slots::iterator slot, const Plan::Camera& planned) {
  const config::CameraSettings earlier = slot->camera.settings();
  const config::CameraSettings& wanted = planned.settings;
  const common::GpuLease gpu = planned.gpu.value_or(slot->camera.gpu());
  // RTSP cannot tell a client of a new codec, so the clients must go too.
  if (wanted.codec != earlier.codec) {
    remove_camera(slot);
    return add_camera({wanted, gpu});
  }
  slot->camera.change(wanted, gpu);
  const std::string substream = wanted.name + kSubstreamPath;
  if (earlier.substream && !wanted.substream) server_.unmount(substream);
  if (wanted.substream && !earlier.substream) mount(substream, slot->camera.feed().substream);
  if (wanted.publish != earlier.publish) change_publisher(*slot, wanted.publish);
}

void Service::remove_camera(Slots::iterator slot) {
  const config::CameraSettings& settings = slot->camera.settings();
  server_.unmount(settings.name);
  if (settings.substream) server_.unmount(settings.name + kSubstreamPath);
  change_publisher(*slot, {});
  slot->camera.request_stop();
  removed_.splice(removed_.end(), cameras_, slot);
}

void Service::mount(const std::string& path, std::shared_ptr<stream::Stream> stream) {
  common::log(path, "serving " + server_.mount(path, std::move(stream)));
}

void Service::change_publisher(Slot& slot, const std::optional<config::PublishTarget>& target) {
  if (slot.publisher) {
    slot.publisher->request_stop();
    removed_publishers_.push_back(std::move(slot.publisher));
  }
  if (!target) return;
  slot.publisher = std::make_unique<outputs::Publisher>(slot.camera.settings().name, *target,
                                                        slot.camera.feed().stream);
}

void Service::set_status_interval(int seconds) {
  if (std::exchange(status_seconds_, seconds) == seconds) return;
  status_timer_.reset();
  if (seconds > 0) status_timer_.emplace(std::chrono::seconds(seconds), [this] { log_status(); });
}

ingest::ServiceStats Service::stats() const {
  ingest::ServiceStats all{
      .cameras = {}, .rtsp_port = server_.port(), .reload_error = reload_error_};
  for (const Slot& slot : cameras_) {
    ingest::CameraStats& camera = all.cameras.emplace_back(slot.camera.stats());
    if (slot.publisher) camera.publishing = {slot.publisher->is_up(), slot.publisher->cause()};
  }
  return all;
}

void Service::write_slates() {
  for (Slot& slot : cameras_) slot.camera.write_slates();
  // A client that is waiting for its first frame needs one before it can be disconnected.
  for (Slot& slot : removed_) slot.camera.write_slates();
}

void Service::destroy_what_has_stopped() {
  removed_publishers_.remove_if([](const auto& publisher) { return publisher->has_stopped(); });
  removed_.remove_if([](const Slot& slot) {
    return slot.camera.has_stopped() && slot.camera.reader_count() == 0;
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
