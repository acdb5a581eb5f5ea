#include "tools/restream/reload/reloader.h"

#include <csignal>

#include "tools/common/sleep.h"

namespace cudafilters::restream::reload {
namespace {

using namespace std::chrono_literals;

constexpr timespec kTick{.tv_sec = 0, .tv_nsec = 100'000'000};
// An editor may take several steps to save a file, so a change must have stood for so many ticks.
constexpr int kTicksToSettle = 2;
// A script that appends to the file may not have come to a mask yet. It gets this much longer.
constexpr auto kTimeToSettleIfExposing = 2s;

bool await_hangup_for_a_tick() {
  sigset_t hangup;
  sigemptyset(&hangup);
  sigaddset(&hangup, SIGHUP);
  return sigtimedwait(&hangup, nullptr, &kTick) == SIGHUP;
}

}  // namespace

Reloader::Reloader(Loader& loader, Callbacks callbacks)
    : loader_(loader), callbacks_(std::move(callbacks)) {
  if (const auto& path = loader.key_file()) write_watch_.emplace(*path);
  thread_ = std::jthread(std::bind_front(&Reloader::run, this));
}

bool Reloader::is_being_written() { return write_watch_ && write_watch_->is_being_written(); }

void Reloader::run(const std::stop_token& stop) {
  Files::Stamps seen = loader_.files().stamps_as_read();
  int quiet_ticks = 0;
  bool has_reported_writer = false;
  bool is_due = false;
  while (!stop.stop_requested()) {
    const bool is_asked_for = await_hangup_for_a_tick();
    const Files::Stamps stamps = loader_.files().stamps_now();
    quiet_ticks =
        std::exchange(seen, stamps) == stamps ? std::min(quiet_ticks + 1, kTicksToSettle) : 0;
    is_due = is_due || is_asked_for || stamps != loader_.files().stamps_as_read();
    const bool has_writer = is_being_written();
    if (!is_due || (!is_asked_for && quiet_ticks < kTicksToSettle)) continue;
    if (!has_writer) {
      has_reported_writer = false;
      is_due = !reload(is_asked_for, stop);
    } else if (!std::exchange(has_reported_writer, true) || is_asked_for) {
      callbacks_.on_error(loader_.key_file().value_or("") +
                          ": it is half written, and will be read when its writer closes it");
    }
  }
}

bool Reloader::reload(bool is_asked_for, const std::stop_token& stop) {
  const auto has_changed = [&] {
    return loader_.files().stamps_now() != loader_.files().stamps_as_read() || is_being_written();
  };
  try {
    Loader::Draft draft = loader_.read();
    if (!is_asked_for && loader_.would_expose_more(draft))
      common::sleep_for(kTimeToSettleIfExposing, stop);
    if (has_changed() || stop.stop_requested()) return false;
    callbacks_.on_plan(loader_.accept(std::move(draft)));
  } catch (const std::exception& error) {
    if (has_changed()) return false;
    callbacks_.on_error(error.what());
  }
  return true;
}

}  // namespace cudafilters::restream::reload
