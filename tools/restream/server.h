#pragma once

#include <gst/rtsp-server/rtsp-server.h>

#include <memory>
#include <string>

#include "tools/restream/broadcast.h"
#include "tools/restream/config.h"

namespace cudafilters::restream {

// Accepts RTSP clients while the main loop runs.
class Server {
 public:
  // Throws Failure if it cannot listen.
  explicit Server(ServerConfig config);
  ~Server();
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;

  // Returns the stream's URL.
  std::string serve(const std::string& name, std::shared_ptr<Broadcast> broadcast);
  // For clients that vanished without a word. Call it every few seconds.
  void end_expired_sessions();

 private:
  ServerConfig config_;
  Owned<GstRTSPServer> server_{gst_rtsp_server_new()};
  GSource* listener_ = nullptr;
};

}  // namespace cudafilters::restream
