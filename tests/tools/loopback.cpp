#include "tests/tools/loopback.h"

#include <stdexcept>

namespace cudafilters::test {
namespace {

constexpr const char* kCameraPipeline =
    "( videotestsrc is-live=true ! video/x-raw, format=I420, width=64, height=48, framerate=25/1"
    "  ! jpegenc ! rtpjpegpay name=pay0"
    "  audiotestsrc is-live=true samplesperbuffer=320 ! mulawenc ! rtppcmupay name=pay1 )";

// When a send fails, gst-rtsp-server queues an idle source to close the client, but holds no
// reference for it. A server without threads may free the client first, so this keeps it until
// then.
void outlive_idle_sources(GstRTSPClient* client, gpointer /*data*/) {
  g_idle_add_full(
      G_PRIORITY_LOW, [](gpointer) { return G_SOURCE_REMOVE; }, g_object_ref(client),
      g_object_unref);
}

void await_more(const std::atomic<int>& counter, int count, int line) {
  run_until([&counter, goal = counter + count] { return counter >= goal; }, line);
}

}  // namespace

void run_until(const std::function<bool()>& condition, int line) {
  const GstClockTime deadline = common::now() + 60 * GST_SECOND;
  while (!condition()) {
    if (common::now() > deadline)
      throw std::runtime_error("the wait on line " + std::to_string(line) + " timed out");
    if (g_main_context_iteration(nullptr, FALSE) == FALSE) g_usleep(2000);
  }
}

LoopbackCamera::LoopbackCamera() {
  gst_rtsp_server_set_address(server_.get(), "127.0.0.1");
  gst_rtsp_server_set_service(server_.get(), "0");
  // With no threads it handles requests on the main context, where go_down() is called too.
  gst_rtsp_thread_pool_set_max_threads(
      Owned<GstRTSPThreadPool>(gst_rtsp_server_get_thread_pool(server_.get())).get(), 0);
  GstRTSPMediaFactory* factory = gst_rtsp_media_factory_new();
  gst_rtsp_media_factory_set_launch(factory, kCameraPipeline);
  gst_rtsp_mount_points_add_factory(
      Owned<GstRTSPMountPoints>(gst_rtsp_server_get_mount_points(server_.get())).get(), "/stream",
      factory);
  common::on_signal(server_.get(), "client-connected", [this](GstRTSPClient* client) {
    connections_ever_++;
    common::on_signal(client, "pre-describe-request", [this](GstRTSPContext*) {
      return is_up_ ? GST_RTSP_STS_OK : GST_RTSP_STS_SERVICE_UNAVAILABLE;
    });
    g_signal_connect(client, "closed", G_CALLBACK(outlive_idle_sources), nullptr);
  });
  listener_ = gst_rtsp_server_attach(server_.get(), nullptr);
}

LoopbackCamera::~LoopbackCamera() {
  g_source_remove(listener_);
  go_down();
}

std::string LoopbackCamera::url() const {
  return "rtsp://127.0.0.1:" + std::to_string(gst_rtsp_server_get_bound_port(server_.get())) +
         "/stream";
}

int LoopbackCamera::connections() const {
  GList* clients = gst_rtsp_server_client_filter(server_.get(), nullptr, nullptr);
  const guint count = g_list_length(clients);
  g_list_free_full(clients, g_object_unref);
  return static_cast<int>(count);
}

void LoopbackCamera::go_down() {
  is_up_ = false;
  gst_rtsp_server_client_filter(
      server_.get(), [](auto*, auto*, gpointer) { return GST_RTSP_FILTER_REMOVE; }, nullptr);
}

Client::Client(const std::string& url, const char* transport) {
  GstElement* source =
      pipeline_.add("rtspsrc", {{"location", url}, {"protocols", transport}, {"latency", "0"}});
  common::on_signal(source, "pad-added", [this](GstPad* pad) { link_pad(pad); });
  gst_element_set_state(pipeline_.get(), GST_STATE_PLAYING);
}

void Client::link_pad(GstPad* pad) {
  const Owned<GstCaps> caps(gst_pad_query_caps(pad, nullptr));
  const bool is_video = g_str_equal(
      gst_structure_get_string(gst_caps_get_structure(caps.get(), 0), "media"), "video");
  GstElement* sink = pipeline_.add("fakesink", {{"async", "false"}});
  common::add_probe(sink, "sink", GST_PAD_PROBE_TYPE_BUFFER, [this, is_video](auto*, auto* info) {
    const bool is_delta = GST_BUFFER_FLAG_IS_SET(info->data, GST_BUFFER_FLAG_DELTA_UNIT);
    std::atomic<int>& frames = is_delta ? delta_frames_ : key_frames_;
    (is_video ? frames : audio_packets_)++;
    return GST_PAD_PROBE_OK;
  });
  if (!is_video) return common::attach_chain(pad, {sink});
  common::attach_chain(pad, {pipeline_.add("rtph264depay"),
                             pipeline_.add_caps_filter("video/x-h264, alignment=au"), sink});
}

void Client::await_delta_frames(int count, int line) const {
  await_more(delta_frames_, count, line);
}

void Client::await_key_frames(int count, int line) const { await_more(key_frames_, count, line); }

void Client::await_audio(int line) const { await_more(audio_packets_, 1, line); }

bool Client::has_ended() {
  // Over UDP, rtspsrc only warns that the server has closed the connection.
  if (pipeline_.pop(GST_MESSAGE_EOS | GST_MESSAGE_ERROR | GST_MESSAGE_WARNING, 0))
    has_ended_ = true;
  return has_ended_;
}

}  // namespace cudafilters::test
