// The restreamer's typed settings. Two compare equal if they say the same, wherever it was written.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tools/common/filter_settings.h"
#include "tools/common/video_codec.h"
#include "tools/restream/config/entry.h"

namespace cudafilters::restream::config {

struct Login {
  std::string user, password;

  bool operator==(const Login&) const = default;
};

struct ServerSettings {
  std::string address = "127.0.0.1";
  int port = 8554;
  std::optional<int> http_port;
  Login login;  // empty lets anyone in
  int status_seconds = 10;
  int max_clients = 0;  // 0 is as many as the limit on open files allows

  bool operator==(const ServerSettings&) const = default;
};

enum class Transport { kAuto, kTcp, kUdp };

enum class SourceKind { kRtsp, kFile, kUri };

struct SourceSettings {
  // A path, or a URL without its user and password. It is never printed, because some cameras take
  // their password in the URL's path.
  std::string location;
  SourceKind kind = SourceKind::kRtsp;
  common::Origin origin;
  Login login;
  std::string tls_fingerprint;  // hexadecimal digits in lower case, or empty
  Transport transport = Transport::kAuto;
  int latency_ms = 100;
  int timeout_seconds = 3;
  bool audio = true;

  bool operator==(const SourceSettings&) const = default;
};

struct Substream {
  int width = 0, height = 0, frame_rate = 0;

  bool operator==(const Substream&) const = default;
};

struct PublishTarget {
  enum class Protocol { kRtsp, kRtmp, kSrt };

  Protocol protocol = Protocol::kRtsp;
  std::string location;  // without its login; never printed, because it may hold a stream key
  Login login;

  bool operator==(const PublishTarget&) const = default;
};

// With the defaults applied.
struct CameraSettings {
  std::string name;
  SourceSettings source;
  common::FilterSettings filters;
  int bitrate = 4000;  // kbit/s
  common::VideoCodec codec = common::VideoCodec::kH264;
  std::optional<Substream> substream;
  std::optional<PublishTarget> publish;

  bool operator==(const CameraSettings&) const = default;
};

struct Config {
  ServerSettings server;
  std::vector<CameraSettings> cameras;
  // Default properties that a camera with no mask leaves out. They must be valid all the same.
  std::map<std::string, common::Setting> skipped_defaults;
  // For the log: each camera and text about a setting of a mask that another one replaces.
  std::vector<std::pair<std::string, std::string>> notices;
};

// A flag overrides the same setting in the file. Throws ConfigError. It reads no password file and
// loads no plugin, so the caller uses read_password_files() first, and checks the properties with
// common::check_filters() and common::check_property().
Config make_config(const Entries& from_file, const Entries& from_flags);

}  // namespace cudafilters::restream::config
