// Decides which connections the RTSP server takes, so that it never runs out of file descriptors.
//
// A connection is a stranger until it has been given a stream, which needs the login if there is
// one. Strangers have a few places of their own, and the oldest makes way for a new one. So those
// that never log in cannot keep out one that does.
#pragma once

#include <gst/rtsp-server/rtsp-server.h>

#include <atomic>
#include <functional>
#include <list>
#include <memory>

namespace cudafilters::restream::outputs {

// Call it from the main context's thread.
class Admission {
 public:
  Admission(GstRTSPServer* server, int max_clients);

  // Whether a connection may be accepted now. If not, it has made room for one where it could.
  bool make_room();

 private:
  // Each client holds its own, which ends when the client has closed its files.
  struct Ticket {
    gint64 arrival;
    std::function<void()> disconnect;
    std::shared_ptr<std::atomic<int>> viewers;
    std::atomic<bool> is_viewer = false;

    ~Ticket() { *viewers -= is_viewer ? 1 : 0; }
  };

  void on_client(GstRTSPClient* client);

  const int max_clients_;
  const std::shared_ptr<std::atomic<int>> viewers_ = std::make_shared<std::atomic<int>>(0);
  std::list<std::weak_ptr<Ticket>> strangers_;  // the oldest first
};

// How many clients the limit on open files leaves room for, beside so many cameras.
int clients_that_fit(size_t cameras);

}  // namespace cudafilters::restream::outputs
