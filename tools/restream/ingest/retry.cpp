#include "tools/restream/ingest/retry.h"

#include <array>
#include <bit>
#include <utility>

namespace cudafilters::restream::ingest {
namespace {

using namespace std::chrono_literals;
using Kind = common::Failure::Kind;

constexpr std::chrono::milliseconds kFirstDelay = 250ms;
// An absent camera is tried often, so that its picture is back soon after it is.
constexpr std::chrono::milliseconds kMaxDelayIfAbsent = 1s;
constexpr std::chrono::milliseconds kMaxDelay = 32s;
// Some cameras lock a host out after five wrong logins. The last of these waits is repeated.
constexpr std::array<std::chrono::milliseconds, 5> kLoginDelays{30s, 2min, 4min, 8min, 15min};
// A second failure of the same kind within this time is taken to be a lasting fault.
constexpr GstClockTime kRecurrenceTime = 600 * GST_SECOND;

// The fallbacks to try in turn when it is not known which codec failed.
constexpr std::array kGuesses{Fallbacks{.no_nvenc = true}, Fallbacks{.no_nvdec = true},
                              Fallbacks{.no_nvdec = true, .no_nvenc = true},
                              Fallbacks{.no_audio = true},
                              Fallbacks{.no_nvdec = true, .no_nvenc = true, .no_audio = true}};

std::string description(const Fallbacks& fallbacks) {
  std::string parts;
  for (const auto& [is_dropped, name] :
       {std::pair{fallbacks.no_nvdec, "NVDEC"}, std::pair{fallbacks.no_nvenc, "NVENC"},
        std::pair{fallbacks.no_audio, "audio"},
        std::pair{fallbacks.no_gpu_for_substream, "the GPU for the substream"}}) {
    if (is_dropped) parts += (parts.empty() ? " without " : " or ") + std::string(name);
  }
  return (fallbacks.no_tcp ? " over UDP" : "") + parts;
}

}  // namespace

RetryPolicy::Decision RetryPolicy::after(const common::Failure& failure, GstClockTime now) {
  std::string cause = failure.what();
  if (cause.ends_with('.')) cause.pop_back();
  const bool has_recurred = failure.kind == last_kind_ && now < last_time_ + kRecurrenceTime;
  last_kind_ = failure.kind;
  last_time_ = now;
  // A single failure of a connection that had worked is no reason to give up the GPU's codecs.
  const bool is_isolated = std::exchange(has_worked_, false) && !has_recurred;
  if (!is_isolated && fall_back(failure.kind))
    return {0ms, cause + "; trying" + description(fallbacks_)};
  // Start again without fallbacks: the camera's settings or the GPU's load may have changed.
  fallbacks_ = {};
  guesses_tried_ = 0;
  return back_off(cause, failure.kind);
}

// Returns false if no fallback is left for this kind of failure.
bool RetryPolicy::fall_back(Kind kind) {
  const auto drop = [](bool& is_dropped) { return !std::exchange(is_dropped, true); };
  if (kind == Kind::kTransport) return may_use_udp_ && drop(fallbacks_.no_tcp);
  if (kind == Kind::kNvenc) return drop(fallbacks_.no_nvenc);
  if (kind == Kind::kNvdec) return drop(fallbacks_.no_nvdec);
  if (kind == Kind::kSubstream) return has_gpu_ && drop(fallbacks_.no_gpu_for_substream);
  if (kind == Kind::kAudio) return drop(fallbacks_.no_audio);
  return kind == Kind::kAnyCodec && try_next_guess();
}

bool RetryPolicy::try_next_guess() {
  while (guesses_tried_ < kGuesses.size()) {
    Fallbacks next = kGuesses[guesses_tried_++];
    if (!has_gpu_ && (next.no_nvdec || next.no_nvenc)) continue;
    next.no_tcp = fallbacks_.no_tcp;
    fallbacks_ = next;
    return true;
  }
  return false;
}

RetryPolicy::Decision RetryPolicy::back_off(const std::string& cause, Kind kind) {
  const bool is_absent =
      kind == Kind::kSourceAbsent || (kind == Kind::kNoSuchStream && has_played_);
  if (std::exchange(was_absent_, is_absent) != is_absent) failures_ = 0;
  auto delay = std::min(kFirstDelay * (1 << std::min<guint64>(failures_++, 10)),
                        is_absent ? kMaxDelayIfAbsent : kMaxDelay);
  if (kind == Kind::kLogin)
    delay = kLoginDelays[std::min<size_t>(refused_logins_++, kLoginDelays.size() - 1)];
  // A camera can be down for months, so a repeated cause is logged only at attempts 2, 4, 8...
  if (std::exchange(last_cause_, cause) == cause && !std::has_single_bit(failures_))
    return {delay, ""};
  return {delay, cause + "; attempt " + std::to_string(failures_) + ", the next in " +
                     std::to_string(delay.count()) + " ms"};
}

}  // namespace cudafilters::restream::ingest
