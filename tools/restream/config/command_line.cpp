#include "tools/restream/config/command_line.h"

#include <glib.h>

#include <array>

namespace cudafilters::restream::config {
namespace {

using common::ConfigError;
using common::lower_case;
using common::quoted;
using common::stripped;

struct ServerFlag {
  const char *key, *argument, *help;
};
constexpr std::array kServerFlags{
    ServerFlag{"address", "ADDRESS", "Where to listen (127.0.0.1); 0.0.0.0 is every network"},
    ServerFlag{"port", "PORT", "The port to listen on (8554); 0 takes a free one"},
    ServerFlag{"http-port", "PORT", "The port for the web page and the metrics (none)"},
    ServerFlag{"user", "NAME", "The user name that clients must give"},
    ServerFlag{"password", "TEXT", "The password that clients must give"},
    ServerFlag{"password-file", "FILE", "A file that holds that password"},
    ServerFlag{"max-clients", "COUNT",
               "The most clients at once (as many as the open-file limit allows)"},
    ServerFlag{"status-interval", "SECONDS", "The time between status lines (10); 0 prints none"}};

// [NAME:]KEY=VALUE
Entry parse_set(const std::string& text) {
  const size_t equals = text.find('=');
  if (equals == std::string::npos)
    throw ConfigError("--set", "expected KEY=VALUE or NAME:KEY=VALUE");
  Entry entry{Scope::kDefaults, "", {"", stripped(text.substr(equals + 1)), {"--set"}}};
  std::string key = text.substr(0, equals);
  if (const size_t colon = key.find(':'); colon != std::string::npos) {
    entry.scope = Scope::kCamera;
    entry.camera = stripped(key.substr(0, colon));
    check_camera_name(entry.camera, "--set");
    entry.setting.origin.text += " for " + entry.camera;
    key.erase(0, colon + 1);
  }
  entry.setting.key = lower_case(stripped(key));
  if (entry.setting.key.empty()) throw ConfigError(entry.setting, "there is no key before the =");
  return entry;
}

// NAME=SOURCE
Entry parse_camera(const std::string& text, int number) {
  const size_t equals = text.find('=');
  const std::string name = text.substr(0, equals);
  if (name.starts_with('-')) {
    // The rest may be a password, as in -pSECRET.
    const std::string flag = name.substr(0, name.starts_with("--") ? name.find(' ') : 2);
    throw ConfigError("flags", quoted(flag) + " is unknown. See --help.");
  }
  const std::string origin = "camera " + std::to_string(number) + " on the command line";
  if (equals == std::string::npos)
    throw ConfigError(origin, "expected NAME=SOURCE, as in door=rtsp://camera/stream");
  check_camera_name(name, origin);
  return {Scope::kCamera, name, {"source", stripped(text.substr(equals + 1)), {origin}}};
}

}  // namespace

CommandLine parse_command_line(char** argv) {
  // Arguments are declared as file names, because GLib passes those on unchanged in any locale.
  g_auto(GStrv) key_files = nullptr;
  g_auto(GStrv) sets = nullptr;
  gboolean only_check = FALSE;
  gboolean only_version = FALSE;
  std::vector<GOptionEntry> options{
      {"config", 'c', 0, G_OPTION_ARG_FILENAME_ARRAY, &key_files, "A key file; flags override it",
       "FILE"},
      {"set", 's', 0, G_OPTION_ARG_FILENAME_ARRAY, &sets,
       "A setting for every camera, or for one, as in door:cudabm3d.sigma=12", "[NAME:]KEY=VALUE"},
      {"check", 0, 0, G_OPTION_ARG_NONE, &only_check, "Only check the settings", nullptr},
      {"version", 0, 0, G_OPTION_ARG_NONE, &only_version, "Only print the version", nullptr}};
  std::array<char*, kServerFlags.size()> server_values{};
  for (size_t i = 0; i < kServerFlags.size(); i++) {
    const auto& [key, argument, help] = kServerFlags[i];
    options.push_back({key, 0, 0, G_OPTION_ARG_FILENAME, &server_values[i], help, argument});
  }
  options.push_back({});

  g_autoptr(GOptionContext) context = g_option_context_new("[NAME=SOURCE]...");
  g_option_context_set_summary(context,
                               "Serves each SOURCE, a camera's URL or a file that loops, denoised "
                               "at rtsp://ADDRESS:PORT/NAME.");
  g_option_context_add_main_entries(context, options.data(), nullptr);
  // parse_camera() reports unknown flags, because GLib's message would quote a password in one.
  g_option_context_set_ignore_unknown_options(context, TRUE);
  g_auto(GStrv) words = g_strdupv(argv);
  g_autoptr(GError) error = nullptr;
  if (g_option_context_parse_strv(context, &words, &error) == FALSE)
    throw ConfigError("flags", error->message);

  CommandLine result{.key_file = {},
                     .entries = {},
                     .only_check = only_check != FALSE,
                     .only_version = only_version != FALSE};
  if (key_files != nullptr && key_files[1] != nullptr)
    throw ConfigError("--config", "it is given twice. Put all the settings in one file.");
  if (key_files != nullptr) result.key_file = key_files[0];
  for (size_t i = 0; i < kServerFlags.size(); i++) {
    const std::string key = kServerFlags[i].key;
    if (g_autofree char* value = server_values[i])
      result.entries.push_back({Scope::kServer, "", {key, value, {"--" + key}}});
  }
  for (int i = 1; words[i] != nullptr; i++) result.entries.push_back(parse_camera(words[i], i));
  for (char** set = sets; set != nullptr && *set != nullptr; set++)
    result.entries.push_back(parse_set(*set));
  return result;
}

}  // namespace cudafilters::restream::config
