#include "tools/restream/http/listener.h"

#include <glib-unix.h>
#include <netinet/in.h>
#include <netinet/tcp.h>

#include <algorithm>
#include <utility>

#include "tools/common/pipeline.h"

namespace cudafilters::restream::http {
namespace {

// How long a client may take while others wait for its place. The kernel holds a connection back
// until its first bytes come, and those of a real client are the whole request.
constexpr GstClockTime kTimeToAsk = 20 * GST_MSECOND;
constexpr GstClockTime kTimeToRead = GST_SECOND;
// How long it may take otherwise.
constexpr GstClockTime kLongestRequest = 10 * GST_SECOND;
constexpr GstClockTime kLongestReading = 60 * GST_SECOND;

constexpr int kSecondsHeldBack = 10;
constexpr int kBacklog = 1024;
constexpr guint kRoomCheckMilliseconds = 2;

Owned<GSocket> listening_socket(const std::string& address, int port) {
  const Owned<GSocketAddress> local(g_inet_socket_address_new_from_string(address.c_str(), port));
  g_autoptr(GError) error = nullptr;
  Owned<GSocket> socket(local ? g_socket_new(g_socket_address_get_family(local.get()),
                                             G_SOCKET_TYPE_STREAM, G_SOCKET_PROTOCOL_TCP, &error)
                              : nullptr);
  if (socket) {
    g_socket_set_blocking(socket.get(), FALSE);
    g_socket_set_listen_backlog(socket.get(), kBacklog);
    g_socket_set_option(socket.get(), IPPROTO_TCP, TCP_DEFER_ACCEPT, kSecondsHeldBack, nullptr);
    g_socket_set_option(socket.get(), IPPROTO_TCP, TCP_NODELAY, TRUE, nullptr);
    if (g_socket_bind(socket.get(), local.get(), TRUE, &error) &&
        g_socket_listen(socket.get(), &error))
      return socket;
  }
  throw common::Failure("cannot listen on " + address + " port " + std::to_string(port) + " (" +
                        (error != nullptr ? error->message : "no such address") +
                        "). Choose another with --address or --http-port.");
}

}  // namespace

Listener::Listener(SoupServer* server, const std::string& address, int port)
    : server_(server),
      socket_(listening_socket(address, port)),
      expiry_timer_(std::chrono::seconds(1), [this] { close_expired_connections(); }) {
  listen();
}

Listener::~Listener() {
  g_source_remove(source_);
  soup_server_disconnect(server_);
}

int Listener::port() const {
  const Owned<GSocketAddress> local(g_socket_get_local_address(socket_.get(), nullptr));
  return g_inet_socket_address_get_port(G_INET_SOCKET_ADDRESS(local.get()));
}

void Listener::set_phase(SoupServerMessage* message, Phase phase) {
  Connection& connection = connection_of(message);
  connection.phase = phase;
  connection.since = common::now();
}

GSocket* Listener::socket_of(SoupServerMessage* message) {
  return connection_of(message).socket.get();
}

// libsoup hands back the very address object that accept() gave it.
Listener::Connection& Listener::connection_of(SoupServerMessage* message) {
  return *std::ranges::find(connections_, soup_server_message_get_remote_address(message),
                            [](const Connection& connection) { return connection.peer.get(); });
}

void Listener::listen() {
  source_ = g_unix_fd_add(
      g_socket_get_fd(socket_.get()), G_IO_IN,
      [](int, GIOCondition, gpointer self) {
        return static_cast<Listener*>(self)->on_connection();
      },
      this);
}

gboolean Listener::on_connection() {
  forget_closed_connections();
  if (std::cmp_greater_equal(connections_.size(), kMaxConnections)) {
    close_slow_connections();
  } else if (accept()) {
    return G_SOURCE_CONTINUE;
  }
  // The connection waits in the socket's backlog.
  source_ = g_timeout_add(
      kRoomCheckMilliseconds,
      [](gpointer self) -> gboolean {
        static_cast<Listener*>(self)->listen();
        return G_SOURCE_REMOVE;
      },
      this);
  return G_SOURCE_REMOVE;
}

bool Listener::accept() {
  const Owned<GSocket> socket(g_socket_accept(socket_.get(), nullptr, nullptr));
  if (!socket) return false;
  const Owned<GSocketAddress> local(g_socket_get_local_address(socket.get(), nullptr));
  Owned<GSocketAddress> peer(g_socket_get_remote_address(socket.get(), nullptr));
  // The client may have gone already.
  if (!local || !peer) return true;
  const Owned<GSocketConnection> stream(
      g_socket_connection_factory_create_connection(socket.get()));
  connections_.push_back({Owned<GSocket>(G_SOCKET(g_object_ref(socket.get()))), std::move(peer),
                          Phase::kRequest, common::now()});
  soup_server_accept_iostream(server_, G_IO_STREAM(stream.get()), local.get(),
                              connections_.back().peer.get(), nullptr);
  return true;
}

void Listener::forget_closed_connections() {
  connections_.remove_if(
      [](const Connection& connection) { return g_socket_is_closed(connection.socket.get()); });
}

bool Listener::close_older_than(Phase phase, GstClockTime age) {
  const GstClockTime now = common::now();
  bool is_any_in_phase = false;
  for (Connection& connection : connections_) {
    if (connection.phase != phase) continue;
    is_any_in_phase = true;
    // libsoup closes the socket itself, when it finds that it can neither read nor write.
    if (now > connection.since + age)
      g_socket_shutdown(connection.socket.get(), TRUE, TRUE, nullptr);
  }
  return is_any_in_phase;
}

void Listener::close_slow_connections() {
  if (!close_older_than(Phase::kRequest, kTimeToAsk))
    close_older_than(Phase::kReading, kTimeToRead);
}

void Listener::close_expired_connections() {
  forget_closed_connections();
  close_older_than(Phase::kRequest, kLongestRequest);
  close_older_than(Phase::kReading, kLongestReading);
}

}  // namespace cudafilters::restream::http
