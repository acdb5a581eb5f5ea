#include "tools/restream/config/config.h"

#include <gio/gio.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "tools/restream/config/masks.h"

namespace cudafilters::restream::config {
namespace {

using common::ConfigError;
using common::quoted;
using common::Setting;
using common::to_number;

constexpr size_t kMaxCameras = 256;

std::string unescaped(const std::string& text) {
  // A % that starts no escape is part of a password that was pasted as it is.
  g_autofree char* plain = g_uri_unescape_string(text.c_str(), nullptr);
  return plain != nullptr ? plain : text;
}

void set_file(CameraSettings& camera, const Setting& setting) {
  SourceSettings& source = camera.source;
  g_autofree char* path = g_filename_from_uri(setting.value.c_str(), nullptr, nullptr);
  source.location = path != nullptr ? path : setting.value;
  source.is_file = true;
  if (access(source.location.c_str(), R_OK) != 0) {
    throw ConfigError(setting, "the source of " + camera.name +
                                   " is no rtsp:// or rtsps:// URL, and no file to be read: " +
                                   g_strerror(errno));
  }
  if (g_file_test(source.location.c_str(), G_FILE_TEST_IS_REGULAR) == FALSE)
    throw ConfigError(setting, "the source of " + camera.name + " is not a plain file");
}

void set_source(CameraSettings& camera, const Setting& setting) {
  const std::string& text = setting.value;
  const std::string scheme = common::lower_case(text.substr(0, text.find("://") + 3));
  if (scheme != "rtsp://" && scheme != "rtsps://") return set_file(camera, setting);

  // The login ends at the last @ before the path: people leave @, # and ? in passwords unescaped.
  SourceSettings& source = camera.source;
  std::string rest = text.substr(scheme.size());
  if (const size_t at = rest.rfind('@', rest.find('/')); at != std::string::npos) {
    const size_t colon = std::min(rest.find(':'), at);
    source.login.user = unescaped(rest.substr(0, colon));
    if (colon < at) source.login.password = unescaped(rest.substr(colon + 1, at - colon - 1));
    rest.erase(0, at + 1);
  }
  source.location = scheme + rest;
  g_autoptr(GUri) uri = g_uri_parse(source.location.c_str(), G_URI_FLAGS_PARSE_RELAXED, nullptr);
  if (uri == nullptr || *g_uri_get_host(uri) == '\0') {
    throw ConfigError(setting, "the URL of " + camera.name +
                                   " has no valid host and port. Write a / in a password as %2F, "
                                   "or use the keys user and password.");
  }
}

void set_transport(CameraSettings& camera, const Setting& setting) {
  camera.source.transport =
      static_cast<Transport>(common::to_choice(setting, {"auto", "tcp", "udp"}));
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
    {"user", [](auto& server, auto& given) { server.login.user = given.value; }},
    {"password", [](auto& server, auto& given) { server.login.password = given.value; }},
    {"status-interval",
     [](auto& server, auto& given) { server.status_seconds = to_number(given, 0, 86400); }}};

// A camera also takes the keys of common::FilterSettings.
const Keys<CameraSettings> kCameraKeys{
    {"source", set_source},
    {"user", [](auto& camera, auto& given) { camera.source.login.user = given.value; }},
    {"password", [](auto& camera, auto& given) { camera.source.login.password = given.value; }},
    {"transport", set_transport},
    {"latency",
     [](auto& camera, auto& given) { camera.source.latency_ms = to_number(given, 0, 2000); }},
    {"timeout",
     [](auto& camera, auto& given) { camera.source.timeout_seconds = to_number(given, 1, 600); }},
    {"audio", [](auto& camera, auto& given) { camera.source.audio = common::to_boolean(given); }},
    {"bitrate", [](auto& camera, auto& given) { camera.bitrate = to_number(given, 10, 200000); }}};

template <typename Target>
std::vector<std::string> names_of(const Keys<Target>& keys) {
  std::vector<std::string> names;
  for (const auto& key : keys) names.push_back(key.first);
  return names;
}

Table to_table(const Entries& entries) {
  Table table;
  for (auto [scope, camera, setting] : entries) {
    if (scope != Scope::kServer) setting.key = common::canonical_key(setting.key);
    const auto [earlier, is_new] = table.try_emplace({scope, camera, setting.key}, setting);
    if (is_new) continue;
    const std::string what = setting.key.empty() ? "this camera" : quoted(setting.key);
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
      throw ConfigError(setting, quoted(setting.key) + " is no key here. Use " +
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
    if (kCameraKeys.contains(key)) {
      kCameraKeys.at(key)(camera, setting);
    } else {
      common::apply_setting(setting, camera.filters, names_of(kCameraKeys));
    }
  }
  // "password" sorts before "source", so the URL's password has just replaced it. The key must win.
  if (const auto own = table.find({Scope::kCamera, camera.name, "password"}); own != table.end())
    camera.source.login.password = own->second.value;
  return camera;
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
      config.cameras.push_back(make_camera(entry, tables.all));
      reconcile_masks(config.cameras.back(), tables, config);
    }
  }
  if (config.cameras.empty())
    throw ConfigError("no camera", "name one, as in door=rtsp://camera/stream. See --help.");
  return config;
}

}  // namespace cudafilters::restream::config
