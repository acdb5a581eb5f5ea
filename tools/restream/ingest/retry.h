#pragma once

#include <chrono>
#include <string>

#include "tools/common/failure.h"

namespace cudafilters::restream::ingest {

// What a connection does without, because it made an earlier one fail.
struct Fallbacks {
  bool no_tcp = false, no_nvdec = false, no_nvenc = false, no_audio = false;
  bool no_gpu_for_substream = false;

  bool operator==(const Fallbacks&) const = default;
};

// Decides when and how to connect again: at once with a fallback if one may help, and otherwise
// after an exponential back-off.
class RetryPolicy {
 public:
  struct Decision {
    std::chrono::milliseconds delay;
    std::string message;  // for the log; empty if it would only repeat the last one
  };

  RetryPolicy(bool may_use_udp, bool has_gpu) : may_use_udp_(may_use_udp), has_gpu_(has_gpu) {}

  // For the next connection.
  [[nodiscard]] Fallbacks fallbacks() const { return fallbacks_; }
  Decision after(const common::Failure& failure, GstClockTime now);
  // A stream that has played and is then not found is away, and its path is not wrong.
  void note_that_it_played() { has_played_ = true; }
  // Call it after a connection that worked for a while.
  void reset_backoff() {
    failures_ = refused_logins_ = 0;
    has_worked_ = true;
  }

 private:
  bool fall_back(common::Failure::Kind kind);
  bool try_next_guess();
  Decision back_off(const std::string& cause, common::Failure::Kind kind);

  bool may_use_udp_, has_gpu_;
  Fallbacks fallbacks_;
  size_t guesses_tried_ = 0;
  bool has_worked_ = false;  // since the last failure
  guint64 failures_ = 0;     // in a row
  guint64 refused_logins_ = 0;
  bool has_played_ = false;
  bool was_absent_ = false;
  std::string last_cause_;
  common::Failure::Kind last_kind_ = common::Failure::Kind::kOther;
  GstClockTime last_time_ = 0;
};

}  // namespace cudafilters::restream::ingest
