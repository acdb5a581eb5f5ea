// Three threads work at once, with a few frames between them:
//
//     the caller's:  Demuxer -> Decoder -> FilterStage::push      other streams -> Muxer
//     GStreamer's:   the elements
//     the writer:    FilterStage::pull -> Encoder -> Muxer
#include "tools/denoise/video/video.h"

#include <atomic>
#include <future>

#include "tools/denoise/video/codec_choice.h"
#include "tools/denoise/video/decoder.h"
#include "tools/denoise/video/encoder.h"
#include "tools/denoise/video/filter_stage.h"
#include "tools/denoise/video/muxer.h"

namespace cudafilters::denoise::video {
namespace {

// Each thread takes one of NVDEC's 32 surfaces. A few keep it busy while a frame is downloaded.
constexpr int kNvdecThreads = 4;
constexpr int kThreadPerCore = 0;

void read_all(const Task& task, Demuxer& input, const Picture& picture, FilterStage& filters,
              Muxer& output) {
  const Av<AVBufferRef> nvdec =
      open_nvdec(task.gpu, input.video().codecpar->codec_id, *picture.first);
  Decoder decoder(task, input, nvdec.get(), nvdec ? kNvdecThreads : kThreadPerCore);
  const auto on_frame = [&](Frame frame) {
    complete(task, picture, input, *frame);
    filters.push(std::move(frame));
  };
  while (Packet packet = input.read()) {
    if (packet->stream_index == input.video().index) {
      decoder.decode(packet.get(), on_frame);
    } else {
      output.write(std::move(packet));
    }
  }
  decoder.decode(nullptr, on_frame);
  filters.push_end();
}

// The video's length in its own time base, or 0 if that is not known.
double length_of(const Demuxer& input) {
  if (input.video().duration > 0) return static_cast<double>(input.video().duration);
  const int64_t length = std::max<int64_t>(input.file().duration, 0);
  return static_cast<double>(av_rescale_q(length, kMicroseconds, input.video().time_base));
}

void write_all(const Task& task, const Picture& picture, double length, FilterStage& filters,
               Encoder& encoder, Muxer& output) {
  while (Frame frame = filters.pull()) {
    if (length > 0)
      task.report.set_fraction_done(static_cast<double>(frame->pts - picture.first->pts) / length);
    output.place(*frame);
    encoder.encode(std::move(frame));
  }
  encoder.finish();
}

}  // namespace

void denoise(const Task& task) {
  capture_libav_log();
  // A failure on either thread abandons the work, and so does a stop unless the input is live.
  std::stop_source abandon;
  std::atomic<bool> is_live = false;
  const std::stop_callback on_stop(task.stop, [&] {
    if (!is_live) abandon.request_stop();
  });

  Demuxer input(task, abandon.get_token());
  const Container container(task);
  const Picture picture = survey(task, input, container);
  is_live = input.is_live();

  auto [codec, losses, notices] = choose_encoder(task, picture, container, *input.video().codecpar);
  Muxer output(task, input, picture, container, *codec, losses);
  accept(task, losses);
  for (const std::string& notice : notices) task.report.notice(notice);

  FilterStage filters(task, picture, input.video().time_base, abandon.get_token());
  Encoder encoder(task, picture, container, *codec,
                  [&, index = input.video().index](Packet packet) {
                    if (abandon.stop_requested()) throw Interrupted();
                    packet->stream_index = index;
                    output.write(std::move(packet));
                  });
  output.start(abandon.get_token());
  std::future<void> writer = std::async(std::launch::async, [&, length = length_of(input)] {
    try {
      write_all(task, picture, length, filters, encoder, output);
    } catch (...) {
      abandon.request_stop();
      throw;
    }
  });
  try {
    read_all(task, input, picture, filters, output);
  } catch (...) {
    // If the work was abandoned already, the writer knows why.
    if (!abandon.request_stop()) writer.get();
    throw;
  }
  writer.get();
  output.finish();
}

}  // namespace cudafilters::denoise::video
