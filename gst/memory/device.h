// The GPU, as GStreamer shares it. Only device.cpp sees libgstcuda, whose versions differ.
#pragma once

#include <gst/video/video.h>

#include <memory>
#include <optional>

#include "gst/owned.h"
#include "kernels/core/backend.h"

namespace cudafilters {

constexpr const char* kCudaMemoryFeature = "memory:CUDAMemory";

inline bool is_cuda_memory(const GstCaps* fixed_caps) {
  return gst_caps_features_contains(gst_caps_get_features(fixed_caps, 0), kCudaMemoryFeature) !=
         FALSE;
}

// False in a build without CUDA.
extern const bool kCudaMemoryIsBuilt;
// Whether this build and this machine can both use CUDAMemory.
bool have_gpu();

// A CUDA stream, with a reference to the GstCudaStream that owns it. GStreamer has that type from
// 1.24 on, where each CUDAMemory can name the stream that writes it. Before that `owner` is null.
struct SharedStream {
  Owned<GstMiniObject> owner;
  Stream handle = nullptr;

  [[nodiscard]] SharedStream shared() const {
    return {Owned<GstMiniObject>(owner ? gst_mini_object_ref(owner.get()) : nullptr), handle};
  }
};

struct CudaBuffer {
  int map_flag;  // GST_MAP_CUDA, which is outside the range of GstMapFlags
  GstVideoInfo layout;
  bool is_foreign;      // from another context, perhaps on another GPU
  SharedStream stream;  // empty if the memory names no stream, or is foreign
};

// One side of a two-dimensional copy.
struct Rows {
  uint8_t* data;
  ptrdiff_t stride;
  bool on_device;
};

// One CUDA context. Methods throw Error.
class Device {
 public:
  // Keeps the context current on this thread, as kernels and their destructors need. A null device
  // is ignored.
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

  // Devices that use the same CUDA context return the same pointer.
  [[nodiscard]] virtual const void* identity() const = 0;
  [[nodiscard]] virtual SharedStream own_stream() const = 0;
  virtual void wait(Stream stream) const = 0;
  virtual void queue_copy(Rows from, Rows to, int row_bytes, int rows, Stream stream) const = 0;

  // Device memory, and page-locked host memory. Each block keeps the context alive.
  [[nodiscard]] virtual std::shared_ptr<uint8_t> allocate(size_t bytes) const = 0;
  [[nodiscard]] virtual std::shared_ptr<uint8_t> allocate_pinned(size_t bytes) const = 0;

  // Empty unless the buffer is CUDAMemory. A buffer may be system memory even under CUDAMemory
  // caps.
  [[nodiscard]] virtual std::optional<CudaBuffer> inspect(GstBuffer* buffer) const = 0;
  virtual void wait_for_writer(GstBuffer* cuda_buffer) const = 0;

  [[nodiscard]] virtual Owned<GstBufferPool> new_pool() const = 0;
  // Sets the CUDA stream in a pool's config: the stream of `neighbour` if it has one, or else ours.
  virtual void choose_stream(GstStructure* config, GstBufferPool* neighbour) const = 0;
  // Whether this is a CUDA pool on our context.
  [[nodiscard]] virtual bool owns(GstBufferPool* pool) const = 0;

  virtual bool answer_context_query(GstElement* element, GstQuery* query) const = 0;

 private:
  virtual void push() const = 0;
  virtual void pop() const = 0;
};

// Shares the context that the application or the pipeline has for this GPU, or else makes one. A
// `device_id` of -1 takes any GPU.
std::shared_ptr<Device> open_device(GstElement* element, int device_id);
// Call this from GstElement::set_context, which is how a shared context reaches open_device().
void offer_context(GstElement* element, GstContext* context);

}  // namespace cudafilters
