#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tools/restream/setting.h"

namespace cudafilters::restream {

struct Login {
  std::string user, password;
};

struct ServerConfig {
  std::string address = "127.0.0.1";
  int port = 8554;
  Login login;  // empty lets anyone in
  int status_seconds = 10;
};

enum class Transport { kAuto, kTcp, kUdp };

struct CameraConfig {
  static constexpr int kAnyGpu = -1;
  static constexpr int kNoGpu = -2;

  std::string name;
  // A path, or a URL without its user and password. Some cameras take those in the URL's path, so
  // this is never printed either.
  std::string location;
  bool is_file = false;
  Login login;
  Transport transport = Transport::kAuto;
  int latency_ms = 100;
  int timeout_seconds = 3;
  bool audio = true;
  int bitrate = 4000;  // kbit/s
  int gpu = kAnyGpu;
  std::string gpu_place;
  bool hide_people = false;
  Settings properties;  // with keys of the form element.property

  // Null if it is not set.
  [[nodiscard]] const Setting* property(const std::string& key) const;
  [[nodiscard]] bool has_mask() const;
};

struct Config {
  ServerConfig server;
  std::vector<CameraConfig> cameras;
};

// A flag overrides the same setting in the file. Throws ConfigError. Properties are left to
// check_filters().
Config make_config(const Settings& from_file, const Settings& from_flags);

}  // namespace cudafilters::restream
