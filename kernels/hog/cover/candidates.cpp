#include "kernels/hog/cover/candidates.h"

#include <tuple>

#include "kernels/core/portable.h"
#include "kernels/hog/cover/tuning.h"

namespace cudafilters::hog::cover {
namespace {

// The GPU reports hits in any order, so ties are broken by position.
bool is_better(const Candidate& a, const Candidate& b) {
  return std::tie(b.confidence, a.box.top, a.box.left, a.box.right) <
         std::tie(a.confidence, b.box.top, b.box.left, b.box.right);
}

void add(Candidate& group, const Candidate& hit) {
  group.confidence += hit.confidence;
  const float share = hit.confidence / group.confidence;
  for (float Box::*edge : {&Box::left, &Box::top, &Box::right, &Box::bottom})
    group.box.*edge = mix(group.box.*edge, hit.box.*edge, share);
}

}  // namespace

CandidateGrouper::CandidateGrouper() {
  best_hits_.reserve(tuning::kMaxGroupedHits);
  groups_.reserve(tuning::kMaxGroupedHits);
}

std::span<Candidate> CandidateGrouper::group(std::span<Candidate> hits) {
  std::ranges::sort(hits, is_better);
  best_hits_.clear();
  groups_.clear();
  for (const Candidate& hit : hits.first(min<size_t>(hits.size(), tuning::kMaxGroupedHits))) {
    const auto taker = std::ranges::find_if(best_hits_, [&](const Box& best) {
      return touch(best, hit.box) && overlap(best, hit.box) >= tuning::kGroupOverlap;
    });
    if (taker != best_hits_.end()) {
      add(groups_[taker - best_hits_.begin()], hit);
    } else {
      best_hits_.push_back(hit.box);
      groups_.push_back(hit);
    }
  }
  std::erase_if(groups_,
                [](const Candidate& group) { return group.confidence < tuning::kMinConfidence; });
  std::ranges::sort(groups_, is_better);
  return groups_;
}

}  // namespace cudafilters::hog::cover
