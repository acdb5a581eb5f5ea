#include "kernels/hog/cover/tracker.h"

#include <cmath>
#include <limits>

#include "kernels/core/portable.h"
#include "kernels/hog/cover/tuning.h"

namespace cudafilters::hog::cover {
namespace {

constexpr int kManySightings = 100;

void predict(Track& track, float elapsed) {
  track.box = track.box.moved(track.velocity * elapsed, 0);
  track.evidence *= std::exp(-1 / tuning::kEvidenceFrames);
  track.unseen_time += elapsed;
  track.weak_time += elapsed;
}

// The gains start as those of a least-squares line through the candidates so far, so that a new
// track learns its velocity at once.
void correct(Track& track, const Candidate& candidate) {
  const auto count = static_cast<float>(track.sightings = min(track.sightings + 1, kManySightings));
  // A candidate that is weak beside the track's evidence is less exact too.
  const float trust = min(2 * candidate.confidence / (candidate.confidence + track.evidence), 1.0F);
  const float position_gain =
      trust * max(2 * (2 * count - 1) / (count * (count + 1)), tuning::kPositionGain);
  const float velocity_gain = trust * max(6 / (count * (count + 1)), tuning::kVelocityGain) /
                              max(track.unseen_time, tuning::kMinVelocityTime);
  const Box& from = track.box;
  const Box& to = candidate.box;
  track.velocity += velocity_gain * (to.x() - from.x());
  track.box = Box::around(mix(from.x(), to.x(), position_gain),
                          mix(from.y(), to.y(), trust * tuning::kPositionGain),
                          mix(from.width(), to.width(), trust * tuning::kSizeGain),
                          mix(from.height(), to.height(), trust * tuning::kSizeGain));
}

// A false detection is seldom sure, and should not linger.
float hold_time(const Track& track) {
  return mix(tuning::kMinHoldTime, tuning::kHoldTime,
             min(track.peak_evidence / tuning::kSureEvidence, 1.0F));
}

// The filter lags, so the box also holds the latest candidate. Without one, it grows, since the
// prediction gets less exact.
Box box_to_cover(const Track& track) {
  if (track.unseen_time == 0) return hull(track.box, track.sighted);
  return track.box.grown(tuning::kGrowthRate * track.unseen_time * track.box.height());
}

}  // namespace

Tracker::Tracker() {
  tracks_.reserve(tuning::kMaxTracks);
  shown_.reserve(tuning::kMaxTracks);
}

std::span<const Track> Tracker::update(std::span<const Candidate> candidates, FrameTime time,
                                       float least_evidence) {
  for (Track& track : tracks_) predict(track, static_cast<float>(time.elapsed));
  for (const Candidate& candidate : candidates) {
    Track* track = best_match(candidate.box);
    if (track != nullptr) {
      correct(*track, candidate);
    } else if (tracks_.size() < tuning::kMaxTracks) {
      track = &tracks_.emplace_back(Track{.box = candidate.box});
    } else {
      continue;
    }
    track->evidence += candidate.confidence;
    track->peak_evidence = max(track->peak_evidence, track->evidence);
    track->sighted = candidate.box;
    track->unseen_time = 0;

    const float needed = candidate.support >= tuning::kMinSupport
                             ? min(tuning::kSupportedEvidence, least_evidence)
                             : least_evidence;
    if (track->id == 0 && track->evidence >= needed && !repeats_surer_track(*track)) {
      track->id = last_id_ = last_id_ % std::numeric_limits<int>::max() + 1;
      track->first_seen = time.stamp;
      track->needed_evidence = needed;
    }
    // Someone who has stood still from the start is in the background, and never gets its support.
    track->needed_evidence = min(track->needed_evidence, needed);
    if (track->id == 0 || track->evidence >= tuning::kKeepShare * track->needed_evidence)
      track->weak_time = 0;
  }
  std::erase_if(tracks_, [](const Track& track) {
    return track.id > 0 ? track.weak_time > hold_time(track)
                        : track.evidence < tuning::kMinConfidence;
  });

  shown_.clear();
  for (const Track& track : tracks_) {
    if (track.id > 0) shown_.emplace_back(track).box = box_to_cover(track);
  }
  return shown_;
}

void Tracker::move(float dx, float dy) {
  for (Track& track : tracks_) track.box = track.box.moved(dx, dy);
}

// A track takes one candidate a frame, and a sure one goes before a weak one.
Track* Tracker::best_match(const Box& box) {
  Track* best = nullptr;
  float best_score = 0;
  for (Track& track : tracks_) {
    if (!touch(track.box, box) || track.unseen_time == 0) continue;
    const float shared = overlap(track.box, box);
    const float score = shared * std::sqrt(track.evidence);
    if (shared < tuning::kMatchOverlap || score <= best_score) continue;
    best = &track;
    best_score = score;
  }
  return best;
}

bool Tracker::repeats_surer_track(const Track& track) const {
  return std::ranges::any_of(tracks_, [&](const Track& other) {
    if (!touch(other.box, track.box) || other.id == 0 || other.evidence <= track.evidence)
      return false;
    const float shared = intersection(other.box, track.box).area();
    return shared >= tuning::kRepeatShare * track.box.area() ||
           (shared >= tuning::kRepeatShare * other.box.area() &&
            other.evidence > tuning::kRepeatEvidence * track.evidence);
  });
}

}  // namespace cudafilters::hog::cover
