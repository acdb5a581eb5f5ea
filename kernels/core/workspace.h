// The owner of an algorithm's working memory, on either back end.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "kernels/core/shared_scratch.h"
#include "kernels/core/table.h"

namespace cudafilters {

// A stage asks for all its buffers in one call, and gets them from one allocation for each use.
// They are aligned for any vector, last until the workspace is released, and start as zeros unless
// they are shared scratch.
//
// A memory checker cannot see an overrun from one such buffer into the next. So each buffer is an
// allocation of its own if CUDAFILTERS_SEPARATE_BUFFERS is set.
class Workspace {
 public:
  enum class Use { kHistory, kScratch, kConstants, kReadback };

  // Hands out the buffers of one use.
  class Arena {
   public:
    template <typename T>
    T* array(size_t count) {
      return reinterpret_cast<T*>(take(count * sizeof(T)));
    }
    template <typename T>
    Table<T> table(int width, int height) {
      return {array<T>(static_cast<size_t>(width) * height), width, height};
    }
    template <typename T>
    const T* copy_of(std::span<const T> values) {
      T* copy = array<T>(values.size());
      if (!is_sizing_) workspace_.upload(copy, values, stream_);
      return copy;
    }

   private:
    friend class Workspace;

    Arena(Workspace& workspace, Use use, Stream stream)
        : workspace_(workspace), use_(use), stream_(stream) {}
    std::byte* take(size_t bytes);
    void end_sizing();

    Workspace& workspace_;
    Use use_;
    Stream stream_;
    bool is_sizing_ = true;
    std::byte* memory_ = nullptr;
    size_t capacity_ = 0;
    size_t used_ = 0;
  };

  struct Arenas {
    // For what one frame leaves for the next.
    Arena history;
    // For what no later frame needs.
    Arena scratch;
    // For tables that the host works out and kernels only read.
    Arena constants;
    // For results that kernels write and the host reads. With CUDA this is pinned host memory.
    Arena readback;
  };

  explicit Workspace(Backend::Kind kind, std::shared_ptr<SharedScratch> shared = nullptr)
      : kind_(kind), shared_(std::move(shared)) {}

  // All work that uses shared scratch must be queued on `stream` while the result exists.
  [[nodiscard]] SharedScratch::Turn take_turn(Stream stream) const {
    return {shared_.get(), stream};
  }

  // Calls `lay_out` twice, and it must ask for the same buffers both times. The first call only
  // adds up their sizes, and gets null pointers. The buffers are ready in stream order.
  void allocate(Stream stream, const std::function<void(Arenas&)>& lay_out);
  // Frees every buffer. With CUDA, that waits for the GPU.
  void release() { allocations_.clear(); }

  // Overwrites a buffer in stream order. `values` may be freed as soon as this returns.
  template <typename T>
  void upload(T* buffer, std::span<const T> values, Stream stream) const {
    upload_bytes(buffer, std::as_bytes(values), stream);
  }

  [[nodiscard]] std::vector<std::span<std::byte>> allocations(Use use) const;

 private:
  struct Allocation {
    Use use;
    size_t bytes;
    std::shared_ptr<std::byte> memory;
  };

  std::byte* add_allocation(Use use, size_t bytes, Stream stream);
  [[nodiscard]] std::shared_ptr<std::byte> make_memory(Use use, size_t bytes) const;
  void upload_bytes(void* buffer, std::span<const std::byte> bytes, Stream stream) const;

  Backend::Kind kind_;
  std::shared_ptr<SharedScratch> shared_;
  std::vector<Allocation> allocations_;
};

}  // namespace cudafilters
