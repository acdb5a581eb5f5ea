#pragma once

#include <array>
#include <atomic>
#include <list>
#include <memory>
#include <mutex>

#include "gst/owned.h"
#include "tools/common/video_codec.h"
#include "tools/restream/stream/key_frame_gate.h"

namespace cudafilters::restream::stream {

enum Track { kVideo, kAudio, kTrackCount };

// Takes a stream's samples into a queue of its own. The stream is locked during both calls, so they
// must neither block nor call the stream.
class Reader {
 public:
  virtual ~Reader() = default;

  // The number of samples in the queue.
  [[nodiscard]] virtual guint64 backlog(Track track) const = 0;
  // `pts` counts from the reader's first video frame, and increases on each track.
  virtual void write(Track track, GstSample* sample, GstClockTime pts) = 0;
};

// One camera's encoded video and audio, with any number of readers. A reader that falls behind
// misses samples and delays no other. The stream outlives the camera's connections, so its readers
// do too. It must be owned by a shared_ptr. Any thread may call it.
class Stream : public std::enable_shared_from_this<Stream> {
 public:
  // Removes its reader when it is destroyed. It keeps the stream alive until then.
  using Subscription = std::shared_ptr<void>;

  explicit Stream(common::VideoCodec codec = common::VideoCodec::kH264) : codec_(codec) {}

  [[nodiscard]] common::VideoCodec codec() const { return codec_; }

  // The reader starts at the next key frame. It gets audio only while that has `audio_format`.
  [[nodiscard]] Subscription subscribe(std::unique_ptr<Reader> reader, Owned<GstCaps> audio_format);
  [[nodiscard]] int reader_count() const;
  // Null if the camera has sent no audio lately.
  [[nodiscard]] Owned<GstCaps> audio_format() const;

  // The times of all samples must be on one clock.
  void write_video(GstSample* sample, GstClockTime time);
  // For a key frame from another encoder. The camera's video resumes at its next key frame.
  void insert_video(GstSample* sample, GstClockTime time);
  void write_audio(GstSample* sample, GstClockTime time);

  // The writer calls this for each frame, encoded or not, so that missing audio is noticed.
  void count_frame() { frames_since_audio_++; }
  // Whether the camera has played long enough for audio_format() to tell if it has audio.
  [[nodiscard]] bool knows_its_tracks() const;
  // Whether a reader has come to need a key frame since the last call.
  bool take_key_frame_request() { return wants_key_frame_.exchange(false); }

 private:
  struct Subscriber {
    std::unique_ptr<Reader> reader;
    Owned<GstCaps> audio_format;
    KeyFrameGate gate{};
    GstClockTime start = GST_CLOCK_TIME_NONE;  // the time of its first video frame
    std::array<GstClockTimeDiff, kTrackCount> min_pts{};

    void write(Track track, GstSample* sample, GstClockTime time);
  };

  void send_video(Subscriber& subscriber, GstSample* sample, GstClockTime time);
  void send_latest_audio(Subscriber& subscriber) const;

  const common::VideoCodec codec_;
  mutable std::mutex lock_;
  std::list<Subscriber> subscribers_;
  Owned<GstSample> latest_audio_;
  GstClockTime latest_audio_time_ = 0;
  std::atomic<guint64> frames_since_audio_ = 0;
  std::atomic<bool> wants_key_frame_ = false;
};

}  // namespace cudafilters::restream::stream
