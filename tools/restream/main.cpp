// cudafilters-restream: serves cameras and files over RTSP, denoised. See docs/restreaming.md.
#include <sys/resource.h>

#include <cstdlib>
#include <iostream>
#include <utility>

#include "tools/common/filter_checks.h"
#include "tools/common/log.h"
#include "tools/restream/config/command_line.h"
#include "tools/restream/config/key_file.h"
#include "tools/restream/service.h"
#include "tools/restream/stop_signals.h"

namespace cudafilters::restream {
namespace {

constexpr int kBadSettingsStatus = 2;

// The default of max-clients follows this limit, because GLib aborts when descriptors run out.
void allow_many_open_files() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

// Each NVIDIA codec would try Wayland, X11 and EGL in turn for a display that it never uses.
void keep_codecs_off_displays() { g_setenv("GST_GL_WINDOW", "none", TRUE); }

// CUDA would number the GPUs by their speed.
void number_gpus_as_nvidia_smi_does() { g_setenv("CUDA_DEVICE_ORDER", "PCI_BUS_ID", FALSE); }

void check_scheme(const config::CameraSettings& camera) {
  if (camera.source.kind != config::SourceKind::kUri) return;
  const char* scheme = g_uri_peek_scheme(camera.source.location.c_str());
  if (gst_uri_protocol_is_supported(GST_URI_SRC, scheme) != FALSE) return;
  throw common::ConfigError(
      camera.source.origin.text,
      "GStreamer cannot open " + common::quoted(scheme) +
          " URLs. Use rtsp, rtsps, rtmp, srt, http or v4l2, or install the plugin for it.");
}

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

int default_max_clients(size_t cameras) {
  const int clients = outputs::clients_that_fit(cameras);
  if (std::cmp_less(clients, cameras)) {
    common::log("server", "the limit on open files leaves room for only " +
                              std::to_string(clients) +
                              " clients. Raise it with ulimit -n, or LimitNOFILE in systemd.");
  }
  return clients;
}

void run(char** argv) {
  keep_codecs_off_displays();
  number_gpus_as_nvidia_smi_does();
  g_autoptr(GMainLoop) loop = g_main_loop_new(nullptr, FALSE);
  quit_on_signals(loop);
  allow_many_open_files();
  const config::CommandLine flags = config::parse_command_line(argv);
  const config::Config settings = config::make_config(
      flags.key_file ? config::read_key_file(*flags.key_file) : config::Entries(), flags.entries);
  gst_init(nullptr, nullptr);
  for (const auto& camera : settings.cameras) check_scheme(camera);
  check_filters(settings);
  for (const auto& [camera, text] : settings.notices) common::log(camera, text);
  common::GpuPool gpus;
  std::vector<common::GpuLease> leases = gpus.assign(gpu_choices(settings));
  if (flags.only_check) return;

  config::ServerSettings server = settings.server;
  if (server.max_clients == 0) server.max_clients = default_max_clients(leases.size());
  Service service(server);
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
  const int status = cudafilters::restream::exit_status_of_run(argv);
  cudafilters::common::flush_log();
  // Exit handlers are skipped: CUDA's would free what GStreamer's remaining threads still use.
  std::quick_exit(status);
}
