#include "tools/restream/reload/reloader.h"

#include <csignal>
#include <utility>

namespace cudafilters::restream::reload {
namespace {

constexpr timespec kTick{.tv_sec = 0, .tv_nsec = 100'000'000};
// An editor may take several steps to save a file, so a change must have stood for so many ticks.
constexpr int kTicksToSettle = 2;
// A script that appends to the file may not have come to a mask yet. Where that would do harm, the
// file must have stood this long.
constexpr int kTicksToBeSure = 20;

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
  bool is_due = false;
  bool has_reported_writer = false;
  while (!stop.stop_requested()) {
    const bool is_asked_for = await_hangup_for_a_tick();
    const Files::Stamps stamps = loader_.files().stamps_now();
    const bool has_writer = is_being_written();
    is_due = is_due || is_asked_for || stamps != loader_.files().stamps_as_read();
    const bool is_quiet = std::exchange(seen, stamps) == stamps;
    quiet_ticks = is_quiet && is_due ? quiet_ticks + 1 : 0;
    if (!is_asked_for && quiet_ticks < kTicksToSettle) continue;
    if (!has_writer) {
      has_reported_writer = false;
      is_due = !reload(is_asked_for || quiet_ticks >= kTicksToBeSure);
    } else if (!std::exchange(has_reported_writer, true) || is_asked_for) {
      callbacks_.on_error(loader_.key_file().value_or("") +
                          ": it is half written, and will be read when its writer closes it");
    }
  }
}

bool Reloader::reload(bool is_surely_whole) {
  const auto has_changed = [&] {
    return loader_.files().stamps_now() != loader_.files().stamps_as_read() || is_being_written();
  };
  try {
    Loader::Draft draft = loader_.read();
    if (has_changed() || (!is_surely_whole && loader_.is_harmful_if_partial(draft))) return false;
    callbacks_.on_plan(loader_.accept(std::move(draft)));
  } catch (const std::exception& error) {
    if (has_changed()) return false;
    callbacks_.on_error(error.what());
  }
  return true;
}

}  // namespace cudafilters::restream::reload
