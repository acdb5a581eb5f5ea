#include "tools/restream/outputs/admission.h"

#include <sys/resource.h>

#include <algorithm>

#include "tools/common/pipeline.h"
#include "tools/restream/outputs/rtsp_client.h"

namespace cudafilters::restream::outputs {
namespace {

constexpr size_t kMaxStrangers = 16;
// A stranger has this long to log in before it must make way, in microseconds.
constexpr gint64 kLoginTime = 300'000;

// File descriptors, with some to spare: a camera or a client over UDP with audio takes the most.
constexpr rlim_t kFilesOfProgram = 64;
constexpr rlim_t kFilesOfStranger = 4;
constexpr rlim_t kFilesOfCamera = 24;
constexpr rlim_t kFilesOfClient = 32;
// Each client also has several threads.
constexpr rlim_t kMaxDefaultClients = 1000;

}  // namespace

Admission::Admission(GstRTSPServer* server, int max_clients) : max_clients_(max_clients) {
  // One connection can open many sessions.
  gst_rtsp_session_pool_set_max_sessions(
      Owned<GstRTSPSessionPool>(gst_rtsp_server_get_session_pool(server)).get(), 2 * max_clients);
  common::on_signal(server, "client-connected",
                    [this](GstRTSPClient* client) { on_client(client); });
}

void Admission::on_client(GstRTSPClient* client) {
  const auto ticket = std::make_shared<Ticket>();
  ticket->arrival = g_get_monotonic_time();
  ticket->disconnect = disconnector_of(client);
  ticket->viewers = viewers_;
  strangers_.push_back(ticket);

  // These run on the client's thread, before and after the check of its login.
  for (const std::string request : {"describe", "setup"}) {
    common::on_signal(client, ("pre-" + request + "-request").c_str(),
                      [ticket, limit = max_clients_](GstRTSPContext*) {
                        const bool fits = ticket->is_viewer || *ticket->viewers < limit;
                        return fits ? GST_RTSP_STS_OK : GST_RTSP_STS_SERVICE_UNAVAILABLE;
                      });
    common::on_signal(client, (request + "-request").c_str(), [ticket](GstRTSPContext*) {
      if (!ticket->is_viewer.exchange(true)) ++*ticket->viewers;
    });
  }
}

bool Admission::make_room() {
  strangers_.remove_if([](const std::weak_ptr<Ticket>& stranger) {
    const std::shared_ptr<Ticket> ticket = stranger.lock();
    return !ticket || ticket->is_viewer;
  });
  if (strangers_.size() < kMaxStrangers) return true;
  for (const std::weak_ptr<Ticket>& stranger : strangers_) {
    const std::shared_ptr<Ticket> ticket = stranger.lock();
    if (!ticket || !ticket->disconnect) continue;
    if (g_get_monotonic_time() > ticket->arrival + kLoginTime)
      std::exchange(ticket->disconnect, nullptr)();
    break;
  }
  return false;
}

int clients_that_fit(size_t cameras) {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  const rlim_t taken =
      kFilesOfProgram + kMaxStrangers * kFilesOfStranger + cameras * kFilesOfCamera;
  const rlim_t spare = files.rlim_cur - std::min(taken, files.rlim_cur);
  return static_cast<int>(std::clamp<rlim_t>(spare / kFilesOfClient, 1, kMaxDefaultClients));
}

}  // namespace cudafilters::restream::outputs
