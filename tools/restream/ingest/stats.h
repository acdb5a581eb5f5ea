#pragma once

#include <gst/gst.h>

#include <atomic>
#include <string>

namespace cudafilters::restream::ingest {

// What a camera's streaming threads update while they run.
struct Counters {
  std::atomic<guint64> frames = 0, drops = 0;
  std::atomic<double> noise = 0;
  std::atomic<GstClockTime> last_frame = 0;     // 0 while there is no connection
  std::atomic<int> width = 1280, height = 720;  // the size of "no signal" before the first frame
};

// A snapshot of one camera. It holds no password and no part of the source's URL.
struct CameraStats {
  std::string name;
  GstClockTime time = 0;  // when it was taken
  bool has_signal = false;
  std::string cause;   // of the latest failure, or "connecting" before the first
  guint64 frames = 0;  // filtered since the camera was added
  guint64 drops = 0;   // dropped since then, before or after the decoder
  double noise = 0;    // the denoiser's measured-sigma
  int readers = 0;
};

// In frames a second. It is 0 if no time has passed.
double frame_rate(const CameraStats& earlier, const CameraStats& later);

// The log's status line, without the camera's name.
std::string status_line(const CameraStats& earlier, const CameraStats& later);

}  // namespace cudafilters::restream::ingest
