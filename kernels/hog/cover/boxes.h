// The part of mode=cover that runs on the host: from a frame's thumbnail and hits to its boxes.
#pragma once

#include "kernels/hog/cover/foreground.h"
#include "kernels/hog/cover/tracker.h"

namespace cudafilters::hog::cover {

class BoxMaker {
 public:
  explicit BoxMaker(Size frame);

  [[nodiscard]] int cell_side() const { return cell_side_; }
  [[nodiscard]] Size cells() const;

  // A frame takes these steps in order. The second is left out if the camera is known to move.
  // `begin` returns whether the frame is the first of a shot, which has no tracks to go on.
  bool begin(FrameTime time, Camera camera);
  void take_thumbnail(const Thumbnail& thumbnail);
  // Each hit is a window, with its weight as its confidence.
  std::span<const Detection> take_hits(std::span<Candidate> hits);

  void reset();

 private:
  [[nodiscard]] Box in_cells(const Box& box) const;
  void add(const Box& cells, float score, int id, std::optional<uint64_t> first_seen);

  Size frame_;
  int cell_side_;
  CandidateGrouper grouper_;
  Tracker tracker_;
  Foreground foreground_;
  std::vector<Box> tracked_, untracked_;  // in cells
  std::vector<Detection> boxes_;

  bool has_previous_frame_ = false;
  // These are of the current frame.
  bool is_first_ = true;
  FrameTime time_{};
  Camera camera_ = Camera::kAuto;
};

}  // namespace cudafilters::hog::cover
