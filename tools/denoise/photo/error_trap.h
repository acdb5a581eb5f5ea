#pragma once

#include <array>
#include <csetjmp>

#include "tools/denoise/photo/formats.h"

namespace cudafilters::denoise::photo {

// libjpeg and libpng must be left by longjmp after an error. This makes an exception of that.
class ErrorTrap {
 public:
  using MakeFailure = common::Failure (*)(const std::string& message);

  ErrorTrap(const Task& task, MakeFailure make_failure)
      : task_(task), make_failure_(make_failure) {}

  // The jump skips destructors, so `calls` may own nothing that has one while it is in the library.
  template <typename Calls>
  void run(Calls calls) {
    if (setjmp(place_) != 0) {  // NOLINT(modernize-avoid-setjmp-longjmp)
      check_stop(task_);
      throw make_failure_(message_.data());
    }
    calls();
  }

  // These two are for the library's callbacks.
  [[noreturn]] void fail(const char* message) {
    g_strlcpy(message_.data(), message, message_.size());
    std::longjmp(place_, 1);  // NOLINT(modernize-avoid-setjmp-longjmp)
  }
  void leave_if_stopped() {
    if (task_.stop.stop_requested()) fail("");
  }

 private:
  const Task& task_;
  const MakeFailure make_failure_;
  std::jmp_buf place_{};
  std::array<char, 256> message_{};
};

inline common::Failure encoder_failure(const std::string& message) {
  return common::Failure("the result cannot be encoded (" + message + "). Try another format.");
}

}  // namespace cudafilters::denoise::photo
