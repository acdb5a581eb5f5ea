// Random video, in every form that upstream may give it.
#pragma once

#include "tests/elements/torture/rng.h"
#include "tests/support/harness.h"

namespace cudafilters::test {

constexpr GstClockTime kFrameTime = 40 * GST_MSECOND;

// System memory, or either kind if CUDAMemory is under test.
Memory random_memory(Rng& rng);

struct SourceFrame {
  int number;
  Picture picture;
  bool is_interlaced;
};

// A run of frames with the same caps. The frames of a GstSegment are called a range here.
class Segment {
 public:
  explicit Segment(Rng& rng);

  [[nodiscard]] const GstVideoInfo& info() const { return info_; }
  [[nodiscard]] Owned<GstCaps> caps() const { return caps_of(info_, memory_); }

  [[nodiscard]] SourceFrame frame(int number) const;
  // The frame in a random layout: padded, cropped, bottom-up, or with a memory for each plane. It
  // is usually CUDAMemory if the caps are.
  [[nodiscard]] Owned<GstBuffer> random_buffer(const SourceFrame& frame, Rng& rng) const;

 private:
  Picture clean_;
  GstVideoInfo info_;
  Memory memory_;
  int noise_;
};

// Gives a buffer the frame's times and flags, and a region of interest.
Owned<GstBuffer> stamped(Owned<GstBuffer> buffer, const SourceFrame& frame);
// Throws unless the buffer still has all that stamped() gave it.
void expect_stamp(GstBuffer* buffer, const SourceFrame& frame);

}  // namespace cudafilters::test
