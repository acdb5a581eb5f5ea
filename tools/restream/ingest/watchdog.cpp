#include "tools/restream/ingest/watchdog.h"

#include <algorithm>

#include "tools/common/failure.h"

namespace cudafilters::restream::ingest {
namespace {

using common::Failure;

constexpr GstClockTime kMinTimeToConnect = 10 * GST_SECOND;
// A decoder waits for a key frame, and some cameras send nothing until then. This is longer than
// they take between those.
constexpr GstClockTime kTimeToDecode = 30 * GST_SECOND;

}  // namespace

void Watchdog::check(GstClockTime now) const {
  const GstClockTime timeout = timeout_seconds_ * GST_SECOND;
  const GstClockTime last_data = last_data_;
  const bool has_data = GST_CLOCK_TIME_IS_VALID(last_data);
  if (!has_data &&
      now > started_ + std::max(timeout, has_answered_ ? kTimeToDecode : kMinTimeToConnect)) {
    if (is_file_) throw Failure("the file has no video, or is too slow to open");
    throw Failure("the camera does not answer, or sends no video", Failure::Kind::kSourceAbsent);
  }
  // A file is read ahead, so a pause in its data means nothing.
  if (has_data && !is_file_ && now > last_data + timeout) {
    throw Failure("the camera sent no video for " + std::to_string(timeout_seconds_) + " s",
                  Failure::Kind::kSourceAbsent);
  }
  if (now > last_frame_ + timeout + kTimeToDecode)
    throw Failure("no frame could be decoded and denoised for half a minute");
}

}  // namespace cudafilters::restream::ingest
