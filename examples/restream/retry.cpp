#include "examples/restream/retry.h"

#include <bit>

namespace cudafilters::restream {
namespace {

using namespace std::chrono_literals;
using Kind = Failure::Kind;

constexpr std::chrono::milliseconds kFirstDelay = 250ms;
// Calling an absent camera harms nobody, and it should be back on screen soon after it is up. One
// that answers may lock out a caller who keeps giving the wrong password.
constexpr std::chrono::milliseconds kLongestDelayIfAbsent = 1s;
constexpr std::chrono::milliseconds kLongestDelay = 32s;

}  // namespace

// What will be different, or null if there is nothing more to do without.
const char* Retry::fall_back(Kind kind) {
  const auto drop = [](bool& is_dropped) { return !std::exchange(is_dropped, true); };
  // Which of the two refused a format is not known.
  const bool is_format = kind == Kind::kFormat && has_gpu_;
  if (kind == Kind::kTransport && may_use_udp_ && drop(fallbacks_.no_tcp)) return "over UDP";
  if ((kind == Kind::kNvenc || is_format) && drop(fallbacks_.no_nvenc)) return "without NVENC";
  if ((kind == Kind::kNvdec || is_format) && drop(fallbacks_.no_nvdec)) return "without NVDEC";
  if (kind == Kind::kAudio && drop(fallbacks_.no_audio)) return "without audio";
  return nullptr;
}

Retry::Plan Retry::after(const Failure& failure) {
  std::string cause = failure.what();
  if (cause.ends_with('.')) cause.pop_back();
  if (const char* change = fall_back(failure.kind)) return {0ms, cause + "; trying " + change};
  // The camera's settings, or the GPU's load, may be different when it is back.
  fallbacks_ = {};

  const bool is_absent = failure.kind == Kind::kCameraAbsent;
  if (std::exchange(was_absent_, is_absent) != is_absent) failures_ = 0;
  const auto delay = std::min(kFirstDelay * (1 << std::min<guint64>(failures_++, 10)),
                              is_absent ? kLongestDelayIfAbsent : kLongestDelay);
  // A camera can be away for months, so a cause that repeats is logged ever more rarely.
  if (std::exchange(last_cause_, cause) == cause && !std::has_single_bit(failures_))
    return {delay, ""};
  return {delay, cause + "; attempt " + std::to_string(failures_) + ", the next in " +
                     std::to_string(delay.count()) + " ms"};
}

}  // namespace cudafilters::restream
