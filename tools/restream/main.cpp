// cudafilters-restream: serves cameras and files over RTSP, denoised. See docs/restreaming.md.
#include <sys/resource.h>

#include <cstdlib>
#include <iostream>
#include <utility>

#include "tools/common/log.h"
#include "tools/common/version.h"
#include "tools/restream/gpu_watch.h"
#include "tools/restream/ingest/rtsp/rtsp_source.h"
#include "tools/restream/reload/reloader.h"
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

// The work is dropped if the service has gone by then.
void on_main_thread(std::weak_ptr<Service> service, std::function<void(Service&)> work) {
  using Call = std::pair<decltype(service), decltype(work)>;
  g_idle_add_full(
      G_PRIORITY_DEFAULT,
      [](gpointer data) -> gboolean {
        const auto& [service, work] = *static_cast<Call*>(data);
        if (const std::shared_ptr<Service> alive = service.lock()) work(*alive);
        return G_SOURCE_REMOVE;
      },
      new Call(std::move(service), std::move(work)),
      [](gpointer data) { delete static_cast<Call*>(data); });
}

void run(char** argv) {
  common::prepare_environment_for_gpus();
  g_autoptr(GMainLoop) loop = g_main_loop_new(nullptr, FALSE);
  quit_on_signals(loop);
  allow_many_open_files();
  ingest::rtsp::hide_harmless_complaint();
  const config::CommandLine flags = config::parse_command_line(argv);
  if (flags.only_version) {
    std::cout << "cudafilters-restream " PROJECT_VERSION "\n" << std::flush;
    return;
  }
  common::GpuPool gpus(open_watched_gpu);
  reload::Loader loader(flags, gpus);
  Plan first_plan = loader.accept(loader.read());
  if (flags.only_check) return;

  const auto service = std::make_shared<Service>(std::move(first_plan));
  const auto on_plan = [&](Plan plan) {
    on_main_thread(service, [plan = std::move(plan)](Service& running) mutable {
      running.reload(std::move(plan));
    });
  };
  const auto on_error = [&](const std::string& error) {
    on_main_thread(service, [error](Service& running) { running.report_failed_reload(error); });
  };
  const reload::Reloader reloader(loader, {on_plan, on_error});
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
