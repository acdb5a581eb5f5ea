// Accepts the HTTP server's connections. libsoup's own listener takes any number of them and keeps
// them for ever, and GLib aborts when file descriptors run out.
//
// A connection carries one request. When all places are taken, a client that is slow to send its
// request, or else one that is slow to read its reply, gives up its place to the next.
#pragma once

#include <libsoup/soup.h>

#include <list>
#include <string>

#include "gst/owned.h"
#include "tools/restream/timer.h"

namespace cudafilters::restream::http {

// Call it from the main context's thread.
class Listener {
 public:
  static constexpr int kMaxConnections = 48;

  // What a connection is waiting for: the client's request, the server's reply, or the client's
  // reading of that.
  enum class Phase { kRequest, kReply, kReading };

  // Throws Failure if it cannot listen.
  Listener(SoupServer* server, const std::string& address, int port);
  ~Listener();
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;

  [[nodiscard]] int port() const;
  void set_phase(SoupServerMessage* message, Phase phase);
  // soup_server_message_get_socket() knows only the sockets that libsoup has accepted.
  [[nodiscard]] GSocket* socket_of(SoupServerMessage* message);

 private:
  struct Connection {
    Owned<GSocket> socket;
    Owned<GSocketAddress> peer;
    Phase phase;
    GstClockTime since;
  };

  Connection& connection_of(SoupServerMessage* message);
  void listen();
  gboolean on_connection();
  bool accept();
  void forget_closed_connections();
  // Returns whether any connection was in that phase, whatever its age.
  bool close_older_than(Phase phase, GstClockTime age);
  void close_slow_connections();
  void close_expired_connections();

  SoupServer* server_;
  Owned<GSocket> socket_;
  std::list<Connection> connections_;
  guint source_ = 0;
  Timer expiry_timer_;
};

}  // namespace cudafilters::restream::http
