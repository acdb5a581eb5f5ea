// The restreamer's HTTP server: health, metrics, snapshots and the page. See docs/monitoring.md.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "tools/restream/config/config.h"
#include "tools/restream/http/digest.h"
#include "tools/restream/http/listener.h"
#include "tools/restream/http/snapshots.h"
#include "tools/restream/ingest/stats.h"

namespace cudafilters::restream::http {

// All that the server knows of the cameras. It calls these on the main context's thread only.
struct Backend {
  std::function<ingest::ServiceStats()> stats;
  // Null if there is no such camera.
  std::function<std::shared_ptr<stream::Preview>(const std::string& name)> preview;
};

// It works while the default main context runs, and must be called from that thread.
class Server {
 public:
  // Each takes one file descriptor.
  static constexpr int kMaxConnections = Listener::kMaxConnections;

  // Listens on the settings' http_port. Throws Failure if it cannot.
  Server(const config::ServerSettings& settings, Backend backend);

  // An empty login lets anyone in.
  void set_login(config::Login login);
  [[nodiscard]] int port() const { return listener_.port(); }

 private:
  void on_headers(SoupServerMessage* message);
  void on_request(SoupServerMessage* message, const std::string& path, GHashTable* query);
  [[nodiscard]] std::optional<Reply> refusal(SoupServerMessage* message) const;
  void send_snapshot(SoupServerMessage* message, const std::string& name, GHashTable* query);
  void send(SoupServerMessage* message, const Reply& reply);

  const std::string address_;
  const Backend backend_;
  std::optional<Digest> digest_;
  const Owned<SoupServer> soup_;
  Listener listener_;
  Snapshots snapshots_;
};

}  // namespace cudafilters::restream::http
