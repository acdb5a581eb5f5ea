// Times an element in a pipeline on one frame from standard input.
//
//   bench-pipeline cuda|system ELEMENT FORMAT WIDTH HEIGHT [PROPERTY=VALUE]...
//
// Like a decoder, the source fills buffers from the pool that the element proposes. It prints the
// frames a second, and the bytes a pixel of GPU memory that the element takes, output pool
// included.

#include <chrono>
#include <iostream>
#include <span>

#include "kernels/backend.h"
#include "tests/bench/timing.h"
#include "tests/support/gpu.h"

namespace cudafilters::test {
namespace {

constexpr int kFrames = 6000;
// More than the L2 cache holds, as in a real stream.
constexpr int kDistinctBuffers = 32;
constexpr double kFreshNoise = 8;

void wait_for_eos(GstElement* pipeline) {
  const Owned<GstBus> bus(gst_element_get_bus(pipeline));
  const Owned<GstMessage> end(
      gst_bus_timed_pop_filtered(bus.get(), GST_CLOCK_TIME_NONE,
                                 static_cast<GstMessageType>(GST_MESSAGE_EOS | GST_MESSAGE_ERROR)));
  if (GST_MESSAGE_TYPE(end.get()) != GST_MESSAGE_EOS) throw Error("the pipeline failed");
}

std::vector<Owned<GstBuffer>> fill_from_proposed_pool(GstPad* sink, GstCaps* caps,
                                                      const Picture& picture) {
  GstSegment segment;
  gst_segment_init(&segment, GST_FORMAT_TIME);
  gst_pad_send_event(sink, gst_event_new_stream_start("bench"));
  gst_pad_send_event(sink, gst_event_new_caps(caps));
  gst_pad_send_event(sink, gst_event_new_segment(&segment));
  const Owned<GstQuery> query(gst_query_new_allocation(caps, TRUE));
  if (gst_pad_query(sink, query.get()) == FALSE) throw Error("the element proposed no pool");
  GstBufferPool* proposed = nullptr;
  gst_query_parse_nth_allocation_pool(query.get(), 0, &proposed, nullptr, nullptr, nullptr);
  const Owned<GstBufferPool> pool(proposed);
  gst_buffer_pool_set_active(proposed, TRUE);

  std::vector<Owned<GstBuffer>> buffers;
  for (int i = 0; i < kDistinctBuffers; i++) {
    GstBuffer* buffer = nullptr;
    if (gst_buffer_pool_acquire_buffer(proposed, &buffer, nullptr) != GST_FLOW_OK)
      throw Error("the pool ran dry");
    buffers.emplace_back(buffer);
    // A frame that repeats the last would save the denoiser some work.
    const Picture own = picture.with_noise(kFreshNoise, i + 1);
    if (gpu::context_of(buffer) != nullptr) {
      gpu::upload(own, buffer);
    } else {
      gst_buffer_fill(buffer, 0, own.bytes().data(), own.bytes().size());
    }
  }
  gst_buffer_pool_set_active(proposed, FALSE);
  return buffers;
}

GstElement* add_filter_and_sink(GstElement* pipeline, const std::string& name,
                                std::span<const std::string> settings) {
  GstElement* filter = gst_element_factory_make(name.c_str(), nullptr);
  if (filter == nullptr) throw Error(name + " was not found: set GST_PLUGIN_PATH");
  gst_util_set_object_arg(G_OBJECT(filter), "backend", "cuda");
  for (const std::string& setting : settings) {
    const size_t equals = setting.find('=');
    gst_util_set_object_arg(G_OBJECT(filter), setting.substr(0, equals).c_str(),
                            setting.substr(equals + 1).c_str());
  }
  GstElement* sink = gst_element_factory_make_full("fakesink", "async", FALSE, "enable-last-sample",
                                                   FALSE, nullptr);
  gst_bin_add_many(GST_BIN(pipeline), filter, sink, nullptr);
  gst_element_link(filter, sink);
  return filter;
}

void run(const std::vector<std::string>& words) {
  const Picture picture = read_frame(std::span(words).subspan(2));
  const Owned<GstCaps> caps(gst_video_info_to_caps(&picture.info()));
  if (words.at(0) == "cuda")
    gst_caps_set_features_simple(caps.get(), gst_caps_features_from_string("memory:CUDAMemory"));

  const Owned<GstElement> pipeline(GST_ELEMENT(gst_object_ref_sink(gst_pipeline_new(nullptr))));
  GstElement* filter = add_filter_and_sink(pipeline.get(), words[1], std::span(words).subspan(5));
  gpu::give_context(pipeline.get(), gpu::context());
  if (gst_element_set_state(pipeline.get(), GST_STATE_PLAYING) == GST_STATE_CHANGE_FAILURE)
    throw Error("the element cannot use the GPU");

  const Owned<GstPad> sink(gst_element_get_static_pad(filter, "sink"));
  const std::vector<Owned<GstBuffer>> buffers =
      fill_from_proposed_pool(sink.get(), caps.get(), picture);
  const auto push = [&](int frames) {
    for (int i = 0; i < frames; i++) {
      if (gst_pad_chain(sink.get(), gst_buffer_ref(buffers[i % kDistinctBuffers].get())) !=
          GST_FLOW_OK)
        throw Error("a frame failed");
    }
  };
  const size_t free_before = gpu::free_bytes();
  push(kDistinctBuffers);
  const auto used = static_cast<double>(free_before - gpu::free_bytes());

  // The element waits for the GPU before it passes on the end of the stream.
  const auto start = std::chrono::steady_clock::now();
  push(kFrames);
  gst_pad_send_event(sink.get(), gst_event_new_eos());
  wait_for_eos(pipeline.get());
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  std::cout << kFrames / time.count() << ' ' << used / picture.info().width / picture.info().height
            << '\n';
  gst_element_set_state(pipeline.get(), GST_STATE_NULL);
}

}  // namespace
}  // namespace cudafilters::test

int main(int argc, char** argv) try {
  gst_init(nullptr, nullptr);
  cudafilters::test::run({argv + 1, argv + argc});
  cudafilters::test::gpu::release_context();
} catch (const std::exception& error) {
  std::cerr << "bench-pipeline: " << error.what() << '\n';
  return 1;
}
