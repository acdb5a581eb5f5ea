// The GPU, as GStreamer shares it. Only device.cpp sees libgstcuda, whose versions differ.
#pragma once

#include <gst/video/video.h>

#include <memory>
#include <optional>

#include "gst/owned.h"
#include "kernels/core/backend.h"

namespace cudafilters {

constexpr const char* kCudaMemoryFeature = "memory:CUDAMemory";

// Whether this build can use CUDAMemory at all, and whether it can on this machine.
extern const bool kCudaMemoryIsBuilt;
bool have_gpu();

// A CUDA stream, kept alive. From GStreamer 1.24 on, memory can say which one writes it.
struct SharedStream {
  Owned<GstMiniObject> owner;
  Stream handle = nullptr;

  [[nodiscard]] SharedStream shared() const {
    return {Owned<GstMiniObject>(owner ? gst_mini_object_ref(owner.get()) : nullptr), handle};
  }
};

struct CudaBuffer {
  int map_flag;  // that makes a map give device addresses; GstMapFlags cannot hold it
  GstVideoInfo layout;
  bool is_foreign;      // from another context, perhaps on another GPU
  SharedStream stream;  // empty when it has none, or is foreign
};

struct Rows {
  uint8_t* data;
  ptrdiff_t stride;
  bool on_device;
};

// One CUDA context. Methods throw Error.
class Device {
 public:
  // Keeps the context current on this thread, as kernels and their destructors need. Null is fine.
  class Scope {
   public:
    explicit Scope(const Device* device) : device_(device) {
      if (device_ != nullptr) device_->push();
    }
    ~Scope() {
      if (device_ != nullptr) device_->pop();
    }
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;

   private:
    const Device* device_;
  };

  virtual ~Device() = default;

  [[nodiscard]] virtual SharedStream own_stream() const = 0;
  virtual void wait(Stream stream) const = 0;
  virtual void queue_copy(Rows from, Rows to, int row_bytes, int rows, Stream stream) const = 0;

  // Both keep the context alive.
  [[nodiscard]] virtual std::shared_ptr<uint8_t> allocate(size_t bytes) const = 0;
  [[nodiscard]] virtual std::shared_ptr<uint8_t> allocate_pinned(size_t bytes) const = 0;

  // Empty unless the buffer is CUDAMemory, which caps do not guarantee.
  [[nodiscard]] virtual std::optional<CudaBuffer> inspect(GstBuffer* buffer) const = 0;
  virtual void wait_for_writer(GstBuffer* cuda_buffer) const = 0;

  [[nodiscard]] virtual Owned<GstBufferPool> new_pool() const = 0;
  // Has a pool's memory use the stream of `neighbour`, if that has one, or else ours.
  virtual void choose_stream(GstStructure* config, GstBufferPool* neighbour) const = 0;
  [[nodiscard]] virtual bool owns(GstBufferPool* pool) const = 0;

  virtual bool answer_context_query(GstElement* element, GstQuery* query) const = 0;

 private:
  virtual void push() const = 0;
  virtual void pop() const = 0;
};

// Takes the context that the application or the pipeline has for this GPU (-1 is any), or makes
// one.
std::shared_ptr<Device> open_device(GstElement* element, int device_id);
// For GstElement::set_context, through which open_device() gets its answers.
void offer_context(GstElement* element, GstContext* context);

}  // namespace cudafilters
