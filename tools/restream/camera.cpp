#include "tools/restream/camera.h"

#include <condition_variable>

#include "tools/restream/log.h"
#include "tools/restream/retry.h"

namespace cudafilters::restream {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr auto kHealthyTime = 10s;
// A file of one frame must not be reopened without pause.
constexpr auto kShortestLoop = 200ms;

void sleep_until(Clock::time_point time, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_until(lock, stop, time, [] { return false; });
}

}  // namespace

Camera::Camera(CameraConfig config, std::shared_ptr<const Gpu> gpu)
    : config_(std::move(config)), gpu_(std::move(gpu)) {}

void Camera::start() {
  thread_ = std::jthread([this](const std::stop_token& stop) { keep_playing(stop); });
}

void Camera::keep_playing(const std::stop_token& stop) {
  Retry retry(config_, gpu_.get());
  std::string playing;
  const Connection::Reports reports{[&](const std::string& text) {
                                      if (std::exchange(playing, text) != text) log(name(), text);
                                    },
                                    std::bind_front(&Camera::log_once, this)};
  while (!stop.stop_requested()) {
    const Clock::time_point started = Clock::now();
    try {
      Connection(config_, gpu_.get(), retry.fallbacks(), *broadcast_, vitals_).run(stop, reports);
      retry.forgive();
      sleep_until(started + kShortestLoop, stop);
    } catch (const Failure& failure) {
      if (stop.stop_requested()) return;
      vitals_.last_frame = 0;
      const bool has_played = !std::exchange(playing, "").empty();
      if (has_played && Clock::now() - started > kHealthyTime) retry.forgive();
      const Retry::Plan plan = retry.after(failure);
      if (!plan.report.empty()) log(name(), plan.report);
      {
        const std::lock_guard lock(lock_);
        cause_ = failure.what();
      }
      sleep_until(Clock::now() + plan.delay, stop);
    }
  }
}

void Camera::log_once(const std::string& text) {
  const std::lock_guard lock(lock_);
  if (logged_.insert(text).second) log(name(), text);
}

bool Camera::has_signal() const {
  const GstClockTime last_frame = vitals_.last_frame;
  return last_frame != 0 && now() < last_frame + config_.timeout_seconds * GST_SECOND;
}

void Camera::show_slate_if_away() {
  if (has_signal() || broadcast_->clients() == 0) return;
  try {
    GstSample* frame = slate_.next_frame(vitals_.width, vitals_.height);
    broadcast_->interrupt_video(frame, now());
  } catch (const Failure& failure) {
    log_once(std::string("cannot show \"no signal\": ") + failure.what());
  }
}

void Camera::print_status() {
  const guint64 frames = vitals_.frames;
  const GstClockTime time = now();
  const double rate = static_cast<double>(frames - std::exchange(frames_at_status_, frames)) *
                      GST_SECOND / static_cast<double>(time - std::exchange(status_time_, time));
  g_autofree char* status =
      g_strdup_printf("%.1f fps, %" G_GUINT64_FORMAT " dropped, noise %.1f, %d clients", rate,
                      vitals_.drops.load(), vitals_.noise.load(), broadcast_->clients());
  const std::lock_guard lock(lock_);
  log(name(), status + (has_signal() ? "" : ", no signal: " + cause_));
}

}  // namespace cudafilters::restream
