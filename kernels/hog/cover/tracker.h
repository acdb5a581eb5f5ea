// Follows candidates from frame to frame with an alpha-beta filter, and bridges the frames in which
// the detector misses them.
#pragma once

#include "kernels/hog/cover/candidates.h"
#include "kernels/hog/hog.h"

namespace cudafilters::hog::cover {

struct Track {
  Box box;
  // In pixels a second, sideways. People move up and down by less than the error of a box.
  float velocity = 0;
  int sightings = 1;
  float evidence = 0, peak_evidence = 0;
  float needed_evidence = 0;  // the least that it has needed to be shown, once it is
  Box sighted{};              // its latest candidate
  float unseen_time = 0;      // since it last had a candidate
  float weak_time = 0;        // since its evidence was last enough to keep it
  int id = 0;                 // from 1 on, given when it is first shown
  uint64_t first_seen = 0;    // the stamp of that frame
};

class Tracker {
 public:
  Tracker();

  // Takes a frame's candidates, the surest first. A track with no foreground in it is shown once it
  // has `least_evidence`. Returns the tracks that are shown, which are valid until the next call.
  std::span<const Track> update(std::span<const Candidate> candidates, FrameTime time,
                                float least_evidence);
  // Moves every track, as the camera has moved the picture.
  void move(float dx, float dy);
  // Drops the tracks. Their ids are not used again.
  void reset() { tracks_.clear(); }

 private:
  Track* best_match(const Box& box);
  [[nodiscard]] bool repeats_surer_track(const Track& track) const;

  std::vector<Track> tracks_, shown_;
  int last_id_ = 0;
};

}  // namespace cudafilters::hog::cover
