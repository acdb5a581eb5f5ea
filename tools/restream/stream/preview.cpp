#include "tools/restream/stream/preview.h"

namespace cudafilters::restream::stream {
namespace {

// Whoever asks for one picture with its noise is likely to ask for the next.
constexpr std::chrono::seconds kInterestTime(3);

Owned<GstSample> shared(const Owned<GstSample>& sample) {
  return Owned<GstSample>(sample ? gst_sample_ref(sample.get()) : nullptr);
}

}  // namespace

Preview::Frame Preview::latest(bool with_before, std::chrono::milliseconds timeout) {
  std::unique_lock lock(lock_);
  if (with_before) before_is_wanted_until_ = std::chrono::steady_clock::now() + kInterestTime;
  const auto is_ready = [&] { return frame_.after && (frame_.before || !with_before); };
  if (!changed_.wait_for(lock, timeout, is_ready)) return {};
  return {shared(frame_.after), with_before ? shared(frame_.before) : nullptr};
}

bool Preview::wants_before() const {
  const std::lock_guard lock(lock_);
  return std::chrono::steady_clock::now() < before_is_wanted_until_;
}

void Preview::write(Frame frame, const std::function<bool()>& is_current) {
  const std::lock_guard lock(lock_);
  if (!is_current()) return;
  // The old frame is released with the argument, outside the lock.
  std::swap(frame_, frame);
  changed_.notify_all();
}

}  // namespace cudafilters::restream::stream
