// Takes each frame of one negotiated format to the back end and back.
#pragma once

#include <functional>

#include "gst/memory/frame.h"

namespace cudafilters {

// A frame, or one field of it.
struct Task {
  // In the back end's memory. When a frame passes through an analyser, `out` is empty, and of `in`
  // only luma or the colours are there.
  Image in, out;
  GstBuffer* source;           // for its metas
  GstBuffer* target;           // which is writable, to add some
  const SharedStream& stream;  // CUDA work is only queued on it
  const std::shared_ptr<Device>& device;
};

// An element's algorithm, for pictures of one shape. With CUDA, the context is current in every
// call but reset(), the destructor included.
class Processor {
 public:
  virtual ~Processor() = default;

  virtual void process(const Task& task) = 0;
  // The work has finished, unless the frame goes on downstream on the same CUDA stream. Of two
  // fields, only the first one's processor is told.
  virtual void after_frame() {}
  // The next frame does not follow the last.
  virtual void reset() {}
};

class Runner {
 public:
  using MakeProcessor = std::function<std::unique_ptr<Processor>(Field)>;

  enum class Fields { kApart, kTogether };

  // `device` may be null when the back end is the CPU and no frame is CUDAMemory.
  Runner(const GstVideoInfo& info, Fields fields, Backend::Kind backend,
         std::shared_ptr<Device> device, MakeProcessor make_processor);
  ~Runner();
  Runner(const Runner&) = delete;
  Runner& operator=(const Runner&) = delete;

  [[nodiscard]] const GstVideoInfo& info() const { return info_; }

  void run(GstBuffer* in_buffer, GstBuffer* out_buffer);
  // For a buffer that passes through.
  void inspect(GstBuffer* in_buffer, GstBuffer* out_buffer);
  // Waits for work that is still queued.
  void drain();
  // Tells every processor.
  void reset();

 private:
  Stream choose_stream(const SharedStream& theirs);
  // The frame in the back end's memory, of which the first `planes` are there in stream order.
  const Frame& fetch(GstBuffer* buffer, const MappedFrame& in, guint planes, Stream stream);
  const Frame& staging(std::optional<StagingFrame>& frame, Stream stream);
  Processor* process(const Task& frame, Field field);

  GstVideoInfo info_;
  Fields fields_;
  Frame::Place backend_place_;
  std::shared_ptr<Device> device_;
  MakeProcessor make_processor_;
  // Made when first needed: one for each Field.
  std::array<std::unique_ptr<Processor>, 3> processors_;
  std::optional<StagingFrame> staged_in_, staged_out_;
  SharedStream busy_stream_;
};

}  // namespace cudafilters
