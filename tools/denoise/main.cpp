// cudafilters-denoise: denoises a video, a photograph or a folder. See docs/files.md.
#include <csignal>
#include <cstdlib>
#include <iostream>
#include <thread>

#include "tools/common/filter_checks.h"
#include "tools/common/version.h"
#include "tools/denoise/run.h"

namespace cudafilters::denoise {
namespace {

constexpr int kBadSettingsStatus = 2;
// A shell reports a program that a signal has ended as this plus the signal's number.
constexpr int kSignalStatus = 128;

std::atomic<int> stop_signal = 0;

// The first signal asks for a stop, and a second ends the program at once. Call this before any
// other thread starts.
std::stop_token stop_on_signals() {
  // A closed pipe and a limit on a file's size are then errors of the write, which can be
  // explained.
  for (const int number : {SIGPIPE, SIGXFSZ}) std::signal(number, SIG_IGN);
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : {SIGINT, SIGTERM}) sigaddset(&signals, number);
  // Under nohup, SIGHUP must stay ignored.
  if (std::signal(SIGHUP, SIG_IGN) != SIG_IGN) sigaddset(&signals, SIGHUP);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  const std::stop_source stop;
  std::thread([signals, stop] {
    int number = 0;
    sigwait(&signals, &number);
    stop_signal = number;
    stop.request_stop();
    sigwait(&signals, &number);
    std::_Exit(kSignalStatus + number);
  }).detach();
  return stop.get_token();
}

int exit_status(char** argv) try {
  common::prepare_environment_for_gpus();
  // The AV1 encoder prints its settings unless this says otherwise.
  g_setenv("SVT_LOG", "0", FALSE);
  const std::stop_token stop = stop_on_signals();
  const Options options = parse_options(argv);
  if (options.only_version) {
    std::cout << "cudafilters-denoise " PROJECT_VERSION "\n" << std::flush;
    return 0;
  }
  gst_init(nullptr, nullptr);
  common::check_filters(options.filters, "--set");
  const common::GpuLease gpu = common::GpuPool().assign({options.filters.gpu}).front();
  if (run(options, gpu.get(), stop)) return 0;
  return stop.stop_requested() ? kSignalStatus + stop_signal : 1;
} catch (const std::exception& error) {
  std::cerr << "cudafilters-denoise: " << error.what() << '\n';
  return dynamic_cast<const common::ConfigError*>(&error) != nullptr ? kBadSettingsStatus : 1;
}

}  // namespace
}  // namespace cudafilters::denoise

int main(int /*argc*/, char** argv) {
  // Exit handlers are skipped: CUDA's would free what GStreamer's remaining threads still use.
  std::quick_exit(cudafilters::denoise::exit_status(argv));
}
