#pragma once

#include <gst/gst.h>

#include <atomic>

#include "tools/restream/config/config.h"

namespace cudafilters::restream::ingest {

// Notices a connection that has stalled without an error. Any thread may call it.
class Watchdog {
 public:
  Watchdog(const config::SourceSettings& source, GstClockTime now)
      : timeout_seconds_(source.timeout_seconds),
        is_file_(source.kind == config::SourceKind::kFile),
        started_(now),
        last_frame_(now) {}

  // The source has agreed to send.
  void note_answer() { has_answered_ = true; }
  // It has turned out to be a recording, which is read ahead.
  void note_recording() { is_file_ = true; }
  [[nodiscard]] bool is_recording() const { return is_file_; }
  // Encoded video has come from the source.
  void note_data(GstClockTime now) { last_data_ = now; }
  // A frame has left the filters.
  void note_frame(GstClockTime now) { last_frame_ = now; }

  // Throws Failure if either is overdue.
  void check(GstClockTime now) const;

 private:
  const int timeout_seconds_;
  std::atomic<bool> is_file_;
  std::atomic<bool> has_answered_ = false;
  const GstClockTime started_;
  std::atomic<GstClockTime> last_data_ = GST_CLOCK_TIME_NONE;
  std::atomic<GstClockTime> last_frame_;
};

}  // namespace cudafilters::restream::ingest
