#include "tools/common/codecs.h"

#include <algorithm>
#include <array>

namespace cudafilters::common {
namespace {

// The formats that NVDEC decodes.
struct VideoFormat {
  const char* media_type;
  const char* parser;  // may be null
  const char* nvdec;   // how nvcodec's names for its decoders start
};
constexpr std::array kVideoFormats{VideoFormat{"video/x-h264", "h264parse", "nvh264"},
                                   VideoFormat{"video/x-h265", "h265parse", "nvh265"},
                                   VideoFormat{"image/jpeg", nullptr, "nvjpeg"}};

// Every player decodes 8-bit 4:2:0. CUDAMemory comes first, so that frames stay on the GPU.
constexpr const char* kNvencInput =
    "video/x-raw(memory:CUDAMemory), format=NV12; video/x-raw, format=NV12";
constexpr const char* kX264Input =
    "video/x-raw, format={NV12, I420}, width=[2, 16384, 2], height=[2, 16384, 2]";
// The caller requests key frames when it needs them, so the encoder should add few of its own.
constexpr const char* kLongGop = "1000";

// The name of the GPU's decoder or encoder, or "" if it has none. nvcodec names the first one
// STEMdec or STEMenc, and later ones STEMdeviceNdec or STEMdeviceNenc. From GStreamer 1.24 on, N
// counts the codecs and not the GPUs, so each candidate is asked which GPU it is on.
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

}  // namespace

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

Codec add_video_decoder(const Pipeline& pipeline, const GstCaps* caps, const Gpu* gpu) {
  Codec codec;
  const auto* format = std::ranges::find(kVideoFormats, media_type(caps), &VideoFormat::media_type);
  if (format != kVideoFormats.end()) {
    if (format->parser != nullptr) codec.elements.push_back(pipeline.add(format->parser));
    codec.factory = nvidia_factory(format->nvdec, "dec", gpu);
  }
  if (!codec.factory.empty()) {
    codec.elements.push_back(
        tag_errors(pipeline.add(codec.factory.c_str()), Failure::Kind::kNvdec));
  } else {
    codec.factory = software_decoder(caps, Failure::Kind::kOther);
    codec.elements.push_back(pipeline.add(codec.factory.c_str()));
    codec.elements.push_back(pipeline.add("videoconvert"));
  }
  return codec;
}

Codec add_video_encoder(const Pipeline& pipeline, int bitrate, const Gpu* gpu) {
  // Until 1.26 the encoder on NVIDIA's current API had a name of its own.
  Codec codec{{}, nvidia_factory("nvcudah264", "enc", gpu)};
  if (codec.factory.empty()) codec.factory = nvidia_factory("nvh264", "enc", gpu);
  if (!codec.factory.empty()) {
    GstElement* encoder = pipeline.add(codec.factory.c_str(), {{"bitrate", std::to_string(bitrate)},
                                                               {"gop-size", kLongGop},
                                                               {"rate-control", "cbr"},
                                                               {"rc-mode", "cbr"},
                                                               {"tune", "low-latency"},
                                                               {"zero-reorder-delay", "true"},
                                                               {"zerolatency", "true"}});
    codec.elements = {pipeline.add_caps_filter(kNvencInput),
                      tag_errors(encoder, Failure::Kind::kNvenc)};
  } else {
    codec.factory = "x264enc";
    codec.elements = {pipeline.add("videoconvert"), pipeline.add("videoscale"),
                      pipeline.add_caps_filter(kX264Input),
                      pipeline.add("x264enc", {{"bitrate", std::to_string(bitrate)},
                                               {"key-int-max", kLongGop},
                                               {"speed-preset", "superfast"},
                                               {"tune", "zerolatency"}})};
  }
  codec.elements.push_back(pipeline.add("h264parse", {{"config-interval", "-1"}}));
  codec.elements.push_back(
      pipeline.add_caps_filter("video/x-h264, stream-format=byte-stream, alignment=au"));
  return codec;
}

}  // namespace cudafilters::common
