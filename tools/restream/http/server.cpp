#include "tools/restream/http/server.h"

#include <algorithm>
#include <string_view>

#include "tools/common/log.h"
#include "tools/common/pipeline.h"
#include "tools/restream/http/api.h"
#include "tools/restream/http/host.h"
#include "tools/restream/http/metrics.h"
#include "tools/restream/http/page.h"

namespace cudafilters::restream::http {
namespace {

static_assert(Snapshots::kMaxPending < Listener::kMaxConnections,
              "snapshots must leave places for a probe");

constexpr std::string_view kSnapshotPrefix = "/cameras/";
constexpr std::string_view kSnapshotSuffix = ".jpg";
constexpr int kMinWidth = 16;
constexpr goffset kLargestIgnoredBody = 65536;

constexpr std::pair<const char*, const char*> kHeadersOfEveryReply[] = {
    {"Cache-Control", "no-store"},
    {"Connection", "close"},
    {"Content-Security-Policy",
     "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
     "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
    {"Referrer-Policy", "no-referrer"},
    {"X-Content-Type-Options", "nosniff"}};

void set_header(SoupServerMessage* message, const char* name, const char* value) {
  soup_message_headers_replace(soup_server_message_get_response_headers(message), name, value);
}

bool only_reads(SoupServerMessage* message) {
  const char* method = soup_server_message_get_method(message);
  return method == SOUP_METHOD_GET || method == SOUP_METHOD_HEAD;
}

// libsoup would read the whole body before it replied, so this writes to the socket itself. A
// client with a small body may finish sending it, since some read no reply until they have.
void refuse_body(SoupServerMessage* message, GSocket* socket, bool is_small) {
  const SoupStatus status =
      only_reads(message) ? SOUP_STATUS_REQUEST_ENTITY_TOO_LARGE : SOUP_STATUS_METHOD_NOT_ALLOWED;
  const std::string reply =
      "HTTP/1.1 " + std::to_string(status) + " " + soup_status_get_phrase(status) +
      "\r\nAllow: GET, HEAD\r\nConnection: close\r\nContent-Length: 0\r\n\r\n";
  g_socket_send_with_blocking(socket, reply.data(), reply.size(), FALSE, nullptr, nullptr);
  g_socket_shutdown(socket, !is_small, TRUE, nullptr);
  soup_message_body_set_accumulate(soup_server_message_get_request_body(message), FALSE);
  soup_server_message_set_status(message, status, nullptr);
}

// Gives nothing if the query has a wrong value. Other keys are ignored, because clients add their
// own to get past caches.
std::optional<Snapshots::Request> parse_snapshot_query(GHashTable* query) {
  Snapshots::Request request;
  if (query == nullptr) return request;
  if (const auto* width = static_cast<const char*>(g_hash_table_lookup(query, "width"))) {
    gint64 number = 0;
    if (!g_ascii_string_to_signed(width, 10, kMinWidth, G_MAXINT, &number, nullptr))
      return std::nullopt;
    request.max_width = static_cast<int>(number);
  }
  if (const auto* view = static_cast<const char*>(g_hash_table_lookup(query, "view"))) {
    if (g_str_equal(view, "before")) {
      request.view = Snapshots::View::kBefore;
    } else if (g_str_equal(view, "compare")) {
      request.view = Snapshots::View::kCompare;
    } else if (!g_str_equal(view, "after")) {
      return std::nullopt;
    }
  }
  return request;
}

}  // namespace

Server::Server(const config::ServerSettings& settings, Backend backend)
    : address_(settings.address),
      backend_(std::move(backend)),
      // Digest signs the path as it was sent.
      soup_(soup_server_new("raw-paths", TRUE, nullptr)),
      listener_(soup_.get(), address_, settings.http_port.value()) {
  set_login(settings.login);
  common::on_signal(soup_.get(), "request-started", [this](SoupServerMessage* message) {
    for (const auto& [name, value] : kHeadersOfEveryReply) set_header(message, name, value);
    common::on_signal(message, "got-headers", [this, message] { on_headers(message); });
  });
  soup_server_add_handler(
      soup_.get(), nullptr,
      [](SoupServer*, SoupServerMessage* message, const char* path, GHashTable* query,
         gpointer self) { static_cast<Server*>(self)->on_request(message, path, query); },
      this, nullptr);
  g_autofree char* url = g_uri_join(G_URI_FLAGS_NONE, "http", nullptr, address_.c_str(), port(),
                                    "/", nullptr, nullptr);
  common::log("http", std::string("serving ") + url);
}

void Server::set_login(config::Login login) {
  digest_.reset();
  if (!login.user.empty()) digest_.emplace(std::move(login));
}

void Server::on_headers(SoupServerMessage* message) {
  SoupMessageHeaders* headers = soup_server_message_get_request_headers(message);
  // libsoup would copy the reply once for each range, however many there are.
  soup_message_headers_remove(headers, "Range");
  const bool is_chunked = soup_message_headers_get_encoding(headers) == SOUP_ENCODING_CHUNKED;
  const goffset length = soup_message_headers_get_content_length(headers);
  if (is_chunked || length > 0) {
    refuse_body(message, listener_.socket_of(message),
                !is_chunked && length <= kLargestIgnoredBody);
  } else if (!only_reads(message)) {
    set_header(message, "Allow", "GET, HEAD");
    send(message, {SOUP_STATUS_METHOD_NOT_ALLOWED,
                   "This server changes nothing. Edit the restreamer's settings instead.\n"});
  }
}

void Server::on_request(SoupServerMessage* message, const std::string& path, GHashTable* query) {
  // Probes and Prometheus cannot log in by Digest, and know the server by any name.
  if (path == "/healthz") return send(message, {SOUP_STATUS_OK, "ok\n"});
  if (path == "/metrics") return send(message, metrics(backend_.stats()));
  if (const std::optional<Reply> reply = refusal(message)) return send(message, *reply);

  if (path == "/api/cameras") return send(message, cameras_json(backend_.stats()));
  if (path == "/api/server") return send(message, server_json(backend_.stats()));
  if (path.starts_with(kSnapshotPrefix) && path.ends_with(kSnapshotSuffix)) {
    const size_t length = path.size() - kSnapshotPrefix.size() - kSnapshotSuffix.size();
    return send_snapshot(message, path.substr(kSnapshotPrefix.size(), length), query);
  }
  send(message, page_file(path));
}

std::optional<Reply> Server::refusal(SoupServerMessage* message) const {
  GUri* uri = soup_server_message_get_uri(message);
  if (!digest_) {
    if (is_own_host(g_uri_get_host(uri), address_)) return std::nullopt;
    return Reply{SOUP_STATUS_FORBIDDEN,
                 "This server has no login, so it does not answer to this host name. Use its IP "
                 "address, or set user and password under [server].\n"};
  }
  const char* authorization = soup_message_headers_get_one(
      soup_server_message_get_request_headers(message), "Authorization");
  const GstClockTime now = common::now();
  const Digest::Verdict verdict =
      digest_->check(authorization, soup_server_message_get_method(message), uri, now);
  if (verdict == Digest::Verdict::kAccepted) return std::nullopt;
  set_header(message, "WWW-Authenticate", digest_->challenge(verdict, now).c_str());
  return Reply{SOUP_STATUS_UNAUTHORIZED, "Give the server's login, by Digest authentication.\n"};
}

void Server::send_snapshot(SoupServerMessage* message, const std::string& name, GHashTable* query) {
  const std::vector<ingest::CameraStats> cameras = backend_.stats().cameras;
  const auto camera = std::ranges::find(cameras, name, &ingest::CameraStats::name);
  std::shared_ptr<stream::Preview> preview = backend_.preview(name);
  if (camera == cameras.end() || !preview)
    return send(message, {SOUP_STATUS_NOT_FOUND, "There is no camera of this name.\n"});
  std::optional<Snapshots::Request> request = parse_snapshot_query(query);
  if (!request) {
    return send(message, {SOUP_STATUS_BAD_REQUEST,
                          "view takes after, before or compare, and width "
                          "a number from " +
                              std::to_string(kMinWidth) + " up.\n"});
  }
  if (!camera->has_signal)
    return send(message, {SOUP_STATUS_SERVICE_UNAVAILABLE, "The camera has no signal.\n"});
  if (!snapshots_.has_room())
    return send(message, {SOUP_STATUS_SERVICE_UNAVAILABLE, "Too many pictures are pending.\n"});

  // libsoup leaves the connection of a paused message open, even if the client hangs up.
  soup_server_message_pause(message);
  listener_.set_phase(message, Listener::Phase::kReply);
  request->preview = std::move(preview);
  const std::shared_ptr<SoupServerMessage> paused(g_object_ref(message), g_object_unref);
  snapshots_.take(std::move(*request), [this, paused](const Reply& reply) {
    send(paused.get(), reply);
    soup_server_message_unpause(paused.get());
  });
}

void Server::send(SoupServerMessage* message, const Reply& reply) {
  if (reply.status == SOUP_STATUS_SERVICE_UNAVAILABLE) set_header(message, "Retry-After", "1");
  soup_server_message_set_status(message, reply.status, nullptr);
  soup_server_message_set_response(message, reply.type, SOUP_MEMORY_COPY, reply.body.data(),
                                   reply.body.size());
  listener_.set_phase(message, Listener::Phase::kReading);
}

}  // namespace cudafilters::restream::http
