// Takes each frame of one negotiated format to the back end and back.
#pragma once

#include <functional>

#include "gst/frame.h"

namespace cudafilters {

// An element's algorithm, for pictures of one shape. With CUDA, the context is current in every
// call, the destructor included.
class Processor {
 public:
  virtual ~Processor() = default;

  // The images lie in the back end's memory. CUDA work is only queued on `stream`.
  virtual void process(const Image& in, const Image& out, Stream stream) = 0;
  // The work has finished, unless the frame goes on downstream on the same CUDA stream. Of two
  // fields, only the first one's processor is told.
  virtual void after_frame() {}
};

class Runner {
 public:
  using MakeProcessor = std::function<std::unique_ptr<Processor>()>;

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
  void process(const Frame& in, const Frame& out, bool interlaced, Stream stream);

  GstVideoInfo info_;
  Frame::Place backend_place_;
  std::shared_ptr<Device> device_;
  MakeProcessor make_processor_;
  // Made when first needed: for the two fields, and for whole frames.
  std::array<std::unique_ptr<Processor>, 3> processors_;
  std::optional<StagingFrame> staged_in_, staged_out_;
  SharedStream busy_stream_;
};

}  // namespace cudafilters
