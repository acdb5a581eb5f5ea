#include "tools/restream/stream/stream.h"

#include <algorithm>

namespace cudafilters::restream::stream {
namespace {

// Each is about a second. A reader that is further behind misses samples.
constexpr guint64 kMaxVideoBacklog = 30;
constexpr guint64 kMaxAudioBacklog = 60;
// After this many video frames with no audio between them, the stream counts as having none.
constexpr guint64 kMaxFramesWithoutAudio = 50;
constexpr guint64 kFramesBeforeFirstAudio = 10;

}  // namespace

void Stream::Subscriber::write(Track track, GstSample* sample, GstClockTime time) {
  // A camera's first frames were taken before the last "no signal" frame, but pts must not go back.
  const GstClockTimeDiff pts = std::max(GST_CLOCK_DIFF(start, time), min_pts[track]);
  min_pts[track] = pts + GST_MSECOND;
  reader->write(track, sample, pts);
}

Stream::Subscription Stream::subscribe(std::unique_ptr<Reader> reader,
                                       Owned<GstCaps> audio_format) {
  std::unique_lock lock(lock_);
  const auto position =
      subscribers_.insert(subscribers_.end(), {std::move(reader), std::move(audio_format)});
  lock.unlock();
  wants_key_frame_ = true;
  return {&*position, [self = shared_from_this(), position](void*) {
            std::list<Subscriber> removed;  // so that the reader is destroyed outside the lock
            const std::lock_guard lock(self->lock_);
            removed.splice(removed.end(), self->subscribers_, position);
          }};
}

int Stream::reader_count() const {
  const std::lock_guard lock(lock_);
  return static_cast<int>(subscribers_.size());
}

Owned<GstCaps> Stream::audio_format() const {
  const std::lock_guard lock(lock_);
  if (!latest_audio_ || frames_since_audio_ > kMaxFramesWithoutAudio) return nullptr;
  return Owned<GstCaps>(gst_caps_ref(gst_sample_get_caps(latest_audio_.get())));
}

bool Stream::knows_its_tracks() const {
  const std::lock_guard lock(lock_);
  return latest_audio_ || frames_since_audio_ > kFramesBeforeFirstAudio;
}

void Stream::write_video(GstSample* sample, GstClockTime time) {
  const std::lock_guard lock(lock_);
  for (Subscriber& subscriber : subscribers_) send_video(subscriber, sample, time);
}

void Stream::insert_video(GstSample* sample, GstClockTime time) {
  const std::lock_guard lock(lock_);
  for (Subscriber& subscriber : subscribers_) {
    send_video(subscriber, sample, time);
    subscriber.gate.close();
  }
  wants_key_frame_ = true;
}

void Stream::write_audio(GstSample* sample, GstClockTime time) {
  const std::lock_guard lock(lock_);
  latest_audio_.reset(gst_sample_ref(sample));
  latest_audio_time_ = time;
  frames_since_audio_ = 0;
  for (Subscriber& subscriber : subscribers_) send_latest_audio(subscriber);
}

void Stream::send_video(Subscriber& subscriber, GstSample* sample, GstClockTime time) {
  // A reader that has fallen behind asks for a key frame only once its queue is empty. Otherwise it
  // would keep asking, and all readers would get a stream of key frames.
  if (subscriber.reader->backlog(kVideo) > (subscriber.gate.is_open() ? kMaxVideoBacklog : 0))
    return subscriber.gate.close();
  GstBuffer* buffer = gst_sample_get_buffer(sample);
  if (!subscriber.gate.admit(!GST_BUFFER_FLAG_IS_SET(buffer, GST_BUFFER_FLAG_DELTA_UNIT))) {
    wants_key_frame_ = true;
    return;
  }
  if (!GST_CLOCK_TIME_IS_VALID(subscriber.start)) {
    subscriber.start = time;
    // The RTSP server answers a client only after a packet on each track. The camera may be down,
    // so the audio track starts with the last sample that it sent.
    send_latest_audio(subscriber);
  }
  subscriber.write(kVideo, sample, time);
}

void Stream::send_latest_audio(Subscriber& subscriber) const {
  if (!latest_audio_ || !subscriber.audio_format || !GST_CLOCK_TIME_IS_VALID(subscriber.start))
    return;
  const GstCaps* format = gst_sample_get_caps(latest_audio_.get());
  if (gst_caps_is_equal(subscriber.audio_format.get(), format) != FALSE &&
      subscriber.reader->backlog(kAudio) < kMaxAudioBacklog)
    subscriber.write(kAudio, latest_audio_.get(), latest_audio_time_);
}

}  // namespace cudafilters::restream::stream
