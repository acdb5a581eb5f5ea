#include "tools/restream/outputs/payloader_bin.h"

#include "tools/common/pipeline.h"
#include "tools/restream/outputs/app_src_reader.h"
#include "tools/restream/stream/audio.h"

namespace cudafilters::restream::outputs {

Owned<GstElement> make_payloader_bin(stream::Stream& stream) {
  Owned<GstElement> bin(gst_bin_new(nullptr));
  auto reader = std::make_unique<AppSrcReader>();
  const std::string payloader = "rtp" + common::name_of(stream.codec()) + "pay";
  common::link(
      {reader->add_track(bin.get(), stream::kVideo),
       common::add_element(bin.get(), payloader.c_str(), {{"name", "pay0"}, {"pt", "96"}})});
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
