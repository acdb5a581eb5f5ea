// cudafilters-restream: serves cameras and files over RTSP, denoised. See docs/restreaming.md.
#include <glib-unix.h>
#include <sys/resource.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <iostream>
#include <list>

#include "tools/restream/camera.h"
#include "tools/restream/command_line.h"
#include "tools/restream/filter_checks.h"
#include "tools/restream/key_file.h"
#include "tools/restream/log.h"
#include "tools/restream/server.h"

namespace cudafilters::restream {
namespace {

constexpr guint kSlateMilliseconds = 100;
constexpr guint kSessionCheckMilliseconds = 2000;
constexpr int kBadSettingsStatus = 2;

void every(guint milliseconds, std::function<void()> work) {
  using Work = decltype(work);
  g_timeout_add_full(
      G_PRIORITY_DEFAULT, milliseconds,
      [](gpointer data) -> gboolean {
        (*static_cast<Work*>(data))();
        return G_SOURCE_CONTINUE;
      },
      new Work(std::move(work)), [](gpointer data) { delete static_cast<Work*>(data); });
}

void quit_on_signals(GMainLoop* loop) {
  std::signal(SIGPIPE, SIG_IGN);
  for (const int number : {SIGINT, SIGTERM}) {
    g_unix_signal_add(
        number,
        [](gpointer data) -> gboolean {
          g_main_loop_quit(static_cast<GMainLoop*>(data));
          return G_SOURCE_CONTINUE;
        },
        loop);
  }
}

// Each camera and each client takes some twenty, and GLib aborts when there are none left.
void allow_many_open_files() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

// Each NVIDIA codec would try Wayland, X11 and EGL in turn for a display that it never uses.
void keep_codecs_off_displays() { g_setenv("GST_GL_WINDOW", "none", TRUE); }

void run(char** argv) {
  keep_codecs_off_displays();
  g_autoptr(GMainLoop) loop = g_main_loop_new(nullptr, FALSE);
  quit_on_signals(loop);
  allow_many_open_files();
  const CommandLine flags = parse_command_line(argv);
  const Config config =
      make_config(flags.key_file ? read_key_file(*flags.key_file) : Settings(), flags.settings);
  gst_init(nullptr, nullptr);
  std::ranges::for_each(config.cameras, check_filters);
  const auto gpus = assign_gpus(config.cameras);
  if (flags.only_check) return;

  std::list<Camera> cameras;
  Server server(config.server);
  for (size_t i = 0; i < config.cameras.size(); i++) {
    Camera& camera = cameras.emplace_back(config.cameras[i], gpus[i]);
    log(camera.name(), "serving " + server.serve(camera.name(), camera.broadcast()));
    camera.start();
    every(kSlateMilliseconds, [&camera] { camera.show_slate_if_away(); });
    if (config.server.status_seconds > 0)
      every(1000 * config.server.status_seconds, [&camera] { camera.print_status(); });
  }
  every(kSessionCheckMilliseconds, [&] { server.end_expired_sessions(); });
  g_main_loop_run(loop);
  for (Camera& camera : cameras) camera.ask_to_stop();
}

int exit_status_of_run(char** argv) try {
  run(argv);
  return 0;
} catch (const std::exception& error) {
  std::cerr << "cudafilters-restream: " << error.what() << '\n';
  return dynamic_cast<const ConfigError*>(&error) != nullptr ? kBadSettingsStatus : 1;
}

}  // namespace
}  // namespace cudafilters::restream

int main(int /*argc*/, char** argv) {
  // GStreamer's threads outlive their pipelines, and CUDA's exit handlers would run under them.
  std::quick_exit(cudafilters::restream::exit_status_of_run(argv));
}
