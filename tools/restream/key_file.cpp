// GKeyFile is given one line at a time. It does not say where a key stood, it lets a repeated key
// replace a privacy mask unseen, and its own errors quote the line, password and all.
#include "tools/restream/key_file.h"

#include <glib.h>

#include <cerrno>
#include <fstream>
#include <optional>
#include <sstream>

namespace cudafilters::restream {
namespace {

constexpr size_t kMaxFileBytes = 1 << 20;
constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

struct Line {
  std::optional<std::string> group, key;
  std::string value;
};

Line parse_line(const std::string& text, const std::string& place) {
  if (g_utf8_validate_len(text.data(), text.size(), nullptr) == FALSE)
    throw ConfigError(place, "this is not UTF-8. Save the file in that encoding.");
  const std::string line = stripped(text);
  const bool is_group = line.starts_with('[');
  const std::string whole = is_group ? line : "[any]\n" + line;
  g_autoptr(GKeyFile) file = g_key_file_new();
  if (g_key_file_load_from_data(file, whole.data(), whole.size(), G_KEY_FILE_KEEP_TRANSLATIONS,
                                nullptr) == FALSE) {
    throw ConfigError(place, "expected [group], key=value, or a comment that starts with #");
  }
  g_autofree char* group = g_key_file_get_start_group(file);
  if (is_group) return {stripped(group), {}, {}};
  g_auto(GStrv) keys = g_key_file_get_keys(file, group, nullptr, nullptr);
  if (keys[0] == nullptr) return {};
  g_autofree char* value = g_key_file_get_value(file, group, keys[0], nullptr);
  return {{}, lower_case(keys[0]), value};
}

// What the group's settings have in common.
Setting parse_group(const std::string& group, const std::string& place) {
  const size_t space = std::min(group.find(' '), group.size());
  const std::string kind = lower_case(group.substr(0, space));
  Setting common{.camera = stripped(group.substr(space)), .key = {}, .value = {}, .place = place};
  if (kind == "camera") {
    check_camera_name(common.camera, place);
    common.scope = Setting::Scope::kCamera;
  } else if (common.camera.empty() && (kind == "server" || kind == "defaults")) {
    common.scope = kind == "server" ? Setting::Scope::kServer : Setting::Scope::kEveryCamera;
  } else {
    throw ConfigError(place,
                      quoted(group) + " is no group. Use [server], [defaults] or [camera NAME].");
  }
  return common;
}

}  // namespace

Settings parse_key_file(const std::string& text, const std::string& name) {
  std::istringstream lines(
      text.substr(text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0));
  Settings settings;
  std::optional<Setting> group;
  int number = 0;
  for (std::string text_line; std::getline(lines, text_line);) {
    const std::string place = name + ", line " + std::to_string(++number);
    const Line line = parse_line(text_line, place);
    if (line.group) {
      group = parse_group(*line.group, place);
      // With no key, this says that the camera exists.
      if (group->scope == Setting::Scope::kCamera) settings.push_back(*group);
    } else if (line.key) {
      if (!group) throw ConfigError(place, "put [server], [defaults] or [camera NAME] above this");
      settings.push_back({group->scope, group->camera, *line.key, line.value, place});
    }
  }
  return settings;
}

Settings read_key_file(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::string text(kMaxFileBytes + 1, '\0');
  file.read(text.data(), static_cast<std::streamsize>(text.size()));
  if (file.good()) throw ConfigError(path, "a configuration may be 1 MiB at most");
  if (!file.eof())
    throw ConfigError("--config", std::string("cannot read the file: ") + g_strerror(errno));
  text.resize(file.gcount());
  return parse_key_file(text, path);
}

}  // namespace cudafilters::restream
