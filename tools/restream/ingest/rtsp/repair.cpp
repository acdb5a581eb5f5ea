#include "tools/restream/ingest/rtsp/repair.h"

#include <cmath>

namespace cudafilters::restream::ingest::rtsp {
namespace {

constexpr size_t kHeaderBytes = 12;
// Packets that UDP reorders or loses are no further from their place than this.
constexpr int kMaxMisorder = 100;
constexpr int kMaxDropout = 3000;
// A step in the timestamps is a break if it is this long, and differs this much from real time.
// B-frames and bursts stay below it.
constexpr double kBreakSeconds = 1;

}  // namespace

bool RtpRepair::repair(std::span<guint8> packet, GstClockTime arrival) {
  if (packet.size() <= kHeaderBytes || packet[0] >> 6 != 2 ||
      !payload_types_.contains(packet[1] & 0x7f))
    return false;
  const Header header{GST_READ_UINT16_BE(&packet[2]), GST_READ_UINT32_BE(&packet[4]),
                      GST_READ_UINT32_BE(&packet[8]), arrival};
  if (last_) {
    bridge_breaks(*last_, header);
  } else {
    first_ssrc_ = header.ssrc;
  }
  last_ = header;
  GST_WRITE_UINT16_BE(&packet[2], header.sequence + sequence_offset_);
  GST_WRITE_UINT32_BE(&packet[4], header.timestamp + timestamp_offset_);
  GST_WRITE_UINT32_BE(&packet[8], first_ssrc_);
  return true;
}

void RtpRepair::bridge_breaks(const Header& last, const Header& next) {
  const auto step = static_cast<gint16>(next.sequence - last.sequence);
  if (is_in_order_ || next.ssrc != last.ssrc || step < -kMaxMisorder || step > kMaxDropout)
    sequence_offset_ += 1 - step;

  const auto ticks = static_cast<gint32>(next.timestamp - last.timestamp);
  const double stamped = 1.0 * ticks / clock_rate_;
  const double real = static_cast<double>(GST_CLOCK_DIFF(last.arrival, next.arrival)) / GST_SECOND;
  if (std::abs(stamped) > kBreakSeconds && std::abs(stamped - real) > kBreakSeconds) {
    // The step is at least one tick, which keeps two frames apart.
    timestamp_offset_ += static_cast<guint32>(std::llround(real * clock_rate_) + 1 - ticks);
    has_moved_time_ = true;
  }
}

NalFormat nal_format_of(std::span<const guint8> payload) {
  constexpr guint8 kH264Sei = 6;  // which is a valid start of H.265 too
  if (payload.size() < 2 || payload[0] >= 0x80 || payload[0] == kH264Sei)
    return NalFormat::kUnknown;
  // In H.265, the type is followed by a layer, which is 0, and a temporal id from 1 to 7.
  const int type = payload[0] >> 1;
  const bool is_defined = type <= 9 || (type >= 16 && type <= 21) || (type >= 32 && type <= 40) ||
                          type == 48 || type == 49;
  if (is_defined && payload[0] % 2 == 0 && payload[1] >= 1 && payload[1] <= 7)
    return NalFormat::kH265;
  // These are H.264's slices, parameter sets, delimiter, STAP-A and FU-A.
  const std::set<int> h264_types = {1, 5, 7, 8, 9, 24, 28};
  return h264_types.contains(payload[0] & 0x1f) ? NalFormat::kH264 : NalFormat::kUnknown;
}

}  // namespace cudafilters::restream::ingest::rtsp
