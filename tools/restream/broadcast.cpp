#include "tools/restream/broadcast.h"

#include <gst/app/gstappsrc.h>

#include "tools/restream/codecs.h"
#include "tools/restream/pipeline.h"

namespace cudafilters::restream {
namespace {

// About a second of each. A client that is further behind misses some.
constexpr guint64 kMaxVideoBacklog = 30;
constexpr guint64 kMaxAudioBacklog = 60;
// After so many frames without audio, new clients get no track for it.
constexpr guint64 kMaxSilentFrames = 50;

Owned<GstElement> add_track(GstElement* bin, const char* payloader, Properties properties) {
  GstElement* source = add_element(bin, "appsrc", {{"is-live", "true"}, {"format", "time"}});
  link({source, add_element(bin, payloader, properties)});
  return Owned<GstElement>(GST_ELEMENT(gst_object_ref(source)));
}

// A payloader that failed in a client's pipeline would cost that client the video too.
void require_packets(GstSample* audio) {
  const Failure refusal("the audio's format cannot be served", Failure::Kind::kAudio);
  const char* payloader = audio_payloader(gst_sample_get_caps(audio));
  if (payloader == nullptr) throw Failure(refusal);
  const Pipeline pipeline;
  GstElement* source = pipeline.add("appsrc", {{"format", "time"}});
  link({source, pipeline.add(payloader), pipeline.add("fakesink", {{"async", "false"}})});
  gst_element_set_state(pipeline.get(), GST_STATE_PAUSED);
  gst_app_src_push_sample(GST_APP_SRC(source), audio);
  gst_app_src_end_of_stream(GST_APP_SRC(source));
  try {
    pipeline.play_through();
  } catch (const Failure&) {
    throw Failure(refusal);
  }
}

}  // namespace

guint64 Broadcast::Track::backlog() const {
  return gst_app_src_get_current_level_buffers(GST_APP_SRC(source.get()));
}

void Broadcast::Track::push(GstSample* sample, GstClockTimeDiff time) {
  GstBuffer* buffer = gst_buffer_copy(gst_sample_get_buffer(sample));
  // Time never goes back, though a camera's frames are older than the last "no signal".
  buffer->pts = buffer->dts = std::max(time, static_cast<GstClockTimeDiff>(earliest));
  earliest = buffer->pts + GST_MSECOND;
  gst_app_src_set_caps(GST_APP_SRC(source.get()), gst_sample_get_caps(sample));
  gst_app_src_push_buffer(GST_APP_SRC(source.get()), buffer);
}

GstElement* Broadcast::add_client() {
  Owned<GstElement> bin(gst_bin_new(nullptr));
  const std::lock_guard lock(lock_);
  Client client;
  client.video.source = add_track(bin.get(), "rtph264pay", {{"name", "pay0"}, {"pt", "96"}});
  if (audio_ && silent_frames_ <= kMaxSilentFrames) {
    client.audio_caps.reset(gst_caps_ref(gst_sample_get_caps(audio_.get())));
    // Counting samples, as payloaders would, ignores the time for which the camera was away.
    client.audio.source = add_track(bin.get(), audio_payloader(client.audio_caps.get()),
                                    {{"name", "pay1"}, {"perfect-rtptime", "false"}, {"pt", "97"}});
  }
  using Leave = std::function<void()>;
  auto* leave = new Leave(
      [self = shared_from_this(), place = clients_.insert(clients_.end(), std::move(client))] {
        const std::lock_guard lock(self->lock_);
        self->clients_.erase(place);
      });
  g_object_set_data_full(G_OBJECT(bin.get()), "leave", leave, [](gpointer data) {
    (*std::unique_ptr<Leave>(static_cast<Leave*>(data)))();
  });
  wants_key_frame_ = true;
  return bin.release();
}

int Broadcast::clients() const {
  const std::lock_guard lock(lock_);
  return static_cast<int>(clients_.size());
}

void Broadcast::send_video(GstSample* sample, GstClockTime time) {
  const std::lock_guard lock(lock_);
  for (Client& client : clients_) send_video(client, sample, time);
}

void Broadcast::interrupt_video(GstSample* sample, GstClockTime time) {
  const std::lock_guard lock(lock_);
  for (Client& client : clients_) {
    send_video(client, sample, time);
    client.needs_key_frame = true;
  }
  wants_key_frame_ = true;
}

void Broadcast::send_video(Client& client, GstSample* sample, GstClockTime time) {
  // One that fell behind waits until it has caught up, or its key frames would cost the others.
  if (client.video.backlog() > (client.needs_key_frame ? 0 : kMaxVideoBacklog)) {
    client.needs_key_frame = true;
    return;
  }
  if (client.needs_key_frame &&
      GST_BUFFER_FLAG_IS_SET(gst_sample_get_buffer(sample), GST_BUFFER_FLAG_DELTA_UNIT)) {
    wants_key_frame_ = true;
    return;
  }
  client.needs_key_frame = false;
  if (!GST_CLOCK_TIME_IS_VALID(client.start)) {
    client.start = time;
    // The server answers once each track has had a packet, and the camera may be away.
    send_latest_audio(client);
  }
  client.video.push(sample, GST_CLOCK_DIFF(client.start, time));
}

void Broadcast::send_audio(GstSample* sample, GstClockTime time) {
  const std::lock_guard lock(lock_);
  if (!audio_ ||
      gst_caps_is_equal(gst_sample_get_caps(audio_.get()), gst_sample_get_caps(sample)) == FALSE)
    require_packets(sample);
  audio_.reset(gst_sample_ref(sample));
  audio_time_ = time;
  silent_frames_ = 0;
  for (Client& client : clients_) send_latest_audio(client);
}

void Broadcast::send_latest_audio(Client& client) const {
  if (!client.audio.source || !GST_CLOCK_TIME_IS_VALID(client.start)) return;
  // RTSP has no way to tell a client of a new format.
  if (gst_caps_is_equal(client.audio_caps.get(), gst_sample_get_caps(audio_.get())) == FALSE)
    return;
  if (client.audio.backlog() < kMaxAudioBacklog)
    client.audio.push(audio_.get(), GST_CLOCK_DIFF(client.start, audio_time_));
}

}  // namespace cudafilters::restream
