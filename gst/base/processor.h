// What an element implements to have its algorithm run on each frame.
#pragma once

#include "gst/memory/device.h"
#include "kernels/core/image.h"

namespace cudafilters {

// What stays the same for the life of a Processor.
struct Setup {
  GstVideoInfo info;  // of the whole frame, even if the processor gets one field
  Field field;
  Backend backend;
};

// One frame, or one field of it, to process.
struct Task {
  // Both are in the back end's memory. When a frame passes through an analyser, `out` is empty and
  // only the first memory plane of `in` may be read, which holds luma or packed RGB, unless the
  // processor reads_chroma().
  Image in, out;
  GstBuffer* in_buffer;        // to read metas from
  GstBuffer* out_buffer;       // writable, to add metas to
  const SharedStream& stream;  // CUDA work is queued on it, and the caller waits if it has to
  const std::shared_ptr<Device>& device;
};

// An element's algorithm, for pictures of one format and size. With CUDA, the context is current in
// every call but reset(), and in the destructor.
class Processor {
 public:
  virtual ~Processor() = default;

  virtual void process(const Task& task) = 0;
  // For an analyser: whether it needs every plane of the next frame.
  [[nodiscard]] virtual bool reads_chroma() const { return false; }
  // Called once for each frame; for a frame split into fields, on the top field's processor. The
  // GPU has finished by then, unless both neighbours share our CUDA stream.
  virtual void after_frame() {}
  // Drops what was kept from earlier frames, because the next frame does not follow them.
  virtual void reset() {}
};

}  // namespace cudafilters
