#include "tools/restream/retry.h"

#include <array>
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
// A fault that comes back within this time will keep coming.
constexpr GstClockTime kRelapseTime = 600 * GST_SECOND;

// What to do without, in turn, when it is not known which part failed.
constexpr std::array kSuspects{Fallbacks{.no_nvenc = true}, Fallbacks{.no_nvdec = true},
                               Fallbacks{.no_nvdec = true, .no_nvenc = true},
                               Fallbacks{.no_audio = true},
                               Fallbacks{.no_nvdec = true, .no_nvenc = true, .no_audio = true}};

std::string description(const Fallbacks& fallbacks) {
  std::string parts;
  for (const auto& [is_dropped, name] :
       {std::pair{fallbacks.no_nvdec, "NVDEC"}, std::pair{fallbacks.no_nvenc, "NVENC"},
        std::pair{fallbacks.no_audio, "audio"}}) {
    if (is_dropped) parts += (parts.empty() ? " without " : " or ") + std::string(name);
  }
  return (fallbacks.no_tcp ? " over UDP" : "") + parts;
}

}  // namespace

bool Retry::try_next_suspect() {
  while (suspects_tried_ < kSuspects.size()) {
    Fallbacks next = kSuspects[suspects_tried_++];
    if (!has_gpu_ && (next.no_nvdec || next.no_nvenc)) continue;
    next.no_tcp = fallbacks_.no_tcp;
    fallbacks_ = next;
    return true;
  }
  return false;
}

// False if there is nothing more to do without.
bool Retry::fall_back(Kind kind) {
  const auto drop = [](bool& is_dropped) { return !std::exchange(is_dropped, true); };
  if (kind == Kind::kTransport) return may_use_udp_ && drop(fallbacks_.no_tcp);
  if (kind == Kind::kNvenc) return drop(fallbacks_.no_nvenc);
  if (kind == Kind::kNvdec) return drop(fallbacks_.no_nvdec);
  if (kind == Kind::kAudio) return drop(fallbacks_.no_audio);
  return kind == Kind::kSomeCodec && try_next_suspect();
}

Retry::Plan Retry::after(const Failure& failure) {
  std::string cause = failure.what();
  if (cause.ends_with('.')) cause.pop_back();
  const bool is_relapse = failure.kind == last_kind_ && now() < last_time_ + kRelapseTime;
  last_kind_ = failure.kind;
  last_time_ = now();
  // One fault after weeks is no reason to give up the GPU's codecs.
  const bool is_isolated = std::exchange(has_worked_, false) && !is_relapse;
  if (!is_isolated && fall_back(failure.kind))
    return {0ms, cause + "; trying" + description(fallbacks_)};
  // The camera's settings, or the GPU's load, may be different when it is back.
  fallbacks_ = {};
  suspects_tried_ = 0;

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
