// GKeyFile parses one line at a time here. Given the whole file, it would not tell a key's line
// number, would silently let a repeated key replace a privacy mask, and would quote a bad line in
// its error, password included.
#include "tools/restream/config/key_file.h"

#include <glib.h>

#include <optional>
#include <sstream>

namespace cudafilters::restream::config {
namespace {

using common::ConfigError;
using common::lower_case;
using common::stripped;

std::string without_byte_order_mark(const std::string& text) {
  constexpr std::string_view kMark = "\xef\xbb\xbf";
  return text.substr(text.starts_with(kMark) ? kMark.size() : 0);
}

struct Line {
  std::optional<std::string> group, key;
  std::string value;
};

Line parse_line(const std::string& text, const std::string& origin) {
  if (g_utf8_validate_len(text.data(), text.size(), nullptr) == FALSE)
    throw ConfigError(origin, "this is not UTF-8. Save the file in that encoding.");
  const std::string line = stripped(text);
  if (line.starts_with(';')) return {};
  const bool is_group = line.starts_with('[');
  const std::string whole = is_group ? line : "[any]\n" + line;
  g_autoptr(GKeyFile) file = g_key_file_new();
  if (g_key_file_load_from_data(file, whole.data(), whole.size(), G_KEY_FILE_KEEP_TRANSLATIONS,
                                nullptr) == FALSE) {
    throw ConfigError(origin, "expected [group], key=value, or a comment that starts with # or ;");
  }
  g_autofree char* group = g_key_file_get_start_group(file);
  if (is_group) return {stripped(group), {}, {}};
  g_auto(GStrv) keys = g_key_file_get_keys(file, group, nullptr, nullptr);
  if (keys[0] == nullptr) return {};
  g_autofree char* value = g_key_file_get_value(file, group, keys[0], nullptr);
  return {{}, lower_case(keys[0]), value};
}

// The entry for a [group] line. Its scope and camera hold for the keys below it.
Entry parse_group(const std::string& group, const std::string& origin) {
  const size_t space = std::min(group.find(' '), group.size());
  const std::string kind = lower_case(group.substr(0, space));
  Entry entry{.camera = stripped(group.substr(space)), .setting = {"", "", {origin}}};
  if (kind == "camera") {
    check_camera_name(entry.camera, origin);
    entry.scope = Scope::kCamera;
  } else if (entry.camera.empty() && (kind == "server" || kind == "defaults")) {
    entry.scope = kind == "server" ? Scope::kServer : Scope::kDefaults;
  } else {
    throw ConfigError(origin, common::quoted_if_like(kind, {"server", "defaults", "camera"}) +
                                  " is no group. Use [server], [defaults] or [camera NAME].");
  }
  return entry;
}

}  // namespace

Entries parse_key_file(const std::string& text, const std::string& name) {
  std::istringstream lines(without_byte_order_mark(text));
  Entries entries;
  std::optional<Entry> group;
  int number = 0;
  for (std::string text_line; std::getline(lines, text_line);) {
    const std::string origin = name + ", line " + std::to_string(++number);
    const Line line = parse_line(text_line, origin);
    if (line.group) {
      group = parse_group(*line.group, origin);
      if (group->scope == Scope::kCamera) entries.push_back(*group);
    } else if (line.key) {
      if (!group) throw ConfigError(origin, "put [server], [defaults] or [camera NAME] above this");
      entries.push_back({group->scope, group->camera, {*line.key, line.value, {origin}}});
    }
  }
  return entries;
}

void read_password_files(Entries& entries, const ReadFile& read) {
  for (Entry& entry : entries) {
    common::Setting& setting = entry.setting;
    if (setting.key != "password-file") continue;
    const std::string text = read(setting.value, setting.origin.text);
    setting.key = "password";
    setting.value = stripped(without_byte_order_mark(text));
    if (setting.value.empty() || setting.value.find_first_of("\r\n") != std::string::npos ||
        text.find('\0') != std::string::npos)
      throw ConfigError(setting, "the password file must hold one line of text, in UTF-8");
  }
}

}  // namespace cudafilters::restream::config
