// The whole restreamer but for main(), between a camera and clients on loopback.
#include "tools/restream/service.h"

#include <random>

#include "tests/support/suite.h"
#include "tests/tools/loopback.h"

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

// Waits for gst-rtsp-server's threads to end, so that whatever they still hold counts as a leak.
struct ServerThreads {
  ~ServerThreads() {
    run_until([] { return g_main_context_pending(nullptr) == FALSE; });
    gst_rtsp_thread_pool_cleanup();
  }
};

class Harness {
 public:
  std::string add(const std::string& name) {
    config::CameraSettings settings;
    settings.name = name;
    settings.source.location = camera.url();
    // A busy machine must not look like a camera that has hung.
    settings.source.timeout_seconds = 60;
    settings.filters.gpu.mode = common::GpuChoice::Mode::kNone;
    settings.filters.properties["cudabm3d.sigma"] = {"cudabm3d.sigma", "0", {}};
    // The lease is null, as for the CPU, but shares the token's count of references.
    return service->add_camera(settings, common::GpuLease(token_, nullptr));
  }

  // Including those that have been removed, but not yet destroyed.
  [[nodiscard]] int cameras_alive() const { return static_cast<int>(token_.use_count()) - 1; }
  [[nodiscard]] restream::ingest::CameraStats stats(int index = 0) const {
    return service->stats().at(index);
  }

 private:
  ServerThreads threads_;
  std::shared_ptr<int> token_ = std::make_shared<int>();

 public:
  LoopbackCamera camera;
  std::optional<restream::Service> service{
      config::ServerSettings{.port = 0, .login = {}, .max_clients = 50}};
};

void run_for(int milliseconds) {
  run_until([end = common::now() + milliseconds * GST_MSECOND] { return common::now() >= end; });
}

bool is_refused(const std::function<void()>& call) try {
  call();
  return false;
} catch (const std::invalid_argument&) {
  return true;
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

  harness.service->remove_camera("door");
  ck_assert_int_eq(harness.service->stats().size(), 1);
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
  harness.service->remove_camera("door");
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
    harness.service->remove_camera("door");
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
  harness.service->remove_camera("yard");
  harness.service.reset();
  ck_assert_int_eq(harness.cameras_alive(), 0);
  run_until([&] { return client.has_ended() && harness.camera.connections() == 0; });
}

TEST(names_must_be_new_to_add_and_known_to_remove) {
  Harness harness;
  harness.add("door");
  ck_assert(is_refused([&] { harness.add("door"); }));
  ck_assert(is_refused([&] { harness.service->remove_camera("yard"); }));
  ck_assert_int_eq(harness.cameras_alive(), 1);
}

}  // namespace
}  // namespace cudafilters::test
