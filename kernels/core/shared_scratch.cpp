#include "kernels/core/shared_scratch.h"

#include <algorithm>
#include <vector>

namespace cudafilters {

std::shared_ptr<SharedScratch> SharedScratch::join(const Backend& backend,
                                                   const std::string& kind_of_work) {
  struct Set {
    const void* context;
    std::string kind_of_work;
    std::weak_ptr<SharedScratch> scratch;
  };
  static std::mutex sets_lock;
  static std::vector<Set> sets;
  const std::lock_guard lock(sets_lock);
  std::erase_if(sets, [](const Set& set) { return set.scratch.expired(); });

  std::vector<std::shared_ptr<SharedScratch>> own;
  for (const Set& set : sets) {
    if (set.context != backend.context || set.kind_of_work != kind_of_work) continue;
    if (auto scratch = set.scratch.lock()) own.push_back(std::move(scratch));
  }
  if (std::ssize(own) >= kSets)
    return *std::ranges::min_element(own, {}, [](const auto& set) { return set.use_count(); });

  auto scratch = std::make_shared<SharedScratch>();
  if (backend.kind == Backend::Kind::kCuda) scratch->last_turn_ = cuda::make_event();
  sets.push_back({backend.context, kind_of_work, scratch});
  return scratch;
}

SharedScratch::Turn::Turn(SharedScratch* scratch, Stream stream)
    : scratch_(scratch), stream_(stream) {
  if (scratch_ == nullptr) return;
  scratch_->turn_lock_.lock();
  if (scratch_->last_turn_) cuda::queue_wait(scratch_->last_turn_, stream_);
}

SharedScratch::Turn::~Turn() {
  if (scratch_ == nullptr) return;
  if (scratch_->last_turn_) cuda::record(scratch_->last_turn_, stream_);
  scratch_->turn_lock_.unlock();
}

}  // namespace cudafilters
