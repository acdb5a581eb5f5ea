#include "kernels/core/workspace.h"

#include <algorithm>
#include <cstdlib>
#include <new>
#include <utility>

#include "kernels/core/cuda/device.h"

namespace cudafilters {
namespace {

// This is the alignment that cudaMalloc gives.
constexpr size_t kAlignment = 256;

bool separates_buffers() { return std::getenv("CUDAFILTERS_SEPARATE_BUFFERS") != nullptr; }

void* allocate_host(size_t bytes) { return ::operator new (bytes, std::align_val_t{kAlignment}); }
void free_host(void* memory) { ::operator delete (memory, std::align_val_t{kAlignment}); }

}  // namespace

std::byte* Workspace::Arena::take(size_t bytes) {
  bytes = std::max<size_t>(bytes, 1);
  const size_t offset = (used_ + kAlignment - 1) / kAlignment * kAlignment;
  used_ = offset + bytes;
  if (is_sizing_) return nullptr;
  if (used_ > capacity_) throw Error("A stage took more working memory than it had reserved");
  return memory_ != nullptr ? memory_ + offset : workspace_.add_allocation(use_, bytes, stream_);
}

void Workspace::Arena::end_sizing() {
  is_sizing_ = false;
  capacity_ = std::exchange(used_, 0);
  if (capacity_ > 0 && !separates_buffers())
    memory_ = workspace_.add_allocation(use_, capacity_, stream_);
}

void Workspace::allocate(Stream stream, const std::function<void(Arenas&)>& lay_out) {
  Arenas arenas{{*this, Use::kHistory, stream},
                {*this, Use::kScratch, stream},
                {*this, Use::kConstants, stream},
                {*this, Use::kReadback, stream}};
  lay_out(arenas);
  for (Arena* arena : {&arenas.history, &arenas.scratch, &arenas.constants, &arenas.readback})
    arena->end_sizing();
  lay_out(arenas);
}

std::shared_ptr<std::byte> Workspace::make_memory(Use use, size_t bytes) const {
  const auto own = [](void* memory, void (*free)(void*)) {
    return std::shared_ptr<std::byte>(static_cast<std::byte*>(memory), free);
  };
  if (kind_ == Backend::Kind::kCpu) return own(allocate_host(bytes), free_host);
  if (use == Use::kReadback) return own(cuda::allocate_pinned(bytes), cuda::free_pinned);
  return own(cuda::allocate_device(bytes), cuda::free_device);
}

std::byte* Workspace::add_allocation(Use use, size_t bytes, Stream stream) {
  const auto make = [&] { return make_memory(use, bytes); };
  const bool is_shared = shared_ && use == Use::kScratch;
  const auto is_alike = [&](const Allocation& other) {
    return other.use == use && other.bytes == bytes;
  };
  allocations_.push_back(
      {use, bytes,
       is_shared ? shared_->block(bytes, std::ranges::count_if(allocations_, is_alike), make)
                 : make()});
  std::byte* memory = allocations_.back().memory.get();
  // Another workspace may be using a shared block.
  if (is_shared) return memory;
  if (kind_ == Backend::Kind::kCuda && use != Use::kReadback) {
    cuda::clear(memory, bytes, stream);
  } else {
    std::fill_n(memory, bytes, std::byte{});
  }
  return memory;
}

void Workspace::upload_bytes(void* buffer, std::span<const std::byte> bytes, Stream stream) const {
  if (kind_ == Backend::Kind::kCuda) return cuda::upload(buffer, bytes, stream);
  std::copy(bytes.begin(), bytes.end(), static_cast<std::byte*>(buffer));
}

std::vector<std::span<std::byte>> Workspace::allocations(Use use) const {
  std::vector<std::span<std::byte>> found;
  for (const Allocation& allocation : allocations_) {
    if (allocation.use == use) found.emplace_back(allocation.memory.get(), allocation.bytes);
  }
  return found;
}

}  // namespace cudafilters
