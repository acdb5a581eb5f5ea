#include "tools/restream/outputs/admission.h"

#include <sys/resource.h>

#include <algorithm>
#include <atomic>

#include "tools/common/pipeline.h"
#include "tools/restream/outputs/rtsp_client.h"

namespace cudafilters::restream::outputs {
namespace {

// A real client sends its first request at once, and logs in within a few round trips.
constexpr GstClockTime kTimeToSpeak = 300 * GST_MSECOND;
constexpr GstClockTime kTimeToLogIn = 3 * GST_SECOND;

// File descriptors, with some to spare: a camera or a client over UDP with audio takes the most.
constexpr rlim_t kFilesOfProgram = 64;
constexpr rlim_t kFilesOfPending = 4;
constexpr rlim_t kFilesOfCamera = 24;
constexpr rlim_t kFilesOfClient = 32;
// Each connection also has threads.
constexpr rlim_t kMaxPending = 256;
constexpr rlim_t kMaxDefaultClients = 1000;

rlim_t open_file_limit() {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  return files.rlim_cur;
}

// They get a quarter of the files.
rlim_t pending_that_fit() {
  return std::clamp<rlim_t>(open_file_limit() / 4 / kFilesOfPending, 1, kMaxPending);
}

// The server itself checks the login only just before it waits for the stream's first frame.
bool is_logged_in(GstRTSPContext* request) {
  if (request->auth == nullptr) return true;
  GST_RTSP_AUTH_GET_CLASS(request->auth)->authenticate(request->auth, request);
  return request->token != nullptr;
}

}  // namespace

struct Admission::Places {
  std::atomic<int> free;

  bool take() {
    int count = free;
    while (count > 0 && !free.compare_exchange_weak(count, count - 1)) {
    }
    return count > 0;
  }
};

// Each client holds its own, which ends when the client has closed its files.
struct Admission::Ticket {
  GstClockTime arrival = common::now();
  std::function<void()> disconnect;
  std::shared_ptr<Places> places;
  std::atomic<bool> has_spoken = false;
  std::atomic<bool> has_place = false;

  ~Ticket() {
    if (has_place) places->free++;
  }

  // This runs on the client's thread.
  GstRTSPStatusCode admit(GstRTSPContext* request) {
    has_spoken = true;
    if (has_place || !is_logged_in(request)) return GST_RTSP_STS_OK;
    has_place = places->take();
    return has_place ? GST_RTSP_STS_OK : GST_RTSP_STS_SERVICE_UNAVAILABLE;
  }
};

Admission::Admission(GstRTSPServer* server)
    : server_(server), max_pending_(pending_that_fit()), places_(std::make_shared<Places>()) {
  common::on_signal(server, "client-connected",
                    [this](GstRTSPClient* client) { on_client(client); });
}

void Admission::set_max_clients(int count) {
  places_->free += count - std::exchange(max_clients_, count);
  // One connection can open many sessions.
  gst_rtsp_session_pool_set_max_sessions(
      Owned<GstRTSPSessionPool>(gst_rtsp_server_get_session_pool(server_)).get(), 2 * count);
}

void Admission::on_client(GstRTSPClient* client) {
  const auto ticket = std::make_shared<Ticket>();
  ticket->disconnect = disconnector_of(client);
  ticket->places = places_;
  pending_.push_back(ticket);
  common::on_signal(client, "options-request",
                    [ticket](GstRTSPContext*) { ticket->has_spoken = true; });
  for (const char* signal : {"pre-describe-request", "pre-setup-request"}) {
    common::on_signal(client, signal,
                      [ticket](GstRTSPContext* request) { return ticket->admit(request); });
  }
}

bool Admission::has_room() {
  pending_.remove_if([](const std::weak_ptr<Ticket>& connection) {
    const std::shared_ptr<Ticket> ticket = connection.lock();
    return !ticket || ticket->has_place;
  });
  return pending_.size() < max_pending_;
}

void Admission::close_overdue_connections() {
  const GstClockTime now = common::now();
  for (const std::weak_ptr<Ticket>& connection : pending_) {
    const std::shared_ptr<Ticket> ticket = connection.lock();
    if (ticket && ticket->disconnect &&
        now > ticket->arrival + (ticket->has_spoken ? kTimeToLogIn : kTimeToSpeak))
      std::exchange(ticket->disconnect, nullptr)();
  }
}

int clients_that_fit(size_t cameras, int other_files) {
  const rlim_t limit = open_file_limit();
  const rlim_t taken = kFilesOfProgram + other_files + pending_that_fit() * kFilesOfPending +
                       cameras * kFilesOfCamera;
  const rlim_t spare = limit - std::min(taken, limit);
  return static_cast<int>(std::clamp<rlim_t>(spare / kFilesOfClient, 1, kMaxDefaultClients));
}

}  // namespace cudafilters::restream::outputs
