#pragma once

#include <gst/gst.h>

#include <atomic>
#include <optional>
#include <string>
#include <vector>

namespace cudafilters::restream::ingest {

// What a camera's streaming threads update while they run.
struct Counters {
  std::atomic<guint64> frames = 0, drops = 0, reconnections = 0;
  std::atomic<GstClockTime> filter_time = 0;
  std::atomic<double> noise = 0;
  std::atomic<GstClockTime> last_frame = 0;     // 0 while there is no connection
  std::atomic<int> width = 1280, height = 720;  // the size of "no signal" before the first frame
};

// A snapshot of one camera. It holds no password and no part of the source's URL.
struct CameraStats {
  std::string name;
  GstClockTime time = 0;  // when it was taken
  bool has_signal = false;
  std::string cause;             // of the latest failure, or "connecting" before the first
  guint64 frames = 0;            // filtered since the camera was added
  guint64 drops = 0;             // dropped since then, before or after the decoder
  double noise = 0;              // the denoiser's measured-sigma
  int readers = 0;               // of the stream and the substream, a publisher included
  guint64 reconnections = 0;     // attempts that have followed a failure
  GstClockTime filter_time = 0;  // that all those frames have spent in the filters
  int width = 0, height = 0;     // of the latest frame
  std::string description;       // the GPU and the codecs in use; empty until it plays

  std::string codec;                  // h264 or h265
  std::string substream;              // WxH@FPS, or empty
  std::string regions, regions_size;  // as the settings give them, or empty
  bool hides_people = false;

  struct Publishing {
    bool is_up = false;
    std::string cause;  // of the latest failure
  };
  std::optional<Publishing> publishing;
};

// A snapshot of the whole service.
struct ServiceStats {
  std::vector<CameraStats> cameras;
  int rtsp_port = 0;
  std::string reload_error;  // why the latest reload changed nothing, or empty
};

// In frames a second. It is 0 if no time has passed.
double frame_rate(const CameraStats& earlier, const CameraStats& later);

// The log's status line, without the camera's name.
std::string status_line(const CameraStats& earlier, const CameraStats& later);

}  // namespace cudafilters::restream::ingest
