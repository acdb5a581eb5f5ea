#include "tools/restream/outputs/publisher.h"

#include "tools/common/log.h"
#include "tools/common/sleep.h"
#include "tools/restream/outputs/gapless_audio.h"
#include "tools/restream/outputs/publish_sink.h"

namespace cudafilters::restream::outputs {
namespace {

using namespace std::chrono_literals;
using common::Failure;
using common::now;

constexpr auto kPollTime = 100ms;
constexpr auto kRetryDelay = 1s;
// Servers may lock a host out after some wrong logins.
constexpr auto kLoginDelay = 30s;
// A camera that is down at the start gets "no signal" published after this long.
constexpr GstClockTime kTimeToFindTracks = 5 * GST_SECOND;
// No sink says when its server has accepted it. Each holds fewer frames than this until then.
constexpr int kFramesHeld = 5;
constexpr GstClockTime kStallTime = 10 * GST_SECOND;

bool is_same_format(const Owned<GstCaps>& a, const Owned<GstCaps>& b) {
  return a && b ? gst_caps_is_equal(a.get(), b.get()) != FALSE : !a && !b;
}

}  // namespace

Publisher::Publisher(std::string name, config::PublishTarget target,
                     std::shared_ptr<stream::Stream> stream)
    : name_(std::move(name)),
      target_(std::move(target)),
      stream_(std::move(stream)),
      thread_([this](const std::stop_token& stop) {
        reconnect_until(stop);
        has_stopped_ = true;
      }) {}

std::string Publisher::cause() const {
  const std::lock_guard lock(lock_);
  return cause_;
}

void Publisher::reconnect_until(const std::stop_token& stop) {
  const GstClockTime deadline = now() + kTimeToFindTracks;
  while (!stream_->knows_its_tracks() && now() < deadline && !stop.stop_requested())
    common::sleep_for(kPollTime, stop);

  while (!stop.stop_requested()) {
    try {
      publish(stop);
      is_up_ = false;
    } catch (const std::exception& error) {
      const bool was_up = is_up_.exchange(false);
      if (was_up || cause() != error.what())
        common::log(name_, std::string("not publishing: ") + error.what() + "; trying again");
      {
        const std::lock_guard lock(lock_);
        cause_ = error.what();
      }
      const auto* failure = dynamic_cast<const Failure*>(&error);
      const bool is_login = failure != nullptr && failure->kind == Failure::Kind::kLogin;
      common::sleep_for(is_login ? kLoginDelay : kRetryDelay, stop);
    }
  }
}

void Publisher::publish(const std::stop_token& stop) {
  std::atomic<int> frames = 0;
  std::atomic<GstClockTime> last_progress = now();
  const common::Pipeline pipeline;
  auto reader = std::make_unique<GapMarkingReader>();
  const AppSrcReader& queues = *reader;
  const Owned<GstCaps> audio_format = stream_->audio_format();
  // Video waits here for its audio. In the reader's own queue, the stream would take it for a
  // backlog.
  GstElement* video = pipeline.add("queue", {{"max-size-time", std::to_string(2 * GST_SECOND)}});
  common::link({reader->add_track(pipeline.get(), stream::kVideo), video});
  GstElement* audio = nullptr;
  if (audio_format) {
    audio = reader->add_track(pipeline.get(), stream::kAudio);
    gst_app_src_set_caps(GST_APP_SRC(audio), audio_format.get());
  }
  add_publish_sink(pipeline, target_, stream_->codec(), video, audio, audio_format.get());
  common::add_probe(video, "src", GST_PAD_PROBE_TYPE_BUFFER, [&](auto*, auto*) {
    if (frames <= kFramesHeld) frames++;
    last_progress = now();
    return GST_PAD_PROBE_OK;
  });
  gst_element_set_state(pipeline.get(), GST_STATE_PLAYING);
  const stream::Stream::Subscription subscription = stream_->subscribe(
      std::move(reader), Owned<GstCaps>(audio_format ? gst_caps_ref(audio_format.get()) : nullptr));

  while (!stop.stop_requested() && is_same_format(audio_format, stream_->audio_format())) {
    if (const Owned<GstMessage> message = pipeline.pop(GST_MESSAGE_ERROR | GST_MESSAGE_WARNING,
                                                       std::chrono::nanoseconds(kPollTime).count()))
      check_publish_message(message.get());
    if (queues.backlog(stream::kVideo) == 0) last_progress = now();
    if (last_progress + kStallTime < now()) throw Failure("the server takes no video");
    if (frames > kFramesHeld && !is_up_.exchange(true)) common::log(name_, "publishing");
  }
}

}  // namespace cudafilters::restream::outputs
