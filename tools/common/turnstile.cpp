#include "tools/common/turnstile.h"

#include <utility>

namespace cudafilters::common {
namespace {

// Many cameras that start at once make a queue for less time than this.
constexpr GstClockTime kOverloadTime = 5 * GST_SECOND;

}  // namespace

Turnstile::Turn Turnstile::wait(GstClockTime now) {
  std::unique_lock lock(lock_);
  if (free_places_ > 0) {
    free_places_--;
    last_free_entry_ = now;
  } else {
    const std::future<void> call = waiting_.emplace_back().get_future();
    lock.unlock();
    call.wait();
  }
  return {this, [](Turnstile* self) { self->leave(); }};
}

// The place goes straight to the next in line, so that a newcomer cannot take it.
void Turnstile::leave() {
  const std::lock_guard lock(lock_);
  if (waiting_.empty()) {
    free_places_++;
  } else {
    waiting_.front().set_value();
    waiting_.pop_front();
  }
}

bool Turnstile::has_become_the_limit(GstClockTime now) {
  const std::lock_guard lock(lock_);
  return !waiting_.empty() && now > last_free_entry_ + kOverloadTime &&
         !std::exchange(was_the_limit_, true);
}

}  // namespace cudafilters::common
