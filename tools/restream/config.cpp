#include "tools/restream/config.h"

#include <gio/gio.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <map>
#include <tuple>

namespace cudafilters::restream {
namespace {

using Scope = Setting::Scope;

constexpr size_t kMaxCameras = 256;

std::string unescaped(const std::string& text) {
  // A % that starts no escape is part of a password that was pasted as it is.
  g_autofree char* plain = g_uri_unescape_string(text.c_str(), nullptr);
  return plain != nullptr ? plain : text;
}

void set_file(CameraConfig& camera, const Setting& setting) {
  g_autofree char* path = g_filename_from_uri(setting.value.c_str(), nullptr, nullptr);
  camera.location = path != nullptr ? path : setting.value;
  camera.is_file = true;
  if (access(camera.location.c_str(), R_OK) != 0) {
    throw ConfigError(setting, "the source of " + camera.name +
                                   " is no rtsp:// or rtsps:// URL, and no file to be read: " +
                                   g_strerror(errno));
  }
  if (g_file_test(camera.location.c_str(), G_FILE_TEST_IS_REGULAR) == FALSE)
    throw ConfigError(setting, "the source of " + camera.name + " is not a plain file");
}

void set_source(CameraConfig& camera, const Setting& setting) {
  if (setting.scope != Scope::kCamera) throw ConfigError(setting, "each camera has its own source");
  const std::string& text = setting.value;
  const std::string scheme = lower_case(text.substr(0, text.find("://") + 3));
  if (scheme != "rtsp://" && scheme != "rtsps://") return set_file(camera, setting);

  // Up to the last @ before the path, since people leave @, # and ? in passwords unescaped.
  std::string rest = text.substr(scheme.size());
  if (const size_t at = rest.rfind('@', rest.find('/')); at != std::string::npos) {
    const size_t colon = std::min(rest.find(':'), at);
    camera.login.user = unescaped(rest.substr(0, colon));
    if (colon < at) camera.login.password = unescaped(rest.substr(colon + 1, at - colon - 1));
    rest.erase(0, at + 1);
  }
  camera.location = scheme + rest;
  g_autoptr(GUri) uri = g_uri_parse(camera.location.c_str(), G_URI_FLAGS_PARSE_RELAXED, nullptr);
  if (uri == nullptr || *g_uri_get_host(uri) == '\0') {
    throw ConfigError(setting, "the URL of " + camera.name +
                                   " has no valid host and port. Write a / in a password as %2F, "
                                   "or use the keys user and password.");
  }
}

void set_gpu(CameraConfig& camera, const Setting& setting) {
  camera.gpu_place = setting.place;
  if (g_ascii_isdigit(setting.value[0])) {
    camera.gpu = to_number(setting, 0, 255);
  } else {
    // The numbers are for the message that lists the choices.
    const bool is_any = to_choice(setting, {"auto", "none", "0", "1", "2"}) == 0;
    camera.gpu = is_any ? CameraConfig::kAnyGpu : CameraConfig::kNoGpu;
  }
}

void set_address(ServerConfig& server, const Setting& setting) {
  if (g_hostname_is_ip_address(setting.value.c_str()) == FALSE) {
    throw ConfigError(setting, "address takes an IP address, such as 127.0.0.1 or 0.0.0.0, not " +
                                   quoted(setting.value));
  }
  server.address = setting.value;
}

template <typename Target>
using Keys = std::map<std::string, void (*)(Target&, const Setting&)>;

const Keys<ServerConfig> kServerKeys{
    {"address", set_address},
    {"port", [](auto& server, auto& given) { server.port = to_number(given, 0, 65535); }},
    {"user", [](auto& server, auto& given) { server.login.user = given.value; }},
    {"password", [](auto& server, auto& given) { server.login.password = given.value; }},
    {"status-interval",
     [](auto& server, auto& given) { server.status_seconds = to_number(given, 0, 86400); }}};

const Keys<CameraConfig> kCameraKeys{
    {"source", set_source},
    {"user", [](auto& camera, auto& given) { camera.login.user = given.value; }},
    {"password", [](auto& camera, auto& given) { camera.login.password = given.value; }},
    {"transport",
     [](auto& camera, auto& given) {
       camera.transport = static_cast<Transport>(to_choice(given, {"auto", "tcp", "udp"}));
     }},
    {"latency", [](auto& camera, auto& given) { camera.latency_ms = to_number(given, 0, 2000); }},
    {"timeout",
     [](auto& camera, auto& given) { camera.timeout_seconds = to_number(given, 1, 600); }},
    {"audio", [](auto& camera, auto& given) { camera.audio = to_boolean(given); }},
    {"bitrate", [](auto& camera, auto& given) { camera.bitrate = to_number(given, 10, 200000); }},
    {"gpu", set_gpu},
    {"hide-people", [](auto& camera, auto& given) { camera.hide_people = to_boolean(given); }}};

template <typename Target>
void apply(const Keys<Target>& keys, const Setting& setting, Target& target, const char* more) {
  if (const auto found = keys.find(setting.key); found != keys.end())
    return found->second(target, setting);
  std::vector<std::string> names;
  for (const auto& key : keys) names.push_back(key.first);
  throw ConfigError(setting, quoted(setting.key) + " is no key here. Use " + joined(names) + more);
}

using Table = std::map<std::tuple<Scope, std::string, std::string>, Setting>;

Table by_key(const Settings& settings) {
  Table table;
  for (Setting setting : settings) {
    if (setting.scope != Scope::kServer && setting.key.starts_with("regions"))
      setting.key.insert(0, "cudagaussianblur.");
    const auto [earlier, is_new] =
        table.try_emplace({setting.scope, setting.camera, setting.key}, setting);
    if (is_new) continue;
    const std::string what = setting.key.empty() ? "this camera" : quoted(setting.key);
    throw ConfigError(setting, what + " is given twice; see also " + earlier->second.place);
  }
  return table;
}

// `first` is the first mention of the camera.
CameraConfig make_camera(const Setting& first, const Table& table) {
  if (!table.contains({Scope::kCamera, first.camera, "source"}))
    throw ConfigError(first, "no source is given for a camera named " + first.camera);
  CameraConfig camera;
  camera.name = first.camera;
  // In the table's order: the defaults, then the camera's own, which override them.
  for (const auto& [key, setting] : table) {
    if (setting.key.empty() || setting.scope == Scope::kServer) continue;
    if (setting.scope == Scope::kCamera && setting.camera != camera.name) continue;
    if (setting.key.find('.') == std::string::npos) {
      apply(kCameraKeys, setting, camera, ", regions, regions-size or ELEMENT.PROPERTY.");
    } else {
      std::erase_if(camera.properties, [&key = setting.key](auto& old) { return old.key == key; });
      camera.properties.push_back(setting);
    }
  }
  // It comes before source in that order, and must override the URL's.
  if (const auto own = table.find({Scope::kCamera, camera.name, "password"}); own != table.end())
    camera.login.password = own->second.value;
  return camera;
}

ServerConfig make_server(const Table& table) {
  ServerConfig server;
  const Setting* login = nullptr;
  for (const auto& [key, setting] : table) {
    if (setting.scope != Scope::kServer) continue;
    apply(kServerKeys, setting, server, ".");
    if (setting.key == "user" || setting.key == "password") login = &setting;
  }
  if (login != nullptr && (server.login.user.empty() || server.login.password.empty()))
    throw ConfigError(*login, "give the server both a user and a password, or neither");
  return server;
}

}  // namespace

const Setting* CameraConfig::property(const std::string& key) const {
  const auto found = std::ranges::find(properties, key, &Setting::key);
  return found != properties.end() ? &*found : nullptr;
}

bool CameraConfig::has_mask() const {
  return hide_people || property("cudagaussianblur.regions") != nullptr ||
         property("cudagaussianblur.roi-type") != nullptr;
}

Config make_config(const Settings& from_file, const Settings& from_flags) {
  Table table = by_key(from_flags);
  table.merge(by_key(from_file));
  Config config{make_server(table), {}};
  for (const Settings* settings : {&from_file, &from_flags}) {
    for (const Setting& setting : *settings) {
      const auto is_named = [&](const auto& camera) { return camera.name == setting.camera; };
      if (setting.scope != Scope::kCamera || std::ranges::any_of(config.cameras, is_named))
        continue;
      if (config.cameras.size() == kMaxCameras)
        throw ConfigError(setting, "one server takes 256 cameras at most. Start a second one.");
      config.cameras.push_back(make_camera(setting, table));
    }
  }
  if (config.cameras.empty())
    throw ConfigError("no camera", "name one, as in door=rtsp://camera/stream. See --help.");
  return config;
}

}  // namespace cudafilters::restream
