#include "kernels/core/cpu/threads.h"

#include <tbb/info.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <climits>

namespace cudafilters::cpu {

struct Threads::Arena : tbb::task_arena {
  using task_arena::task_arena;
};

Threads::Threads(int wanted)
    : size_(wanted == 1
                ? 1
                : std::min(wanted > 0 ? wanted : INT_MAX, tbb::info::default_concurrency())),
      arena_(size_ > 1 ? std::make_unique<Arena>(size_) : nullptr) {}

Threads::~Threads() = default;

void Threads::in_parallel(int count, const std::function<void(int, int)>& work) {
  arena_->execute([&] {
    tbb::parallel_for(0, count,
                      [&](int item) { work(item, tbb::this_task_arena::current_thread_index()); });
  });
}

}  // namespace cudafilters::cpu
