// A camera and a client for the restreamer, in the test's own process and on loopback.
#pragma once

#include <gst/rtsp-server/rtsp-server.h>

#include <atomic>
#include <functional>
#include <string>

#include "tools/common/pipeline.h"

namespace cudafilters::test {

// Runs the default main context until the condition holds. Throws after a minute.
void run_until(const std::function<bool()>& condition, int line = __builtin_LINE());

// An RTSP server on the default main context, with small MJPEG frames and G.711 audio.
class LoopbackCamera {
 public:
  LoopbackCamera();
  ~LoopbackCamera();
  LoopbackCamera(const LoopbackCamera&) = delete;
  LoopbackCamera& operator=(const LoopbackCamera&) = delete;

  [[nodiscard]] std::string url() const;
  [[nodiscard]] int connections() const;
  [[nodiscard]] int connections_ever() const { return connections_ever_; }

  // Drops its connections, and answers with status 503 until it is brought up.
  void go_down();
  void come_up() { is_up_ = true; }

 private:
  Owned<GstRTSPServer> server_{gst_rtsp_server_new()};
  guint listener_ = 0;
  int connections_ever_ = 0;
  bool is_up_ = true;
};

// Plays a stream without decoding it.
class Client {
 public:
  Client(const std::string& url, const char* transport);

  // These wait for more of each. "No signal" has only key frames, so delta frames are the camera's.
  void await_delta_frames(int count, int line = __builtin_LINE()) const;
  void await_key_frames(int count, int line = __builtin_LINE()) const;
  void await_audio(int line = __builtin_LINE()) const;

  // Whether the server has refused it or closed its connection.
  [[nodiscard]] bool has_ended();

 private:
  void link_pad(GstPad* pad);

  std::atomic<int> key_frames_ = 0, delta_frames_ = 0, audio_packets_ = 0;
  bool has_ended_ = false;
  common::Pipeline pipeline_;
};

}  // namespace cudafilters::test
