#pragma once

#include <gst/rtsp-server/rtsp-server.h>

#include <map>
#include <memory>
#include <stop_token>
#include <string>

#include "tools/restream/config/config.h"
#include "tools/restream/outputs/admission.h"
#include "tools/restream/stream/stream.h"

namespace cudafilters::restream::outputs {

// Serves streams to RTSP clients while the default main context runs. Call it from that thread.
class RtspServer {
 public:
  // Throws Failure if it cannot listen. `max_clients` must be above 0.
  explicit RtspServer(config::ServerSettings settings);
  ~RtspServer();
  RtspServer(const RtspServer&) = delete;
  RtspServer& operator=(const RtspServer&) = delete;

  // Takes a new login and max_clients. A new login disconnects every client.
  void change(const config::ServerSettings& settings);
  [[nodiscard]] int port() const;

  // Serves the stream at /NAME, and returns its URL.
  std::string mount(const std::string& name, std::shared_ptr<stream::Stream> stream);
  // Refuses new clients of a mounted stream, and starts to disconnect those that it has. A client
  // that is waiting for its first frame is disconnected only after that frame.
  void unmount(const std::string& name);

  // Disconnects clients that have stopped sending keep-alives. Call it every few seconds.
  void end_expired_sessions();

 private:
  void listen();
  gboolean on_connection();

  config::ServerSettings settings_;
  Owned<GstRTSPServer> server_{gst_rtsp_server_new()};
  Owned<GstRTSPMountPoints> mount_points_{gst_rtsp_server_get_mount_points(server_.get())};
  std::map<std::string, std::stop_source> mounts_;  // a stop request disconnects a mount's clients
  Admission admission_;
  Owned<GSocket> socket_;
  guint listener_ = 0;  // waits for a connection, or for room for one
};

}  // namespace cudafilters::restream::outputs
