#include "tools/restream/stop_signals.h"

#include <csignal>
#include <cstdlib>
#include <thread>

#include "tools/common/log.h"

namespace cudafilters::restream {
namespace {

// Docker kills a container ten seconds after it has asked it to stop.
constexpr timespec kStopTime{.tv_sec = 8, .tv_nsec = 0};

// It has a thread of its own, so that it works even if the main loop hangs.
void await_signals(sigset_t signals, GMainLoop* loop) {
  int number = 0;
  sigwait(&signals, &number);
  // The loop may not be running yet, and would then forget a direct call.
  g_idle_add_full(
      G_PRIORITY_HIGH,
      [](gpointer data) -> gboolean {
        g_main_loop_quit(static_cast<GMainLoop*>(data));
        return G_SOURCE_REMOVE;
      },
      loop, nullptr);
  const bool is_second_signal = sigtimedwait(&signals, nullptr, &kStopTime) > 0;
  common::log("cudafilters-restream", is_second_signal ? "ending at once, on a second signal"
                                                       : "ending at once, because the stop hangs");
  common::flush_log();
  std::_Exit(1);
}

}  // namespace

void quit_on_signals(GMainLoop* loop) {
  std::signal(SIGPIPE, SIG_IGN);
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : {SIGINT, SIGTERM}) sigaddset(&signals, number);
  sigset_t blocked = signals;
  sigaddset(&blocked, SIGHUP);
  pthread_sigmask(SIG_BLOCK, &blocked, nullptr);
  std::thread(await_signals, signals, g_main_loop_ref(loop)).detach();
}

}  // namespace cudafilters::restream
