#include "tools/restream/ingest/camera.h"

#include "tools/common/log.h"
#include "tools/common/sleep.h"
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

// Whether a connection that was made with the first settings can go on with the second.
bool can_go_on(config::CameraSettings made_with, const config::CameraSettings& wanted) {
  if (!made_with.filters.can_change_live_to(wanted.filters)) return false;
  made_with.filters = wanted.filters;
  made_with.publish = wanted.publish;
  return made_with == wanted;
}

std::string to_text(const std::optional<config::Substream>& substream) {
  if (!substream) return {};
  return std::to_string(substream->width) + "x" + std::to_string(substream->height) + "@" +
         std::to_string(substream->frame_rate);
}

common::Failure as_failure(const std::exception& error) {
  const auto* known = dynamic_cast<const common::Failure*>(&error);
  return known != nullptr ? *known : common::Failure(error.what());
}

}  // namespace

Camera::Camera(config::CameraSettings settings, common::GpuLease gpu)
    : name_(settings.name),
      settings_(std::move(settings)),
      feed_(settings_),
      slate_(settings_.codec),
      substream_slate_(settings_.codec),
      session_(std::make_shared<Session>(Session{settings_, std::move(gpu), {}})) {
  rtsp::register_extension();
}

void Camera::start() {
  thread_ = std::jthread([this](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      std::unique_lock lock(lock_);
      const std::shared_ptr<const Session> session = session_;
      lock.unlock();
      reconnect_until_stopped(*session);
      feed_.preview->withdraw();
    }
    feed_.counters.last_frame = 0;
    has_stopped_ = true;
  });
}

void Camera::change(config::CameraSettings settings, common::GpuLease gpu) {
  // The camera's thread must not start the new session before the filters are those that go with
  // it.
  const std::lock_guard lock(lock_);
  if (gpu != session_->gpu || !can_go_on(settings_, settings)) {
    session_->stop.request_stop();
    session_ = std::make_shared<Session>(Session{settings, std::move(gpu), {}});
  }
  if (settings.source.location != settings_.source.location) feed_.filters.note_new_source();
  feed_.filters.set(settings.filters);
  if (settings.filters != settings_.filters) feed_.preview->withdraw();
  settings_ = std::move(settings);
}

void Camera::request_stop() {
  thread_.request_stop();
  session_->stop.request_stop();
}

void Camera::reconnect_until_stopped(const Session& session) {
  const std::stop_token stop = session.stop.get_token();
  RetryPolicy retry(session.settings.source.transport == config::Transport::kAuto,
                    session.gpu != nullptr);
  std::string description;  // as last logged; empty until a connection plays
  const auto on_playing = [&](const std::string& text) {
    if (std::exchange(description, text) == text) return;
    common::log(name_, text);
    const std::lock_guard lock(lock_);
    description_ = text;
  };
  const Connection::Callbacks callbacks{on_playing, std::bind_front(&Camera::log_once, this)};
  while (!stop.stop_requested()) {
    const Clock::time_point started = Clock::now();
    try {
      Connection(session.settings, session.gpu.get(), retry.fallbacks(), feed_, stop)
          .run(callbacks);
      retry.reset_backoff();
      common::sleep_for(started + kMinFilePass - Clock::now(), stop);
    } catch (const std::exception& error) {
      if (stop.stop_requested()) return;
      const common::Failure failure = as_failure(error);
      feed_.counters.last_frame = 0;
      feed_.preview->withdraw();
      const bool has_played = !std::exchange(description, "").empty();
      if (has_played) retry.note_that_it_played();
      if (has_played && Clock::now() - started > kHealthyTime) retry.reset_backoff();
      const auto [delay, message] = retry.after(failure, common::now());
      if (!message.empty()) common::log(name_, message);
      if (retry.fallbacks().no_nvenc) log_once(common::known_nvenc_limits());
      {
        const std::lock_guard lock(lock_);
        cause_ = failure.what();
      }
      common::sleep_for(delay, stop);
      feed_.counters.reconnections++;
    }
  }
}

void Camera::log_once(const std::string& text) {
  std::unique_lock lock(lock_);
  const bool is_new = logged_.insert(text).second;
  lock.unlock();
  if (is_new) common::log(name_, text);
}

bool Camera::has_signal() const {
  const GstClockTime last_frame = feed_.counters.last_frame;
  return last_frame != 0 &&
         common::now() < last_frame + settings_.source.timeout_seconds * GST_SECOND;
}

int Camera::reader_count() const {
  return feed_.stream->reader_count() + feed_.substream->reader_count();
}

void Camera::write_slates() {
  if (!has_signal())
    write_slate(slate_, *feed_.stream, feed_.counters.width, feed_.counters.height);
  // A substream that has been removed may have a client that is still waiting for its first frame.
  if (has_signal() && settings_.substream) return;
  const config::Substream size = settings_.substream.value_or(config::Substream{640, 360, 1});
  write_slate(substream_slate_, *feed_.substream, size.width, size.height);
}

void Camera::write_slate(stream::Slate& slate, stream::Stream& stream, int width, int height) {
  if (stream.reader_count() == 0) return;
  try {
    if (GstSample* frame = slate.next_frame(width, height))
      stream.insert_video(frame, common::now());
  } catch (const std::exception& failure) {
    log_once(std::string("cannot show \"no signal\": ") + failure.what());
  }
}

CameraStats Camera::stats() const {
  const int readers = reader_count();
  const Counters& counters = feed_.counters;
  const std::lock_guard lock(lock_);
  return {.name = name_,
          .time = common::now(),
          .has_signal = has_signal(),
          .cause = cause_,
          .frames = counters.frames,
          .drops = counters.drops,
          .noise = counters.noise,
          .readers = readers,
          .reconnections = counters.reconnections,
          .filter_time = counters.filter_time,
          .width = counters.width,
          .height = counters.height,
          .description = description_,
          .codec = common::name_of(settings_.codec),
          .substream = to_text(settings_.substream),
          .regions = settings_.filters.text_of(common::kRegions),
          .regions_size = settings_.filters.text_of(common::kRegionsSize),
          .hides_people = settings_.filters.hide_people,
          .publishing = {}};
}

}  // namespace cudafilters::restream::ingest
