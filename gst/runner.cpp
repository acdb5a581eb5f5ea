#include "gst/runner.h"

#include <utility>

namespace cudafilters {
namespace {

bool is_interlaced(const GstVideoInfo& info, GstBuffer* buffer) {
  return info.interlace_mode == GST_VIDEO_INTERLACE_MODE_INTERLEAVED ||
         (info.interlace_mode == GST_VIDEO_INTERLACE_MODE_MIXED &&
          GST_BUFFER_FLAG_IS_SET(buffer, GST_VIDEO_BUFFER_FLAG_INTERLACED));
}

}  // namespace

Runner::Runner(const GstVideoInfo& info, Backend::Kind backend, std::shared_ptr<Device> device,
               MakeProcessor make_processor)
    : info_(info),
      backend_place_(backend == Backend::Kind::kCuda ? Frame::Place::kDevice : Frame::Place::kHost),
      device_(std::move(device)),
      make_processor_(std::move(make_processor)) {}

Runner::~Runner() {
  try {
    drain();
  } catch (const Error& error) {
    GST_WARNING("while stopping: %s", error.what());
  }
  const Device::Scope scope(device_.get());
  processors_ = {};
}

void Runner::drain() {
  const SharedStream stream = std::exchange(busy_stream_, {});
  if (stream.handle != nullptr) device_->wait(stream.handle);
}

void Runner::run(GstBuffer* in_buffer, GstBuffer* out_buffer) {
  const Device::Scope scope(device_.get());
  MappedFrame in(in_buffer, info_, GST_MAP_READ, device_.get());
  MappedFrame out(out_buffer, info_, GST_MAP_WRITE, device_.get());
  const bool on_cpu = backend_place_ == Frame::Place::kHost;
  const bool stage_in = in.place != backend_place_;
  const bool stage_out = out.place != backend_place_;

  Stream stream = on_cpu && !stage_in && !stage_out ? nullptr : choose_stream(in, out);
  if (in.place != Frame::Place::kHost && in.stream.handle != stream)
    device_->wait_for_writer(in_buffer);
  const Frame& source = stage_in ? staging(staged_in_, stream) : in;
  const Frame& target = stage_out ? staging(staged_out_, stream) : out;

  if (stage_in) queue_copy(info_, in, source, *device_, stream);
  if (stage_in && on_cpu) device_->wait(stream);
  const bool interlaced = is_interlaced(info_, in_buffer);
  const Task frame{as_image(info_, source.planes), as_image(info_, target.planes), in_buffer,
                   stream};
  Processor* first = process(frame, interlaced ? Part::kEvenRows : Part::kFrame);
  if (interlaced && info_.height > 1) process(frame, Part::kOddRows);
  if (stage_out) queue_copy(info_, target, out, *device_, stream);

  // When both neighbours use our stream, it keeps their work in order with ours.
  if (on_cpu || in.stream.handle != stream || out.stream.handle != stream) drain();
  first->after_frame();
}

Stream Runner::choose_stream(MappedFrame& in, MappedFrame& out) {
  SharedStream& theirs = out.stream.owner ? out.stream : in.stream;
  SharedStream chosen =
      theirs.owner ? SharedStream{std::move(theirs.owner), theirs.handle} : device_->own_stream();
  // The last frame's work may still be using our memory.
  if (chosen.handle != busy_stream_.handle) drain();
  busy_stream_ = std::move(chosen);
  return busy_stream_.handle;
}

const Frame& Runner::staging(std::optional<StagingFrame>& frame, Stream stream) {
  return frame ? *frame : frame.emplace(info_, backend_place_, *device_, stream);
}

Processor* Runner::process(const Task& frame, Part part) {
  std::unique_ptr<Processor>& processor = processors_[static_cast<int>(part)];
  if (!processor) processor = make_processor_(part);
  processor->process({frame.in.part(part), frame.out.part(part), frame.source, frame.stream});
  return processor.get();
}

}  // namespace cudafilters
