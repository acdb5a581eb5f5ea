#include "tools/restream/ingest/camera.h"

#include <condition_variable>

#include "tools/common/log.h"
#include "tools/restream/ingest/connection.h"
#include "tools/restream/ingest/rtsp/dialogue.h"

namespace cudafilters::restream::ingest {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// A connection that played and lasted this long resets the back-off.
constexpr auto kHealthyTime = 10s;
// Without a shortest pass, a file of one frame would be reopened in a busy loop.
constexpr auto kMinFilePass = 200ms;

void sleep_until(Clock::time_point time, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_until(lock, stop, time, [] { return false; });
}

common::Failure as_failure(const std::exception& error) {
  const auto* known = dynamic_cast<const common::Failure*>(&error);
  return known != nullptr ? *known : common::Failure(error.what());
}

}  // namespace

Camera::Camera(config::CameraSettings settings, common::GpuLease gpu)
    : settings_(std::move(settings)), gpu_(std::move(gpu)) {
  rtsp::register_extension();
}

void Camera::start() {
  thread_ = std::jthread([this](const std::stop_token& stop) {
    reconnect_until(stop);
    counters_.last_frame = 0;
    has_stopped_ = true;
  });
}

void Camera::reconnect_until(const std::stop_token& stop) {
  RetryPolicy retry(settings_.source.transport == config::Transport::kAuto, gpu_ != nullptr);
  std::string description;  // as last logged; empty until a connection plays
  const Connection::Callbacks callbacks{.on_playing =
                                            [&](const std::string& text) {
                                              if (std::exchange(description, text) != text)
                                                common::log(settings_.name, text);
                                            },
                                        .on_warning = std::bind_front(&Camera::log_once, this)};
  config::CameraSettings settings = settings_;
  while (!stop.stop_requested()) {
    const Clock::time_point started = Clock::now();
    if (counters_.frames > 0)
      settings.filters.keep_shape_of_fractions(counters_.width, counters_.height);
    try {
      Connection(settings, gpu_.get(), retry.fallbacks(), *stream_, counters_).run(stop, callbacks);
      retry.reset_backoff();
      sleep_until(started + kMinFilePass, stop);
    } catch (const std::exception& error) {
      if (stop.stop_requested()) return;
      const common::Failure failure = as_failure(error);
      counters_.last_frame = 0;
      const bool has_played = !std::exchange(description, "").empty();
      if (has_played) retry.note_that_it_played();
      if (has_played && Clock::now() - started > kHealthyTime) retry.reset_backoff();
      const auto [delay, message] = retry.after(failure, common::now());
      if (!message.empty()) common::log(settings_.name, message);
      if (retry.fallbacks().no_nvenc) log_once(common::known_nvenc_limits());
      {
        const std::lock_guard lock(lock_);
        cause_ = failure.what();
      }
      sleep_until(Clock::now() + delay, stop);
    }
  }
}

void Camera::log_once(const std::string& text) {
  std::unique_lock lock(lock_);
  const bool is_new = logged_.insert(text).second;
  lock.unlock();
  if (is_new) common::log(settings_.name, text);
}

bool Camera::has_signal() const {
  const GstClockTime last_frame = counters_.last_frame;
  return last_frame != 0 &&
         common::now() < last_frame + settings_.source.timeout_seconds * GST_SECOND;
}

void Camera::write_slate_if_down() {
  if (has_signal() || stream_->reader_count() == 0) return;
  try {
    if (GstSample* frame = slate_.next_frame(counters_.width, counters_.height))
      stream_->insert_video(frame, common::now());
  } catch (const std::exception& failure) {
    log_once(std::string("cannot show \"no signal\": ") + failure.what());
  }
}

CameraStats Camera::stats() const {
  const int readers = stream_->reader_count();
  const std::lock_guard lock(lock_);
  return {.name = settings_.name,
          .time = common::now(),
          .has_signal = has_signal(),
          .cause = cause_,
          .frames = counters_.frames,
          .drops = counters_.drops,
          .noise = counters_.noise,
          .readers = readers};
}

}  // namespace cudafilters::restream::ingest
