// A source that can seek and play backwards, and whose caps change every few frames.
#pragma once

#include <utility>

#include "tests/elements/torture/segment.h"

namespace cudafilters::test {

class Source {
 public:
  static constexpr int kFrames = 24;

  explicit Source(Rng& rng) {
    while (segments_.size() < kFrames)
      segments_.push_back(segments_.empty() || rng.one_in(3) ? Segment(rng) : segments_.back());
  }

  [[nodiscard]] const Segment& segment_at(int frame) const { return segments_.at(frame); }

 private:
  std::vector<Segment> segments_;
};

// The frames of a range, in the order of playing.
struct Playhead {
  int next = 0, end = 0, direction = 1;

  Playhead() = default;
  explicit Playhead(const GstSegment& range);

  [[nodiscard]] bool is_done() const { return next == end; }
  int advance() { return std::exchange(next, next + direction); }
};

// A GstBaseSrc that plays `source`, which must outlive it.
GstElement* make_source_element(const Source& source, unsigned seed);

}  // namespace cudafilters::test
