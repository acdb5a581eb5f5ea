#include "gst/base/runner.h"

#include <algorithm>
#include <utility>

GST_DEBUG_CATEGORY_EXTERN(cudafilters_debug);
#define GST_CAT_DEFAULT cudafilters_debug

namespace cudafilters {
namespace {

bool is_interlaced(const GstVideoInfo& info, GstBuffer* buffer) {
  return info.interlace_mode == GST_VIDEO_INTERLACE_MODE_INTERLEAVED ||
         (info.interlace_mode == GST_VIDEO_INTERLACE_MODE_MIXED &&
          GST_BUFFER_FLAG_IS_SET(buffer, GST_VIDEO_BUFFER_FLAG_INTERLACED));
}

// CUDA kernels may compute offsets as unsigned, so a frame with a negative stride is staged.
bool is_bottom_up_on_device(const Frame& frame, guint planes) {
  return frame.place != Frame::Place::kHost &&
         std::any_of(frame.planes.stride.begin(), frame.planes.stride.begin() + planes,
                     [](ptrdiff_t stride) { return stride < 0; });
}

}  // namespace

Runner::Runner(const GstVideoInfo& info, Fields fields, Backend::Kind backend,
               std::shared_ptr<Device> device, MakeProcessor make_processor)
    : info_(info),
      fields_(fields),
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

void Runner::reset() {
  for (const std::unique_ptr<Processor>& processor : processors_)
    if (processor) (*processor).reset();
}

void Runner::transform(GstBuffer* in_buffer, GstBuffer* out_buffer) {
  const Device::Scope scope(device_.get());
  const MappedFrame in(in_buffer, info_, GST_MAP_READ, device_.get());
  const MappedFrame out(out_buffer, info_, GST_MAP_WRITE, device_.get());
  const bool on_cpu = backend_place_ == Frame::Place::kHost;
  const bool stage_out = out.place != backend_place_;
  const guint planes = info_.finfo->n_planes;

  Stream stream = on_cpu && in.place == backend_place_ && !stage_out
                      ? nullptr
                      : choose_stream(out.stream.owner ? out.stream : in.stream);
  const Frame& source = stage_input(in_buffer, in, planes, stream);
  const Frame& target = stage_out ? staging(staged_out_, stream) : out;
  const Task frame{as_image(info_, source.planes),
                   as_image(info_, target.planes),
                   in_buffer,
                   out_buffer,
                   busy_stream_,
                   device_};
  const bool by_fields = fields_ == Fields::kApart && is_interlaced(info_, in_buffer);
  Processor* first = process(frame, by_fields ? Field::kTop : Field::kFrame);
  if (by_fields && info_.height > 1) process(frame, Field::kBottom);
  if (stage_out) queue_copy(info_, planes, target, out, *device_, stream);

  // There is no need to wait when both neighbours use our stream, which orders their work and ours.
  if (on_cpu || in.stream.handle != stream || out.stream.handle != stream) drain();
  if (out.place == Frame::Place::kHost && has_default_layout(out_buffer, info_))
    fill_spare_chroma_row(info_, out);
  first->after_frame();
}

void Runner::analyse(GstBuffer* in_buffer, GstBuffer* out_buffer) {
  const Device::Scope scope(device_.get());
  const MappedFrame in(in_buffer, info_, GST_MAP_READ, device_.get());
  const bool on_cpu = backend_place_ == Frame::Place::kHost;
  Stream stream = on_cpu && in.place == backend_place_ ? nullptr : choose_stream(in.stream);
  // Only in YUV does the first plane hold all of the brightness.
  const bool reads_all =
      GST_VIDEO_INFO_IS_RGB(&info_) || processor_for(Field::kFrame).reads_chroma();
  const guint planes = reads_all ? info_.finfo->n_planes : 1;
  const Frame& source = stage_input(in_buffer, in, planes, stream);
  Processor* processor =
      process({as_image(info_, source.planes), {}, in_buffer, out_buffer, busy_stream_, device_},
              Field::kFrame);
  if (on_cpu || in.stream.handle != stream) drain();
  processor->after_frame();
}

const Frame& Runner::stage_input(GstBuffer* buffer, const MappedFrame& in, guint planes,
                                 Stream stream) {
  if (in.place != Frame::Place::kHost && in.stream.handle != stream)
    device_->wait_for_writer(buffer);
  if (in.place == backend_place_ && !is_bottom_up_on_device(in, planes)) return in;
  const Frame& staged = staging(staged_in_, stream);
  queue_copy(info_, planes, in, staged, *device_, stream);
  if (backend_place_ == Frame::Place::kHost) device_->wait(stream);
  return staged;
}

Stream Runner::choose_stream(const SharedStream& theirs) {
  SharedStream chosen = theirs.owner ? theirs.shared() : device_->own_stream();
  // The last frame's work may still be using our memory, and another stream would not wait for it.
  if (chosen.handle != busy_stream_.handle) drain();
  if (std::exchange(logged_stream_, chosen.handle) != chosen.handle)
    GST_DEBUG("working on CUDA stream %p, which is %s", chosen.handle,
              theirs.owner ? "the frames'" : "our own");
  busy_stream_ = std::move(chosen);
  return busy_stream_.handle;
}

const Frame& Runner::staging(std::optional<StagingFrame>& frame, Stream stream) {
  if (frame) return *frame;
  GST_DEBUG("staging the %s, since the %s cannot use it where it is",
            &frame == &staged_in_ ? "input" : "output",
            backend_place_ == Frame::Place::kHost ? "CPU" : "GPU");
  return frame.emplace(info_, backend_place_, *device_, stream);
}

Processor& Runner::processor_for(Field field) {
  std::unique_ptr<Processor>& processor = processors_[static_cast<int>(field)];
  if (!processor) processor = make_processor_(field);
  return *processor;
}

Processor* Runner::process(const Task& frame, Field field) {
  Processor& processor = processor_for(field);
  processor.process({frame.in.field(field), frame.out.field(field), frame.in_buffer,
                     frame.out_buffer, frame.stream, frame.device});
  return &processor;
}

}  // namespace cudafilters
