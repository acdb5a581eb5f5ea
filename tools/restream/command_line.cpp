#include "tools/restream/command_line.h"

#include <glib.h>

#include <array>

namespace cudafilters::restream {
namespace {

struct ServerFlag {
  const char *key, *argument, *help;
};
constexpr std::array kServerFlags{
    ServerFlag{"address", "ADDRESS", "Where to listen (127.0.0.1); 0.0.0.0 is every network"},
    ServerFlag{"port", "PORT", "The port to listen on (8554); 0 takes a free one"},
    ServerFlag{"user", "NAME", "The user name that clients must give"},
    ServerFlag{"password", "TEXT", "The password that clients must give"},
    ServerFlag{"status-interval", "SECONDS", "The time between status lines (10); 0 prints none"}};

// [NAME:]KEY=VALUE
Setting parse_set(const std::string& text) {
  const size_t equals = text.find('=');
  if (equals == std::string::npos)
    throw ConfigError("--set", "expected KEY=VALUE or NAME:KEY=VALUE, not " + quoted(text));
  Setting setting{Setting::Scope::kEveryCamera, "", text.substr(0, equals),
                  stripped(text.substr(equals + 1)), "--set"};
  if (const size_t colon = setting.key.find(':'); colon != std::string::npos) {
    setting.scope = Setting::Scope::kCamera;
    setting.camera = stripped(setting.key.substr(0, colon));
    check_camera_name(setting.camera, setting.place);
    setting.key.erase(0, colon + 1);
    setting.place += " for " + setting.camera;
  }
  setting.key = lower_case(stripped(setting.key));
  if (setting.key.empty()) throw ConfigError(setting, "there is no key before the =");
  return setting;
}

// NAME=SOURCE
Setting parse_camera(const std::string& text, int number) {
  const size_t equals = text.find('=');
  const std::string name = text.substr(0, equals);
  if (name.starts_with('-')) throw ConfigError("flags", quoted(name) + " is unknown. See --help.");
  const std::string place = "camera " + std::to_string(number) + " on the command line";
  if (equals == std::string::npos)
    throw ConfigError(place, "expected NAME=SOURCE, as in door=rtsp://camera/stream");
  check_camera_name(name, place);
  return {Setting::Scope::kCamera, name, "source", stripped(text.substr(equals + 1)), place};
}

}  // namespace

CommandLine parse_command_line(char** argv) {
  // As file names, GLib passes arguments on whatever the locale.
  g_autofree char* key_file = nullptr;
  g_auto(GStrv) sets = nullptr;
  gboolean only_check = FALSE;
  std::vector<GOptionEntry> entries{
      {"config", 'c', 0, G_OPTION_ARG_FILENAME, &key_file, "A key file; flags override it", "FILE"},
      {"set", 's', 0, G_OPTION_ARG_FILENAME_ARRAY, &sets,
       "A setting for every camera, or for one, as in door:cudabm3d.sigma=12", "[NAME:]KEY=VALUE"},
      {"check", 0, 0, G_OPTION_ARG_NONE, &only_check, "Only check the settings", nullptr}};
  std::array<char*, kServerFlags.size()> server_values{};
  for (size_t i = 0; i < kServerFlags.size(); i++) {
    const auto& [key, argument, help] = kServerFlags[i];
    entries.push_back({key, 0, 0, G_OPTION_ARG_FILENAME, &server_values[i], help, argument});
  }
  entries.push_back({});

  g_autoptr(GOptionContext) context = g_option_context_new("[NAME=SOURCE]...");
  g_option_context_set_summary(
      context,
      "Serves each SOURCE, an rtsp:// camera or a file that loops, denoised "
      "at rtsp://ADDRESS:PORT/NAME.");
  g_option_context_add_main_entries(context, entries.data(), nullptr);
  // GLib's own message would quote all of --door=rtsp://user:password@camera.
  g_option_context_set_ignore_unknown_options(context, TRUE);
  g_auto(GStrv) words = g_strdupv(argv);
  g_autoptr(GError) error = nullptr;
  if (g_option_context_parse_strv(context, &words, &error) == FALSE)
    throw ConfigError("flags", error->message);

  CommandLine result{.key_file = {}, .settings = {}, .only_check = only_check != FALSE};
  if (key_file != nullptr) result.key_file = key_file;
  for (size_t i = 0; i < kServerFlags.size(); i++) {
    const std::string key = kServerFlags[i].key;
    if (g_autofree char* value = server_values[i])
      result.settings.push_back({Setting::Scope::kServer, "", key, value, "--" + key});
  }
  for (int i = 1; words[i] != nullptr; i++) result.settings.push_back(parse_camera(words[i], i));
  for (char** set = sets; set != nullptr && *set != nullptr; set++)
    result.settings.push_back(parse_set(*set));
  return result;
}

}  // namespace cudafilters::restream
