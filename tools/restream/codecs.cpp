#include "tools/restream/codecs.h"

#include <algorithm>
#include <array>

namespace cudafilters::restream {
namespace {

constexpr std::array kVideoCodecs{
    VideoCodec{"H264", "video/x-h264", "rtph264depay", "h264parse", "nvh264"},
    VideoCodec{"H265", "video/x-h265", "rtph265depay", "h265parse", "nvh265"},
    VideoCodec{"JPEG", "image/jpeg", "rtpjpegdepay", nullptr, "nvjpeg"}};

// What every player takes. Where its neighbour allows, a frame stays on the GPU.
constexpr const char* kNvencInput =
    "video/x-raw(memory:CUDAMemory), format=NV12; video/x-raw, format=NV12";
constexpr const char* kX264Input =
    "video/x-raw, format={NV12, I420}, width=[2, 16384, 2], height=[2, 16384, 2]";
// Key frames come on request, so the encoder's own should be rare.
constexpr const char* kLongGop = "1000";

template <typename Match>
const VideoCodec* find_codec(const Match& is_match) {
  const auto* found = std::ranges::find_if(kVideoCodecs, is_match);
  return found != kVideoCodecs.end() ? found : nullptr;
}

// nvcodec registers STEMdec or STEMenc for the first GPU that can, then STEMdeviceNdec. From 1.24
// on N is only a count, so each is asked for its GPU. Empty if there is none.
std::string nvidia_factory(const std::string& stem, const char* ending, const Gpu* gpu) {
  for (int n = 0; gpu != nullptr && n <= gpu->id; n++) {
    std::string name = stem + (n > 0 ? "device" + std::to_string(n) : "") + ending;
    const Owned<GstElement> element(gst_element_factory_make(name.c_str(), nullptr));
    if (!element) continue;
    gst_object_ref_sink(element.get());
    guint id = n;
    if (g_object_class_find_property(G_OBJECT_GET_CLASS(element.get()), "cuda-device-id") !=
        nullptr)
      g_object_get(element.get(), "cuda-device-id", &id, nullptr);
    if (std::cmp_equal(id, gpu->id)) return name;
  }
  return {};
}

std::string software_decoder(const GstCaps* caps, Failure::Kind kind_if_none) {
  if (media_type(caps).ends_with("/x-raw")) return "identity";
  GList* decoders = g_list_sort(
      gst_element_factory_list_get_elements(GST_ELEMENT_FACTORY_TYPE_DECODER, GST_RANK_MARGINAL),
      gst_plugin_feature_rank_compare_func);
  std::string name;
  for (GList* item = decoders; item != nullptr && name.empty(); item = item->next) {
    auto* factory = static_cast<GstElementFactory*>(item->data);
    if (gst_element_factory_list_is_type(factory, GST_ELEMENT_FACTORY_TYPE_HARDWARE) == FALSE &&
        gst_element_factory_can_sink_any_caps(factory, caps) != FALSE)
      name = GST_OBJECT_NAME(factory);
  }
  gst_plugin_feature_list_free(decoders);
  if (!name.empty()) return name;
  throw Failure("unknown codec: GStreamer has no decoder for " + media_type(caps) +
                    ". Install its libav plugin.",
                kind_if_none);
}

GstElement* add_caps_filter(const Pipeline& pipeline, const char* caps) {
  return pipeline.add("capsfilter", {{"caps", caps}});
}

}  // namespace

std::string media_type(const GstCaps* caps) {
  return gst_structure_get_name(gst_caps_get_structure(caps, 0));
}

const VideoCodec* codec_by_rtp_name(const std::string& name) {
  return find_codec([&](const VideoCodec& codec) { return name == codec.rtp_name; });
}

Chain add_video_decoder(const Pipeline& pipeline, const GstCaps* caps, const Gpu* gpu) {
  Chain chain;
  if (const auto* codec = find_codec([&](auto& it) { return media_type(caps) == it.media_type; })) {
    if (codec->parser != nullptr) chain.elements.push_back(pipeline.add(codec->parser));
    chain.codec = nvidia_factory(codec->nvdec, "dec", gpu);
  }
  if (!chain.codec.empty()) {
    chain.elements.push_back(blame(pipeline.add(chain.codec.c_str()), Failure::Kind::kNvdec));
  } else {
    chain.codec = software_decoder(caps, Failure::Kind::kOther);
    chain.elements.push_back(pipeline.add(chain.codec.c_str()));
    chain.elements.push_back(pipeline.add("videoconvert"));
  }
  return chain;
}

Chain add_video_encoder(const Pipeline& pipeline, int bitrate, const Gpu* gpu) {
  // Until 1.26 the encoder on NVIDIA's current API had a name of its own.
  Chain chain{{}, nvidia_factory("nvcudah264", "enc", gpu)};
  if (chain.codec.empty()) chain.codec = nvidia_factory("nvh264", "enc", gpu);
  if (!chain.codec.empty()) {
    GstElement* encoder = pipeline.add(chain.codec.c_str(), {{"bitrate", std::to_string(bitrate)},
                                                             {"gop-size", kLongGop},
                                                             {"rate-control", "cbr"},
                                                             {"rc-mode", "cbr"},
                                                             {"tune", "low-latency"},
                                                             {"zero-reorder-delay", "true"},
                                                             {"zerolatency", "true"}});
    chain.elements = {add_caps_filter(pipeline, kNvencInput),
                      blame(encoder, Failure::Kind::kNvenc)};
  } else {
    chain.codec = "x264enc";
    chain.elements = {pipeline.add("videoconvert"), pipeline.add("videoscale"),
                      add_caps_filter(pipeline, kX264Input),
                      pipeline.add("x264enc", {{"bitrate", std::to_string(bitrate)},
                                               {"key-int-max", kLongGop},
                                               {"speed-preset", "superfast"},
                                               {"tune", "zerolatency"}})};
  }
  chain.elements.push_back(pipeline.add("h264parse", {{"config-interval", "-1"}}));
  chain.elements.push_back(
      add_caps_filter(pipeline, "video/x-h264, stream-format=byte-stream, alignment=au"));
  return chain;
}

std::vector<GstElement*> add_audio_adapter(const Pipeline& pipeline, const GstCaps* caps) {
  constexpr const char* kBareAac = "audio/mpeg, mpegversion=4, stream-format=raw";
  const Owned<GstCaps> framed_aac(
      gst_caps_from_string("audio/mpeg, mpegversion=4, stream-format=adts"));
  if (audio_payloader(caps) != nullptr) return {};
  if (gst_caps_can_intersect(caps, framed_aac.get()) != FALSE)
    return {pipeline.add("aacparse"), add_caps_filter(pipeline, kBareAac)};
  // The encoder delays sound by 1,024 samples, which at a low rate would show.
  return {pipeline.add(software_decoder(caps, Failure::Kind::kAudio).c_str()),
          pipeline.add("audioconvert"),
          pipeline.add("audioresample"),
          add_caps_filter(pipeline, "audio/x-raw, rate=48000"),
          pipeline.add("avenc_aac"),
          add_caps_filter(pipeline, kBareAac)};
}

const char* audio_payloader(const GstCaps* caps) {
  for (const char* name : {"rtpmp4gpay", "rtppcmupay", "rtppcmapay", "rtpopuspay"}) {
    const Owned<GstElementFactory> factory(gst_element_factory_find(name));
    if (factory && gst_element_factory_can_sink_any_caps(factory.get(), caps) != FALSE) return name;
  }
  return nullptr;
}

}  // namespace cudafilters::restream
