// A bounded share of the process's worker threads.
#pragma once

#include <functional>
#include <memory>

namespace cudafilters::cpu {

class Threads {
 public:
  // 0, or more than there are cores, is every core.
  explicit Threads(int wanted);
  ~Threads();
  Threads(const Threads&) = delete;
  Threads& operator=(const Threads&) = delete;

  [[nodiscard]] int size() const { return size_; }

  // Calls work(item, slot) for each item below `count`. Calls that run at the same time have
  // different slots, all below size(), so a slot can index each thread's scratch memory.
  template <typename Work>
  void for_each(int count, const Work& work) {
    if (size_ > 1 && count > 1) return in_parallel(count, std::cref(work));
    for (int item = 0; item < count; item++) work(item, 0);
  }

 private:
  struct Arena;

  void in_parallel(int count, const std::function<void(int, int)>& work);

  int size_;
  std::unique_ptr<Arena> arena_;
};

}  // namespace cudafilters::cpu
