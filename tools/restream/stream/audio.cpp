#include "tools/restream/stream/audio.h"

#include <gst/app/gstappsrc.h>

#include "tools/common/codecs.h"

namespace cudafilters::restream::stream {

using common::Failure;

const char* audio_payloader(const GstCaps* caps) {
  for (const char* name : {"rtpmp4gpay", "rtppcmupay", "rtppcmapay", "rtpopuspay"}) {
    const Owned<GstElementFactory> factory(gst_element_factory_find(name));
    if (factory && gst_element_factory_can_sink_any_caps(factory.get(), caps) != FALSE) return name;
  }
  return nullptr;
}

std::vector<GstElement*> add_audio_adapter(const common::Pipeline& pipeline, const GstCaps* caps) {
  constexpr const char* kRawAac = "audio/mpeg, mpegversion=4, stream-format=raw";
  const Owned<GstCaps> adts(gst_caps_from_string("audio/mpeg, mpegversion=4, stream-format=adts"));
  if (audio_payloader(caps) != nullptr) return {};
  if (gst_caps_can_intersect(caps, adts.get()) != FALSE)
    return {pipeline.add("aacparse"), pipeline.add_caps_filter(kRawAac)};
  // The encoder delays sound by 1,024 samples: 128 ms at 8 kHz, but only 21 ms at 48 kHz.
  return {pipeline.add(common::software_decoder(caps, Failure::Kind::kAudio).c_str()),
          pipeline.add("audioconvert"),
          pipeline.add("audioresample"),
          pipeline.add_caps_filter("audio/x-raw, rate=48000"),
          pipeline.add("avenc_aac"),
          pipeline.add_caps_filter(kRawAac)};
}

void check_payloadable(GstSample* audio) {
  const Failure refusal("the audio's format cannot be served", Failure::Kind::kAudio);
  const char* payloader = audio_payloader(gst_sample_get_caps(audio));
  if (payloader == nullptr) throw Failure(refusal);
  const common::Pipeline pipeline;
  GstElement* source = pipeline.add("appsrc", {{"format", "time"}});
  common::link({source, pipeline.add(payloader), pipeline.add("fakesink", {{"async", "false"}})});
  gst_element_set_state(pipeline.get(), GST_STATE_PAUSED);
  gst_app_src_push_sample(GST_APP_SRC(source), audio);
  gst_app_src_end_of_stream(GST_APP_SRC(source));
  try {
    pipeline.run_to_eos();
  } catch (const Failure&) {
    throw Failure(refusal);
  }
}

}  // namespace cudafilters::restream::stream
