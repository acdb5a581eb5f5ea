#pragma once

#include <atomic>
#include <list>
#include <memory>
#include <mutex>

#include "gst/owned.h"

namespace cudafilters::restream {

// Hands one camera's encoded streams to its clients. Each client has a small pipeline of its own
// that only makes packets, so one that stalls holds up nobody. Times are those of now(). Any thread
// may call.
class Broadcast : public std::enable_shared_from_this<Broadcast> {
 public:
  // A floating bin with the payloaders pay0 and, if the camera sends audio, pay1. The client is
  // served for as long as it exists. Throws Failure.
  GstElement* add_client();
  [[nodiscard]] int clients() const;

  // For each of the camera's frames, whether or not it is encoded.
  void note_frame() { silent_frames_++; }
  void send_video(GstSample* sample, GstClockTime time);
  // A key frame from another encoder, after which the camera's next one must be a key frame too.
  void interrupt_video(GstSample* sample, GstClockTime time);
  // Throws Failure for a format that clients could not be sent.
  void send_audio(GstSample* sample, GstClockTime time);

  // Whether a client has come to need a key frame since the last call.
  bool take_key_frame_request() { return wants_key_frame_.exchange(false); }

 private:
  struct Track {
    Owned<GstElement> source;
    GstClockTime earliest = 0;  // for the next buffer, in the client's time

    [[nodiscard]] guint64 backlog() const;
    void push(GstSample* sample, GstClockTimeDiff time);
  };
  struct Client {
    Track video, audio;
    Owned<GstCaps> audio_caps;
    GstClockTime start = GST_CLOCK_TIME_NONE;
    bool needs_key_frame = true;
  };

  void send_video(Client& client, GstSample* sample, GstClockTime time);
  void send_latest_audio(Client& client) const;

  mutable std::mutex lock_;
  std::list<Client> clients_;
  Owned<GstSample> audio_;
  GstClockTime audio_time_ = 0;
  std::atomic<guint64> silent_frames_ = 0;
  std::atomic<bool> wants_key_frame_ = false;
};

}  // namespace cudafilters::restream
