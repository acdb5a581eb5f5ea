#include "tools/restream/outputs/payloader_bin.h"

#include <gst/app/gstappsrc.h>

#include "tools/common/pipeline.h"
#include "tools/restream/stream/audio.h"

namespace cudafilters::restream::outputs {
namespace {

// Queues each track in an appsrc.
class AppSrcReader : public stream::Reader {
 public:
  // Returns the track's appsrc, for the caller to link.
  GstElement* add_track(GstElement* bin, stream::Track track) {
    GstElement* source =
        common::add_element(bin, "appsrc", {{"is-live", "true"}, {"format", "time"}});
    sources_[track].reset(GST_APP_SRC(gst_object_ref(source)));
    return source;
  }

  [[nodiscard]] guint64 backlog(stream::Track track) const override {
    return gst_app_src_get_current_level_buffers(sources_[track].get());
  }

  void write(stream::Track track, GstSample* sample, GstClockTime pts) override {
    GstBuffer* buffer = gst_buffer_copy(gst_sample_get_buffer(sample));
    buffer->pts = buffer->dts = pts;
    gst_app_src_set_caps(sources_[track].get(), gst_sample_get_caps(sample));
    gst_app_src_push_buffer(sources_[track].get(), buffer);
  }

 private:
  std::array<Owned<GstAppSrc>, stream::kTrackCount> sources_;
};

}  // namespace

Owned<GstElement> make_payloader_bin(stream::Stream& stream) {
  Owned<GstElement> bin(gst_bin_new(nullptr));
  auto reader = std::make_unique<AppSrcReader>();
  common::link({reader->add_track(bin.get(), stream::kVideo),
                common::add_element(bin.get(), "rtph264pay", {{"name", "pay0"}, {"pt", "96"}})});
  // RTSP cannot tell a client of a new format, so the client keeps the one that it starts with.
  Owned<GstCaps> audio = stream.audio_format();
  if (audio) {
    // perfect-rtptime would count samples, and so leave out the time for which the camera was down.
    common::link(
        {reader->add_track(bin.get(), stream::kAudio),
         common::add_element(bin.get(), stream::audio_payloader(audio.get()),
                             {{"name", "pay1"}, {"perfect-rtptime", "false"}, {"pt", "97"}})});
  }
  keep_alive_with(bin.get(), "subscription", stream.subscribe(std::move(reader), std::move(audio)));
  return bin;
}

void keep_alive_with(gpointer object, const char* key, std::shared_ptr<void> value) {
  using Value = decltype(value);
  g_object_set_data_full(G_OBJECT(object), key, new Value(std::move(value)),
                         [](gpointer data) { delete static_cast<Value*>(data); });
}

}  // namespace cudafilters::restream::outputs
