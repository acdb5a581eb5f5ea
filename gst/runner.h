// Takes each frame of one negotiated format to the back end and back.
#pragma once

#include <functional>

#include "gst/frame.h"

namespace cudafilters {

// A frame, or one field of it.
struct Task {
  Image in, out;      // in the back end's memory
  GstBuffer* source;  // for its metas
  Stream stream;      // CUDA work is only queued on it
};

// An element's algorithm, for pictures of one shape. With CUDA, the context is current in every
// call, the destructor included.
class Processor {
 public:
  virtual ~Processor() = default;

  virtual void process(const Task& task) = 0;
  // The work has finished, unless the frame goes on downstream on the same CUDA stream. Of two
  // fields, only the first one's processor is told.
  virtual void after_frame() {}
};

class Runner {
 public:
  using MakeProcessor = std::function<std::unique_ptr<Processor>(Part)>;

  // `device` may be null when the back end is the CPU and no frame is CUDAMemory.
  Runner(const GstVideoInfo& info, Backend::Kind backend, std::shared_ptr<Device> device,
         MakeProcessor make_processor);
  ~Runner();
  Runner(const Runner&) = delete;
  Runner& operator=(const Runner&) = delete;

  [[nodiscard]] const GstVideoInfo& info() const { return info_; }

  void run(GstBuffer* in_buffer, GstBuffer* out_buffer);
  // Waits for work that is still queued.
  void drain();

 private:
  Stream choose_stream(MappedFrame& in, MappedFrame& out);
  const Frame& staging(std::optional<StagingFrame>& frame, Stream stream);
  Processor* process(const Task& frame, Part part);

  GstVideoInfo info_;
  Frame::Place backend_place_;
  std::shared_ptr<Device> device_;
  MakeProcessor make_processor_;
  // Made when first needed: one for each Part.
  std::array<std::unique_ptr<Processor>, 3> processors_;
  std::optional<StagingFrame> staged_in_, staged_out_;
  SharedStream busy_stream_;
};

}  // namespace cudafilters
