// Times an element in pipelines, on frames from standard input.
//
//   bench-pipeline cuda|system PIPELINES ELEMENT FORMAT WIDTH HEIGHT [PROPERTY=VALUE]...
//
// Like a decoder, each source fills buffers from the pool that the element proposes. It prints the
// frames a second of all pipelines together. It adds the mean bytes a pixel of GPU memory that an
// element takes, output pool included, and the first's milliseconds from READY to a frame out.
// That frame is finished on GStreamer 1.22; later ones let the element pass it on while queued.

#include <algorithm>
#include <chrono>
#include <future>
#include <iostream>
#include <list>
#include <span>

#include "kernels/core/backend.h"
#include "tests/bench/timing.h"
#include "tests/support/gpu.h"

namespace cudafilters::test {
namespace {

using Words = std::span<const std::string>;

constexpr double kSeconds = 1.5;
// The input buffers total more than the L2 cache holds, so frames are not cached, as in a real
// stream.
constexpr size_t kLeastBytes = size_t{96} << 20;

template <typename Call>
double seconds_of(Call call) {
  const auto start = std::chrono::steady_clock::now();
  call();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

void wait_for_eos(GstElement* pipeline) {
  const Owned<GstBus> bus(gst_element_get_bus(pipeline));
  const Owned<GstMessage> end(
      gst_bus_timed_pop_filtered(bus.get(), GST_CLOCK_TIME_NONE,
                                 static_cast<GstMessageType>(GST_MESSAGE_EOS | GST_MESSAGE_ERROR)));
  if (GST_MESSAGE_TYPE(end.get()) != GST_MESSAGE_EOS) throw Error("the pipeline failed");
}

Owned<GstBufferPool> negotiate(GstPad* sink, GstCaps* caps) {
  GstSegment segment;
  gst_segment_init(&segment, GST_FORMAT_TIME);
  gst_pad_send_event(sink, gst_event_new_stream_start("bench"));
  gst_pad_send_event(sink, gst_event_new_caps(caps));
  gst_pad_send_event(sink, gst_event_new_segment(&segment));
  const Owned<GstQuery> query(gst_query_new_allocation(caps, TRUE));
  if (gst_pad_query(sink, query.get()) == FALSE) throw Error("the element proposed no pool");
  GstBufferPool* proposed = nullptr;
  gst_query_parse_nth_allocation_pool(query.get(), 0, &proposed, nullptr, nullptr, nullptr);
  return Owned<GstBufferPool>(proposed);
}

std::vector<Owned<GstBuffer>> fill(GstBufferPool* pool, const std::vector<Picture>& frames) {
  gst_buffer_pool_set_active(pool, TRUE);
  std::vector<Owned<GstBuffer>> buffers;
  while (buffers.size() * frames[0].bytes().size() < kLeastBytes) {
    for (const Picture& frame : frames) {
      GstBuffer* buffer = nullptr;
      if (gst_buffer_pool_acquire_buffer(pool, &buffer, nullptr) != GST_FLOW_OK)
        throw Error("the pool ran dry");
      buffers.emplace_back(buffer);
      if (gpu::context_of(buffer) != nullptr) {
        gpu::upload(frame, buffer);
      } else {
        gst_buffer_fill(buffer, 0, frame.bytes().data(), frame.bytes().size());
      }
    }
  }
  gst_buffer_pool_set_active(pool, FALSE);
  return buffers;
}

GstElement* add_filter_and_sink(GstElement* pipeline, const std::string& name, Words settings) {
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

class Feed {
 public:
  Feed(GstCaps* caps, const std::vector<Picture>& frames, const std::string& name, Words settings)
      : pipeline_(GST_ELEMENT(gst_object_ref_sink(gst_pipeline_new(nullptr)))),
        sink_(gst_element_get_static_pad(add_filter_and_sink(pipeline_.get(), name, settings),
                                         "sink")) {
    gpu::give_context(pipeline_.get(), gpu::context());
    set_state(GST_STATE_READY);
    Owned<GstBufferPool> pool;
    start_seconds_ = seconds_of([&] {
      set_state(GST_STATE_PLAYING);
      pool = negotiate(sink_.get(), caps);
    });
    buffers_ = fill(pool.get(), frames);
    const size_t free_before = gpu::free_bytes();
    start_seconds_ += seconds_of([&] { push(); });
    for (size_t i = 1; i < buffers_.size(); i++) push();
    gpu_bytes_ = static_cast<double>(free_before - gpu::free_bytes());
  }
  Feed(const Feed&) = delete;
  Feed& operator=(const Feed&) = delete;
  ~Feed() { gst_element_set_state(pipeline_.get(), GST_STATE_NULL); }

  // Pushes frames for this long, and returns their number. The GPU's work is included, because the
  // element waits for it at the end of the stream.
  int play(double seconds) {
    int frames = 0;
    for (double spent = 0; spent < seconds; frames++) spent += seconds_of([&] { push(); });
    gst_pad_send_event(sink_.get(), gst_event_new_eos());
    wait_for_eos(pipeline_.get());
    return frames;
  }

  [[nodiscard]] double start_seconds() const { return start_seconds_; }
  [[nodiscard]] double gpu_bytes() const { return gpu_bytes_; }

 private:
  void set_state(GstState state) {
    if (gst_element_set_state(pipeline_.get(), state) == GST_STATE_CHANGE_FAILURE)
      throw Error("the element cannot use the GPU");
  }

  void push() {
    GstBuffer* buffer = buffers_[pushed_++ % buffers_.size()].get();
    if (gst_pad_chain(sink_.get(), gst_buffer_ref(buffer)) != GST_FLOW_OK)
      throw Error("a frame failed");
  }

  Owned<GstElement> pipeline_;
  Owned<GstPad> sink_;
  std::vector<Owned<GstBuffer>> buffers_;
  size_t pushed_ = 0;
  double start_seconds_ = 0, gpu_bytes_ = 0;
};

void run(const std::vector<std::string>& words) {
  const std::string& element = words.at(2);
  std::vector<Picture> frames;
  do {
    frames.push_back(read_frame(Words(words).subspan(3)));
  } while (std::cin.peek() != EOF);
  const GstVideoInfo& info = frames[0].info();
  const Owned<GstCaps> caps(gst_video_info_to_caps(&info));
  if (words[0] == "cuda")
    gst_caps_set_features_simple(caps.get(), gst_caps_features_from_string("memory:CUDAMemory"));

  std::list<Feed> feeds;
  do {
    feeds.emplace_back(caps.get(), frames, element, Words(words).subspan(6));
  } while (feeds.size() < std::stoul(words[1]));
  int played = 0;
  const double seconds = seconds_of([&] {
    std::vector<std::future<int>> counts;
    for (Feed& feed : feeds)
      counts.push_back(std::async(std::launch::async, &Feed::play, &feed, kSeconds));
    for (std::future<int>& count : counts) played += count.get();
  });
  double bytes = 0;
  for (const Feed& feed : feeds) bytes += feed.gpu_bytes() / static_cast<double>(feeds.size());
  std::cout << played / seconds << ' ' << bytes / info.width / info.height << ' '
            << 1000 * feeds.front().start_seconds() << '\n';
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
