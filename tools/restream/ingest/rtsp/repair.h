// Makes a camera's RTP packets one unbroken stream, before rtspsrc's session and jitter buffer see
// them. Those would start anew at each new SSRC, and discard packets after a break in numbering.
#pragma once

#include <gst/gst.h>

#include <optional>
#include <set>
#include <span>

namespace cudafilters::restream::ingest::rtsp {

class RtpRepair {
 public:
  // `payload_types` are those that the description lists. Over TCP, no packet is out of order.
  RtpRepair(std::set<int> payload_types, int clock_rate, bool is_in_order)
      : payload_types_(std::move(payload_types)),
        clock_rate_(clock_rate),
        is_in_order_(is_in_order) {}

  // Rewrites the packet's header. Returns false if the packet does not belong to the stream.
  bool repair(std::span<guint8> packet, GstClockTime arrival);
  // The camera's sender reports then no longer describe the packets.
  [[nodiscard]] bool has_moved_time() const { return has_moved_time_; }

 private:
  // As the camera sent it.
  struct Header {
    guint16 sequence;
    guint32 timestamp, ssrc;
    GstClockTime arrival;
  };

  void bridge_breaks(const Header& last, const Header& next);

  std::set<int> payload_types_;
  int clock_rate_;
  bool is_in_order_;

  std::optional<Header> last_;
  guint32 first_ssrc_ = 0;
  guint16 sequence_offset_ = 0;
  guint32 timestamp_offset_ = 0;
  bool has_moved_time_ = false;
};

enum class NalFormat { kUnknown, kH264, kH265 };

// Tells from an RTP payload's first two bytes, since a camera's description can name the wrong one.
NalFormat nal_format_of(std::span<const guint8> payload);

}  // namespace cudafilters::restream::ingest::rtsp
