#include "tools/restream/config/config.h"

#include <glib.h>

#include <algorithm>

#include "tools/restream/config/masks.h"
#include "tools/restream/config/source.h"

namespace cudafilters::restream::config {
namespace {

using common::ConfigError;
using common::quoted;
using common::Setting;
using common::to_number;

constexpr size_t kMaxCameras = 256;

void set_transport(CameraSettings& camera, const Setting& setting) {
  camera.source.transport =
      static_cast<Transport>(common::to_choice(setting, {"auto", "tcp", "udp"}));
}

void set_codec(CameraSettings& camera, const Setting& setting) {
  camera.codec = static_cast<common::VideoCodec>(common::to_choice(setting, {"h264", "h265"}));
}

void set_substream(CameraSettings& camera, const Setting& setting) {
  camera.substream.reset();
  const std::string text = common::lower_case(setting.value);
  if (text == "none") return;
  g_auto(GStrv) parts = g_regex_split_simple(R"(^(\d{1,4}) *x *(\d{1,4}) *@ *(\d{1,3})$)",
                                             text.c_str(), G_REGEX_RAW, {});
  const auto number = [&](guint index) {
    return index < g_strv_length(parts) ? std::stoi(parts[index]) : 0;
  };
  const Substream given{number(1), number(2), number(3)};
  const auto is_side = [](int side) { return side >= 16 && side <= 4096 && side % 2 == 0; };
  if (!is_side(given.width) || !is_side(given.height) || given.frame_rate < 1) {
    throw ConfigError(setting,
                      "substream takes WxH@FPS, such as 640x360@5, with even sides from 16 to 4096 "
                      "and a whole number of frames a second; or none");
  }
  camera.substream = given;
}

void set_address(ServerSettings& server, const Setting& setting) {
  if (g_hostname_is_ip_address(setting.value.c_str()) == FALSE) {
    throw ConfigError(setting, "address takes an IP address, such as 127.0.0.1 or 0.0.0.0, not " +
                                   quoted(setting.value));
  }
  server.address = setting.value;
}

template <typename Target>
using Keys = std::map<std::string, void (*)(Target&, const Setting&)>;

const Keys<ServerSettings> kServerKeys{
    {"address", set_address},
    {"port", [](auto& server, auto& given) { server.port = to_number(given, 0, 65535); }},
    {"http-port", [](auto& server, auto& given) { server.http_port = to_number(given, 0, 65535); }},
    {"user", [](auto& server, auto& given) { server.login.user = given.value; }},
    {"password", [](auto& server, auto& given) { server.login.password = given.value; }},
    {"max-clients",
     [](auto& server, auto& given) { server.max_clients = to_number(given, 1, 100000); }},
    {"status-interval",
     [](auto& server, auto& given) { server.status_seconds = to_number(given, 0, 86400); }}};

// A camera also takes the keys of common::FilterSettings.
const Keys<CameraSettings> kCameraKeys{
    {"source", set_source},
    {"user", [](auto& camera, auto& given) { camera.source.login.user = given.value; }},
    {"password", [](auto& camera, auto& given) { camera.source.login.password = given.value; }},
    {"tls-fingerprint", set_tls_fingerprint},
    {"transport", set_transport},
    {"latency",
     [](auto& camera, auto& given) { camera.source.latency_ms = to_number(given, 0, 2000); }},
    {"timeout",
     [](auto& camera, auto& given) { camera.source.timeout_seconds = to_number(given, 1, 600); }},
    {"audio", [](auto& camera, auto& given) { camera.source.audio = common::to_boolean(given); }},
    {"codec", set_codec},
    {"substream", set_substream},
    {"publish", set_publish},
    {"bitrate", [](auto& camera, auto& given) { camera.bitrate = to_number(given, 10, 200000); }}};

template <typename Target>
std::vector<std::string> names_of(const Keys<Target>& keys) {
  std::vector<std::string> names;
  for (const auto& key : keys) {
    names.push_back(key.first);
    if (key.first == "password") names.emplace_back("password-file");
  }
  return names;
}

Table to_table(const Entries& entries) {
  Table table;
  for (auto [scope, camera, setting] : entries) {
    if (scope != Scope::kServer) setting.key = common::canonical_key(setting.key);
    const auto [earlier, is_new] = table.try_emplace({scope, camera, setting.key}, setting);
    if (is_new) continue;
    const std::string what = setting.key.empty()         ? "this camera"
                             : setting.key == "password" ? "password or password-file"
                                                         : "this key";
    throw ConfigError(setting, what + " is given twice; see also " + earlier->second.origin.text);
  }
  return table;
}

ServerSettings make_server(const Table& table) {
  ServerSettings server;
  const Setting* login = nullptr;
  for (const auto& [index, setting] : table) {
    if (std::get<Scope>(index) != Scope::kServer) continue;
    if (!kServerKeys.contains(setting.key)) {
      throw ConfigError(setting, common::quoted_if_like(setting.key, names_of(kServerKeys)) +
                                     " is no key here. Use " +
                                     common::joined(names_of(kServerKeys)) + ".");
    }
    kServerKeys.at(setting.key)(server, setting);
    if (setting.key == "user" || setting.key == "password") login = &setting;
  }
  if (login != nullptr && (server.login.user.empty() || server.login.password.empty()))
    throw ConfigError(*login, "give the server both a user and a password, or neither");
  return server;
}

CameraSettings make_camera(const Entry& first_mention, const Table& table) {
  CameraSettings camera;
  camera.name = first_mention.camera;
  if (!table.contains({Scope::kCamera, camera.name, "source"}))
    throw ConfigError(first_mention.setting,
                      "no source is given for a camera named " + camera.name);
  for (const auto& [index, setting] : table) {
    const auto& [scope, name, key] = index;
    const bool applies = scope == Scope::kDefaults || name == camera.name;
    if (!applies || key.empty()) continue;
    if (scope == Scope::kDefaults && key == "source")
      throw ConfigError(setting, "each camera has its own source");
    if (scope == Scope::kDefaults && key == "publish")
      throw ConfigError(setting, "each camera has its own URL to publish to");
    if (kCameraKeys.contains(key)) {
      kCameraKeys.at(key)(camera, setting);
    } else {
      common::apply_setting(setting, camera.filters, names_of(kCameraKeys));
    }
  }
  // "password" sorts before "source", so the URL's password has just replaced it. The key must win.
  if (const auto own = table.find({Scope::kCamera, camera.name, "password"}); own != table.end())
    camera.source.login.password = own->second.value;
  if (const auto pin = table.find({Scope::kCamera, camera.name, "tls-fingerprint"});
      pin != table.end() && !camera.source.location.starts_with("rtsps://"))
    throw ConfigError(pin->second, "tls-fingerprint needs a source that starts with rtsps://");
  if (const auto& substream = camera.substream; substream &&
                                                camera.codec == common::VideoCodec::kH265 &&
                                                std::min(substream->width, substream->height) < 64)
    throw ConfigError(first_mention.setting,
                      "with codec=h265, a substream's sides must be 64 or more");
  return camera;
}

// `camera` is not yet among the others.
void check_publishing(const CameraSettings& camera, const std::vector<CameraSettings>& others,
                      const Table& table) {
  if (!camera.publish) return;
  const Setting& setting = table.at({Scope::kCamera, camera.name, "publish"});
  if (camera.publish->protocol == PublishTarget::Protocol::kRtmp &&
      camera.codec != common::VideoCodec::kH264)
    throw ConfigError(setting, "RTMP takes only codec=h264. Publish H.265 by rtsp:// or srt://.");
  for (const CameraSettings& other : others) {
    if (other.publish != camera.publish) continue;
    throw ConfigError(setting, other.name + " already publishes to this URL. Give each its own.");
  }
}

}  // namespace

Config make_config(const Entries& from_file, const Entries& from_flags) {
  Tables tables{to_table(from_file), to_table(from_flags), {}};
  tables.all = tables.flags;
  tables.all.insert(tables.file.begin(), tables.file.end());
  Config config{make_server(tables.all), {}, {}, {}};
  for (const Entries* entries : {&from_file, &from_flags}) {
    for (const Entry& entry : *entries) {
      const auto is_named = [&](const auto& camera) { return camera.name == entry.camera; };
      if (entry.scope != Scope::kCamera || std::ranges::any_of(config.cameras, is_named)) continue;
      if (config.cameras.size() == kMaxCameras) {
        throw ConfigError(entry.setting,
                          "one server takes 256 cameras at most. Start a second one.");
      }
      CameraSettings camera = make_camera(entry, tables.all);
      check_publishing(camera, config.cameras, tables.all);
      config.cameras.push_back(std::move(camera));
      reconcile_masks(config.cameras.back(), tables, config);
    }
  }
  if (config.cameras.empty())
    throw ConfigError("no camera", "name one, as in door=rtsp://camera/stream. See --help.");
  return config;
}

}  // namespace cudafilters::restream::config
