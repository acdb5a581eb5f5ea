// Seeks, reverses, pauses and stops a pipeline with queues in mid-frame, while another thread
// changes its properties. A seed repeats the actions, but not the interleaving of the threads.
#include <thread>

#include "tests/elements/torture/chain.h"
#include "tests/elements/torture/checking_sink.h"

namespace cudafilters::test {
namespace {

void read_every_property(GstElement* element) {
  guint count = 0;
  g_autofree GParamSpec** specs =
      g_object_class_list_properties(G_OBJECT_GET_CLASS(element), &count);
  for (guint i = 0; i < count; i++) {
    g_auto(GValue) value = G_VALUE_INIT;
    g_object_get_property(G_OBJECT(element), specs[i]->name, &value);
  }
}

void change_properties(const std::stop_token& stop, GstElement* chain, unsigned seed) {
  Rng rng(seed);
  while (!stop.stop_requested()) {
    const std::string name = rng.pick(default_links()).element;
    const Owned<GstElement> element = element_in(chain, name);
    for (const auto& [property, value] : random_properties(name, rng))
      gst_util_set_object_arg(G_OBJECT(element.get()), property.c_str(), value.c_str());
    read_every_property(element.get());
    const Owned<GstPad> pad(gst_element_get_static_pad(element.get(), "src"));
    const Owned<GstCaps> caps(gst_pad_query_caps(pad.get(), nullptr));
    if (rng.one_in(8)) gst_pad_send_event(pad.get(), gst_event_new_reconfigure());
    g_usleep(rng.between(0, 4000));
  }
}

class Playback {
 public:
  explicit Playback(unsigned seed)
      : rng_(seed),
        source_(rng_),
        checking_sink_(source_),
        pipeline_(GST_ELEMENT(gst_object_ref_sink(gst_pipeline_new(nullptr)))) {
    Links links = random_links(rng_);
    for (Link& link : links) link.has_queue = rng_.one_in(2);
    const bool wants_descriptors = links.back().element == "cudahog" && !rng_.one_in(3);
    if (wants_descriptors) links.back().output.reset();
    const Owned<GstCaps> wanted(wants_descriptors ? gst_caps_from_string("application/x-hog")
                                                  : gst_caps_new_any());
    const Owned<GstElement> chain = make_chain(links);
    GstElement* src = make_source_element(source_, rng_.seed());
    GstElement* sink = gst_element_factory_make("fakesink", nullptr);
    gst_bin_add_many(GST_BIN(pipeline_.get()), src, chain.get(), sink, nullptr);
    expect(gst_element_link(src, chain.get()) &&
               gst_element_link_filtered(chain.get(), sink, wanted.get()),
           "the pipeline does not link");
    checking_sink_.watch(pipeline_.get(), sink);
    // Some trials change no property, so that the defaults are tested too.
    if (!rng_.one_in(4)) changer_ = std::jthread(change_properties, chain.get(), rng_.seed());
  }
  ~Playback() {
    gst_element_set_state(pipeline_.get(), GST_STATE_NULL);
    gst_task_cleanup_all();  // or a thread of GStreamer's might post to the checking sink later
  }
  Playback(const Playback&) = delete;
  Playback& operator=(const Playback&) = delete;

  void step() {
    switch (rng_.between(0, 7)) {
      case 0:
        set_state(rng_.one_in(2) ? GST_STATE_READY : GST_STATE_NULL);
        checking_sink_.reset();
        break;
      case 1:
        set_state(GST_STATE_PAUSED);
        break;
      case 2:
      case 3:
      case 4: {
        const int first = rng_.between(0, Source::kFrames - 1);
        const int end = rng_.between(first + 1, Source::kFrames);
        seek(rng_.pick<double>({1, 1, 2.5, -1, -0.5}), first, end);
        break;
      }
      default:
        set_state(GST_STATE_PLAYING);
        checking_sink_.wait_for_frames(rng_.between(1, 6));
    }
    // A random pause, so that the next step interrupts the threads at any point in a frame.
    g_usleep(rng_.between(0, 3000));
  }

  void finish() {
    seek(rng_.one_in(2) ? 1 : -1, 0, Source::kFrames);
    set_state(GST_STATE_PLAYING);
    checking_sink_.wait_for_frames(Source::kFrames + 1);
    set_state(GST_STATE_NULL);
  }

 private:
  void set_state(GstState state) {
    const GstStateChangeReturn result = gst_element_set_state(pipeline_.get(), state);
    checking_sink_.expect_no_failure();
    expect(result != GST_STATE_CHANGE_FAILURE, "a change of state failed");
    is_started_ = state >= GST_STATE_PAUSED;
  }

  void seek(double rate, int first, int end) {
    if (!is_started_) set_state(GST_STATE_PAUSED);
    expect(gst_element_seek(pipeline_.get(), rate, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH,
                            GST_SEEK_TYPE_SET, static_cast<gint64>(first * kFrameTime),
                            GST_SEEK_TYPE_SET, static_cast<gint64>(end * kFrameTime)),
           "a seek failed");
  }

  Rng rng_;
  Source source_;
  CheckingSink checking_sink_;
  Owned<GstElement> pipeline_;
  bool is_started_ = false;
  std::jthread changer_;
};

TEST(every_frame_arrives_through_seeks_stops_and_changes_from_another_thread) {
  torture<Playback>(200);
}

}  // namespace
}  // namespace cudafilters::test
