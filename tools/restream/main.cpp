// cudafilters-restream: serves cameras and files over RTSP, denoised. See docs/restreaming.md.
#include <glib-unix.h>
#include <sys/resource.h>

#include <csignal>
#include <cstdlib>
#include <iostream>

#include "tools/common/filter_checks.h"
#include "tools/common/log.h"
#include "tools/restream/config/command_line.h"
#include "tools/restream/config/key_file.h"
#include "tools/restream/service.h"

namespace cudafilters::restream {
namespace {

constexpr int kBadSettingsStatus = 2;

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

// Each camera and each client takes about 20 file descriptors, and GLib aborts when they run out.
void allow_many_open_files() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

// Each NVIDIA codec would try Wayland, X11 and EGL in turn for a display that it never uses.
void keep_codecs_off_displays() { g_setenv("GST_GL_WINDOW", "none", TRUE); }

void check_filters(const config::Config& settings) {
  for (const auto& [key, setting] : settings.skipped_defaults) common::check_property(setting);
  for (const auto& camera : settings.cameras) common::check_filters(camera.filters, camera.name);
}

std::vector<common::GpuChoice> gpu_choices(const config::Config& settings) {
  std::vector<common::GpuChoice> choices;
  choices.reserve(settings.cameras.size());
  for (const auto& camera : settings.cameras) choices.push_back(camera.filters.gpu);
  return choices;
}

void run(char** argv) {
  keep_codecs_off_displays();
  g_autoptr(GMainLoop) loop = g_main_loop_new(nullptr, FALSE);
  quit_on_signals(loop);
  allow_many_open_files();
  const config::CommandLine flags = config::parse_command_line(argv);
  const config::Config settings = config::make_config(
      flags.key_file ? config::read_key_file(*flags.key_file) : config::Entries(), flags.entries);
  gst_init(nullptr, nullptr);
  check_filters(settings);
  for (const auto& [camera, text] : settings.notices) common::log(camera, text);
  common::GpuPool gpus;
  std::vector<common::GpuLease> leases = gpus.assign(gpu_choices(settings));
  if (flags.only_check) return;

  Service service(settings.server);
  for (size_t i = 0; i < leases.size(); i++)
    service.add_camera(settings.cameras[i], std::move(leases[i]));
  g_main_loop_run(loop);
}

int exit_status_of_run(char** argv) try {
  run(argv);
  return 0;
} catch (const std::exception& error) {
  std::cerr << "cudafilters-restream: " << error.what() << '\n';
  return dynamic_cast<const common::ConfigError*>(&error) != nullptr ? kBadSettingsStatus : 1;
}

}  // namespace
}  // namespace cudafilters::restream

int main(int /*argc*/, char** argv) {
  // Exit handlers are skipped: CUDA's would free what GStreamer's remaining threads still use.
  std::quick_exit(cudafilters::restream::exit_status_of_run(argv));
}
