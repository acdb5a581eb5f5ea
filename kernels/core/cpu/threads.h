// A bounded share of the process's worker threads.
#pragma once

#include <tbb/info.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <climits>

namespace cudafilters::cpu {

class Threads {
 public:
  // 0, or more than there are cores, is every core.
  explicit Threads(int wanted)
      : size_(std::min(wanted > 0 ? wanted : INT_MAX, tbb::info::default_concurrency())),
        arena_(size_) {}

  [[nodiscard]] int size() const { return size_; }

  // Calls work(item, slot) for each item below `count`. Calls that run together differ in slot,
  // which is below size() and so can index scratch memory.
  template <typename Work>
  void for_each(int count, const Work& work) {
    if (size_ == 1 || count == 1) {
      for (int item = 0; item < count; item++) work(item, 0);
      return;
    }
    arena_.execute([&] {
      tbb::parallel_for(
          0, count, [&](int item) { work(item, tbb::this_task_arena::current_thread_index()); });
    });
  }

 private:
  int size_;
  tbb::task_arena arena_;
};

}  // namespace cudafilters::cpu
