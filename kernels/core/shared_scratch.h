// Scratch memory that several workspaces take turns with.
//
// A GPU is full with a few frames under way, so many cameras need only a few sets of scratch.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "kernels/core/cuda/device.h"

namespace cudafilters {

class SharedScratch {
 public:
  using Block = std::shared_ptr<std::byte>;

  // This many frames of one kind of work can be under way at once.
  static constexpr int kSets = 3;

  // Returns the set with the fewest users, of those for the back end's context and this kind of
  // work. Users of one kind should need much the same blocks, and turns of much the same length.
  static std::shared_ptr<SharedScratch> join(const Backend& backend,
                                             const std::string& kind_of_work);

  // While this exists, its holder alone may queue work that uses the memory. That work waits for
  // the turns before it, and finds their leftovers.
  class Turn {
   public:
    // `scratch` may be null.
    Turn(SharedScratch* scratch, Stream stream);
    ~Turn();
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;

   private:
    SharedScratch* scratch_;
    Stream stream_;
  };

  // Returns the block of this size and number, and calls make() for it if nobody holds it.
  template <typename Make>
  Block block(size_t bytes, size_t number, Make make) {
    const std::lock_guard lock(blocks_lock_);
    std::weak_ptr<std::byte>& known = blocks_[{bytes, number}];
    Block found = known.lock();
    if (!found) known = found = make();
    return found;
  }

 private:
  std::mutex turn_lock_;
  cuda::Event last_turn_;  // null on the CPU

  std::mutex blocks_lock_;
  std::map<std::pair<size_t, size_t>, std::weak_ptr<std::byte>> blocks_;
};

}  // namespace cudafilters
