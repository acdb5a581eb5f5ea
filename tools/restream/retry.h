#pragma once

#include <chrono>
#include <string>

#include "tools/restream/connection.h"

namespace cudafilters::restream {

// Decides when and how to try a camera again.
class Retry {
 public:
  struct Plan {
    std::chrono::milliseconds delay;
    std::string report;  // for the log; empty when it would only repeat the last
  };

  Retry(const CameraConfig& camera, const Gpu* gpu)
      : may_use_udp_(camera.transport == Transport::kAuto), has_gpu_(gpu != nullptr) {}

  [[nodiscard]] Fallbacks fallbacks() const { return fallbacks_; }
  Plan after(const Failure& failure);
  // After a connection that worked for a while, the next failure is a first one.
  void forgive() {
    failures_ = 0;
    has_worked_ = true;
  }

 private:
  bool fall_back(Failure::Kind kind);
  bool try_next_suspect();

  bool may_use_udp_, has_gpu_;
  Fallbacks fallbacks_;
  size_t suspects_tried_ = 0;
  bool has_worked_ = false;
  guint64 failures_ = 0;  // in a row
  bool was_absent_ = false;
  std::string last_cause_;
  Failure::Kind last_kind_ = Failure::Kind::kOther;
  GstClockTime last_time_ = 0;
};

}  // namespace cudafilters::restream
