#include "tools/restream/outputs/gapless_audio.h"

#include "tools/common/codecs.h"

namespace cudafilters::restream::outputs {
namespace {

// Audio that is less late than this may still come.
constexpr GstClockTime kMaxAudioLag = 500 * GST_MSECOND;
constexpr GstClockTime kLongestGap = GST_SECOND;

constexpr const char* kRawAudio =
    "audio/x-raw, format=F32LE, layout=interleaved, rate=48000, channels=2";
constexpr guint64 kSampleRate = 48000;
constexpr gsize kFrameBytes = 2 * sizeof(float);

GstPadProbeReturn fill_gap(GstPad* pad, GstPadProbeInfo* info) {
  if (GST_EVENT_TYPE(info->data) != GST_EVENT_GAP) return GST_PAD_PROBE_OK;
  GstClockTime start = 0;
  GstClockTime length = 0;
  gst_event_parse_gap(GST_PAD_PROBE_INFO_EVENT(info), &start, &length);
  const gsize bytes = gst_util_uint64_scale_round(length, kSampleRate, GST_SECOND) * kFrameBytes;
  if (bytes == 0) return GST_PAD_PROBE_DROP;
  GstBuffer* silence = gst_buffer_new_wrapped(g_malloc0(bytes), bytes);
  silence->pts = start;
  silence->duration = length;
  gst_pad_chain(pad, silence);
  return GST_PAD_PROBE_DROP;
}

}  // namespace

void GapMarkingReader::write(stream::Track track, GstSample* sample, GstClockTime pts) {
  if (track == stream::kAudio) {
    if (pts < gap_end_) return;
    const GstBuffer* buffer = gst_sample_get_buffer(sample);
    audio_end_ = pts + (GST_BUFFER_DURATION_IS_VALID(buffer) ? buffer->duration : 0);
  } else if (source(stream::kAudio) != nullptr && pts > audio_end_ + kMaxAudioLag) {
    gap_end_ = pts - kMaxAudioLag;
    const GstClockTime length = std::min(gap_end_ - audio_end_, kLongestGap);
    gst_element_send_event(source(stream::kAudio), gst_event_new_gap(gap_end_ - length, length));
    audio_end_ = gap_end_;
  }
  AppSrcReader::write(track, sample, pts);
}

std::vector<GstElement*> add_gapless_aac_encoder(const common::Pipeline& pipeline,
                                                 const GstCaps* format) {
  GstElement* encoder = pipeline.add("avenc_aac");
  common::add_probe(encoder, "sink", GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, fill_gap);
  return {pipeline.add(common::software_decoder(format, common::Failure::Kind::kAudio).c_str()),
          pipeline.add("audioconvert"),
          pipeline.add("audioresample"),
          pipeline.add_caps_filter(kRawAudio),
          encoder,
          pipeline.add("aacparse")};
}

}  // namespace cudafilters::restream::outputs
