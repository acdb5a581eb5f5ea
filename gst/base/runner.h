// Runs an element's processors on the frames of one negotiated format. It maps the buffers, picks
// the CUDA stream, stages frames that are not in the back end's memory, and splits fields.
#pragma once

#include <functional>

#include "gst/base/processor.h"
#include "gst/memory/frame.h"

namespace cudafilters {

class Runner {
 public:
  using MakeProcessor = std::function<std::unique_ptr<Processor>(Field)>;

  // How an interlaced frame is processed.
  enum class Fields { kApart, kTogether };

  // `device` may be null when the back end is the CPU and no frame is CUDAMemory.
  Runner(const GstVideoInfo& info, Fields fields, Backend::Kind backend,
         std::shared_ptr<Device> device, MakeProcessor make_processor);
  ~Runner();
  Runner(const Runner&) = delete;
  Runner& operator=(const Runner&) = delete;

  [[nodiscard]] const GstVideoInfo& info() const { return info_; }

  void transform(GstBuffer* in_buffer, GstBuffer* out_buffer);
  // Shows the processor a frame that passes through. `out_buffer` only takes its metas.
  void analyse(GstBuffer* in_buffer, GstBuffer* out_buffer);
  // Waits for work that is still queued.
  void drain();
  // Resets every processor.
  void reset();

 private:
  Stream choose_stream(const SharedStream& theirs);
  // Returns `in`, or a copy of its first `planes` if it is not in the back end's memory. Work that
  // is queued on `stream` afterwards may read the result.
  const Frame& stage_input(GstBuffer* buffer, const MappedFrame& in, guint planes, Stream stream);
  const Frame& staging(std::optional<StagingFrame>& frame, Stream stream);
  Processor& processor_for(Field field);
  Processor* process(const Task& frame, Field field);

  GstVideoInfo info_;
  Fields fields_;
  Frame::Place backend_place_;
  std::shared_ptr<Device> device_;
  MakeProcessor make_processor_;
  // Made when first needed: one for each Field.
  std::array<std::unique_ptr<Processor>, 3> processors_;
  std::optional<StagingFrame> staged_in_, staged_out_;
  SharedStream busy_stream_;  // that has work of ours which nobody has waited for yet
  Stream logged_stream_ = nullptr;
};

}  // namespace cudafilters
