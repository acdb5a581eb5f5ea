// The whole restreamer but for main(), between a camera and clients on loopback.
#include "tools/restream/service.h"

#include <random>

#include "tests/support/suite.h"
#include "tests/tools/loopback.h"
#include "tools/restream/ingest/rtsp/rtsp_source.h"

#ifdef __SANITIZE_ADDRESS__
// GLib leaks its first table of quarks on purpose when it needs more than 2,048, as these plugins
// make it do. GLib has no frame pointers, so a suppression could not tell that leak from others.
// This hook keeps the table reachable instead: it is the process's first allocation of its size.
extern "C" void __sanitizer_malloc_hook(const volatile void* block, size_t size) {
  static const volatile void* volatile quarks = nullptr;
  if (size == 2048 * sizeof(char*) && quarks == nullptr) quarks = block;
}
#endif

namespace cudafilters::test {
namespace {

namespace config = restream::config;

const config::ServerSettings kServer{.port = 0, .http_port = {}, .login = {}, .max_clients = 50};

// Waits for gst-rtsp-server's threads to end, so that whatever they still hold counts as a leak.
struct ServerThreads {
  ~ServerThreads() {
    run_until([] { return g_main_context_pending(nullptr) == FALSE; });
    gst_rtsp_thread_pool_cleanup();
  }
};

class Harness {
 public:
  // rtspsrc's complaint would otherwise end the test, which takes any critical error for a failure.
  Harness()
      : log_filter_(gst_check_add_log_filter(
            "GStreamer", G_LOG_LEVEL_CRITICAL,
            g_regex_new(restream::ingest::rtsp::kHarmlessComplaint, {}, {}, nullptr),
            [](auto...) -> gboolean { return TRUE; }, nullptr, nullptr)) {}
  ~Harness() {
    service.reset();
    gst_check_remove_log_filter(log_filter_);
  }
  Harness(const Harness&) = delete;
  Harness& operator=(const Harness&) = delete;

  std::string add(const std::string& name) {
    config::CameraSettings& settings = cameras[name];
    settings.name = name;
    settings.source.location = camera.url();
    // A busy machine must not look like a camera that has hung.
    settings.source.timeout_seconds = 60;
    settings.filters.gpu.mode = common::GpuChoice::Mode::kNone;
    set(name, "cudabm3d.sigma", "0");
    reload(name);
    return "rtsp://127.0.0.1:" + std::to_string(service->stats().rtsp_port) + "/" + name;
  }

  void remove(const std::string& name) {
    cameras.erase(name);
    reload();
  }

  void set(const std::string& name, const std::string& key, const std::string& value) {
    cameras.at(name).filters.properties[key] = {key, value, {}};
  }

  void reload(const std::string& new_camera = "") {
    restream::Plan plan{kServer, {}};
    for (const auto& [name, settings] : cameras) {
      plan.cameras.push_back({settings, {}});
      // The lease is null, as for the CPU, but shares the token's count of references.
      if (name == new_camera) plan.cameras.back().gpu = common::GpuLease(token_, nullptr);
    }
    service->reload(std::move(plan));
  }

  // Including those that have been removed, but not yet destroyed.
  [[nodiscard]] int cameras_alive() const { return static_cast<int>(token_.use_count()) - 1; }
  [[nodiscard]] restream::ingest::CameraStats stats(int index = 0) const {
    return service->stats().cameras.at(index);
  }

 private:
  GstCheckLogFilter* log_filter_;
  ServerThreads threads_;
  std::shared_ptr<int> token_ = std::make_shared<int>();

 public:
  LoopbackCamera camera;
  std::map<std::string, config::CameraSettings> cameras;
  std::optional<restream::Service> service{restream::Plan{kServer, {}}};
};

void run_for(int milliseconds) {
  run_until([end = common::now() + milliseconds * GST_MSECOND] { return common::now() >= end; });
}

TEST(clients_share_one_connection_and_outlast_its_loss) {
  Harness harness;
  const std::string url = harness.add("door");
  Client over_tcp(url, "tcp");
  over_tcp.await_delta_frames(5);
  {
    const Client over_udp(url, "udp");
    over_udp.await_delta_frames(2);
    over_udp.await_audio();
    const auto stats = harness.stats();
    ck_assert(stats.name == "door" && stats.has_signal && stats.frames >= 5);
    ck_assert_int_eq(stats.readers, 2);
    ck_assert_int_eq(harness.camera.connections(), 1);
  }
  run_until([&] { return harness.stats().readers == 1; });

  harness.camera.go_down();
  run_until([&] { return harness.stats().cause == "the camera answered with status 503"; });
  ck_assert(!harness.stats().has_signal);
  over_tcp.await_key_frames(2);
  harness.camera.come_up();
  over_tcp.await_delta_frames(2);
  ck_assert(harness.stats().has_signal && !over_tcp.has_ended());
}

TEST(removing_a_camera_disconnects_its_clients_and_no_others) {
  Harness harness;
  const std::string url = harness.add("door");
  Client neighbour(harness.add("door2"), "tcp");
  Client over_tcp(url, "tcp");
  Client over_udp(url, "udp");
  for (const Client* client : {&neighbour, &over_tcp, &over_udp}) client->await_delta_frames(2);

  harness.remove("door");
  ck_assert_int_eq(harness.service->stats().cameras.size(), 1);
  run_until([&] { return over_tcp.has_ended() && over_udp.has_ended(); });
  run_until([&] { return harness.cameras_alive() == 1 && harness.camera.connections() == 1; });
  Client too_late(url, "tcp");
  run_until([&] { return too_late.has_ended(); });

  ck_assert(harness.add("door") == url);
  Client(url, "tcp").await_delta_frames(2);
  neighbour.await_delta_frames(2);
  ck_assert(!neighbour.has_ended());
}

TEST(a_client_that_waits_for_its_first_frame_is_disconnected_too) {
  Harness harness;
  harness.camera.go_down();
  Client client(harness.add("door"), "tcp");
  run_until([&] { return harness.stats().readers == 1; });
  harness.remove("door");
  run_until([&] { return client.has_ended() && harness.cameras_alive() == 0; });
}

TEST(a_camera_can_be_replaced_at_any_moment) {
  Harness harness;
  Client neighbour(harness.add("yard"), "tcp");
  std::mt19937 random(1);
  std::list<Client> clients;
  // The delays span the handshakes with the camera and with the client. The clients use TCP,
  // because rtspsrc 1.22 logs a critical error if a UDP session ends before its first packet.
  for (int i = 0; i < 12; i++) {
    clients.emplace_back(harness.add("door"), "tcp");
    run_for(1 << random() % 9);
    harness.remove("door");
  }
  run_until([&] { return harness.cameras_alive() == 1; });
  neighbour.await_delta_frames(2);
  ck_assert(!neighbour.has_ended());
  ck_assert_int_eq(harness.stats().readers, 1);
}

TEST(stopping_disconnects_cameras_and_clients) {
  Harness harness;
  Client client(harness.add("door"), "tcp");
  harness.add("yard");
  client.await_delta_frames(2);
  harness.remove("yard");
  harness.service.reset();
  ck_assert_int_eq(harness.cameras_alive(), 0);
  run_until([&] { return client.has_ended() && harness.camera.connections() == 0; });
}

TEST(filters_come_and_go_with_no_new_connection) {
  Harness harness;
  Client client(harness.add("door"), "tcp");
  std::mt19937 random(2);
  for (int i = 0; i < 12; i++) {
    common::FilterSettings& filters = harness.cameras["door"].filters;
    filters.properties.clear();
    harness.set("door", "cudabm3d.strength", "0");
    if (random() % 2 == 0) harness.set("door", "cudahog.cell-size", "4");
    if (random() % 2 == 0) {
      harness.set("door", common::kRegions, "0,0,0.5,0." + std::to_string(1 + random() % 9));
      harness.set("door", common::kRegionsSize, "1x1");
    }
    harness.reload();
    client.await_delta_frames(2);
  }
  ck_assert(!client.has_ended());
  ck_assert_int_eq(harness.camera.connections_ever(), 1);
}

TEST(a_client_outlasts_any_change_but_that_of_the_codec) {
  Harness harness;
  const std::string url = harness.add("door");
  Client client(url, "tcp");
  client.await_delta_frames(2);
  config::CameraSettings& settings = harness.cameras["door"];
  settings.substream = config::Substream{32, 24, 10};
  harness.reload();
  Client of_substream(url + "/sub", "tcp");
  of_substream.await_delta_frames(2);

  settings.substream.reset();
  harness.reload();
  run_until([&] { return of_substream.has_ended() && harness.camera.connections_ever() == 3; });
  client.await_delta_frames(8);
  ck_assert(!client.has_ended());

  settings.codec = common::VideoCodec::kH265;
  harness.reload();
  run_until([&] { return client.has_ended() && harness.cameras_alive() == 1; });
}

}  // namespace
}  // namespace cudafilters::test
