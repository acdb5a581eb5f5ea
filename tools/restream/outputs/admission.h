// Decides which connections the RTSP server takes, so that it never runs out of file descriptors.
//
// A connection is pending until it asks for a stream, with the login if there is one. Pending
// connections have places of their own, and those that take too long are closed when the places run
// out. So connections that never log in cannot keep out one that does.
#pragma once

#include <gst/rtsp-server/rtsp-server.h>

#include <functional>
#include <list>
#include <memory>

namespace cudafilters::restream::outputs {

// Call it from the main context's thread.
class Admission {
 public:
  explicit Admission(GstRTSPServer* server);

  // Clients that are in already stay, even if they are more.
  void set_max_clients(int count);

  // Whether a connection may be accepted now.
  bool has_room();
  // Their places are free once their own threads have closed them.
  void close_overdue_connections();

 private:
  struct Places;
  struct Ticket;

  void on_client(GstRTSPClient* client);

  GstRTSPServer* server_;
  const size_t max_pending_;
  const std::shared_ptr<Places> places_;
  int max_clients_ = 0;
  std::list<std::weak_ptr<Ticket>> pending_;
};

// How many clients the limit on open files leaves room for, beside so many cameras and other files.
int clients_that_fit(size_t cameras, int other_files);

}  // namespace cudafilters::restream::outputs
