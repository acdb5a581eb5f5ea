#include "tools/common/codecs.h"

#include <gst/video/video.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "tools/common/full_range.h"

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
constexpr const char* kX265Input =
    "video/x-raw, format=I420, width=[64, 16384, 2], height=[64, 16384, 2]";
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
    if (has_property(element.get(), "cuda-device-id"))
      g_object_get(element.get(), "cuda-device-id", &id, nullptr);
    if (std::cmp_equal(id, gpu->id)) return name;
  }
  return {};
}

// Unlike set_properties(), this fails on a property or a value that the encoder lacks.
void require_properties(GstElement* encoder, Properties properties) {
  for (const auto& [name, text] : properties) {
    GParamSpec* spec = g_object_class_find_property(G_OBJECT_GET_CLASS(encoder), name);
    g_auto(GValue) value = G_VALUE_INIT;
    if (spec == nullptr ||
        gst_value_deserialize(g_value_init(&value, spec->value_type), text.c_str()) == FALSE) {
      throw Failure(std::string("this GStreamer's NVENC does not take ") + name + "=" + text,
                    Failure::Kind::kNvenc);
    }
    g_object_set_property(G_OBJECT(encoder), name, &value);
  }
}

void configure_nvenc(GstElement* encoder, int bitrate) {
  // The default VBV buffer holds one frame, which would starve each key frame. This holds a second.
  require_properties(encoder, {{"bitrate", std::to_string(bitrate)},
                               {"vbv-buffer-size", std::to_string(bitrate)},
                               {"gop-size", kLongGop}});
  // GStreamer 1.26 renamed these two.
  if (has_property(encoder, "rate-control")) {
    require_properties(encoder, {{"rate-control", "cbr"}, {"zero-reorder-delay", "true"}});
  } else {
    require_properties(encoder, {{"rc-mode", "cbr"}, {"zerolatency", "true"}});
  }
  // 1.24 added the tune, which any preset but p1 to p7 overwrites.
  if (has_property(encoder, "tune")) {
    require_properties(encoder, {{"preset", "p4"}, {"tune", "low-latency"}});
  } else {
    require_properties(encoder, {{"preset", "low-latency-hq"}});
  }
}

Codec add_software_encoder(const Pipeline& pipeline, VideoCodec format, int bitrate) {
  const bool is_h264 = format == VideoCodec::kH264;
  const char* factory = is_h264 ? "x264enc" : "x265enc";
  GstElement* encoder = pipeline.add(factory, {{"bitrate", std::to_string(bitrate)},
                                               {"key-int-max", kLongGop},
                                               {"speed-preset", "superfast"},
                                               {"tune", "zerolatency"}});
  if (!is_h264) {
    // A client can join only at a key frame that closes its group, and x265 has no VBV of its own.
    const std::string rate = std::to_string(bitrate);
    set_properties(encoder, {{"speed-preset", "ultrafast"},
                             {"option-string", "open-gop=0:info=0:log-level=none:vbv-maxrate=" +
                                                   rate + ":vbv-bufsize=" + rate}});
  }
  return {{pipeline.add("videoconvert"), pipeline.add("videoscale"),
           pipeline.add_caps_filter(is_h264 ? kX264Input : kX265Input), encoder},
          factory};
}

// With no blur, the element only moves frames between system memory and the GPU's.
GstElement* add_memory_adapter(const Pipeline& pipeline) {
  return pipeline.add("cudagaussianblur", {{"sigma", "0"}});
}

// cudascale reads only the four nearest pixels, so finer detail than the result holds would alias.
GstElement* add_antialias_filter(const Pipeline& pipeline, int width, int height) {
  GstElement* blur = add_memory_adapter(pipeline);
  on_video_caps(blur, "sink", [=](const GstVideoInfo& video) {
    const auto sigma = [](double ratio) {
      return 0.4 * std::sqrt(std::max(ratio * ratio - 1, 0.0));
    };
    g_object_set(blur, "sigma", sigma(1.0 * video.width / width), "sigma-y",
                 sigma(1.0 * video.height / height), nullptr);
  });
  return blur;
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
  codec.is_on_gpu = !codec.factory.empty();
  if (!codec.is_on_gpu) {
    codec.factory = software_decoder(caps, Failure::Kind::kOther);
  } else if (format->parser != nullptr) {
    // The parameter sets are then in the stream, where keep_full_range() looks for them.
    codec.elements.push_back(
        pipeline.add_caps_filter(media_type(caps) + ", stream-format=byte-stream"));
  }
  // A stream that is joined between two key frames is grey and smeared until the next one.
  GstElement* decoder = pipeline.add(codec.factory.c_str(), {{"output-corrupt", "false"}});
  keep_full_range(decoder);
  codec.elements.push_back(codec.is_on_gpu ? tag_errors(decoder, Failure::Kind::kNvdec) : decoder);
  if (!codec.is_on_gpu) codec.elements.push_back(pipeline.add("videoconvert"));
  return codec;
}

Codec add_video_encoder(const Pipeline& pipeline, VideoCodec format, int bitrate, const Gpu* gpu) {
  const std::string name = name_of(format);
  const std::string caps = "video/x-" + name;
  // Until 1.26 the encoder on NVIDIA's current API had a name of its own.
  Codec codec{{}, nvidia_factory("nvcuda" + name, "enc", gpu)};
  if (codec.factory.empty()) codec.factory = nvidia_factory("nv" + name, "enc", gpu);
  codec.is_on_gpu = !codec.factory.empty();
  if (codec.is_on_gpu) {
    GstElement* encoder = tag_errors(pipeline.add(codec.factory.c_str()), Failure::Kind::kNvenc);
    configure_nvenc(encoder, bitrate);
    // With no profile in its caps, nvcodec takes the first by name, which for H.264 is Baseline.
    const char* profile = format == VideoCodec::kH264 ? ", profile=high" : ", profile=main";
    codec.elements = {pipeline.add_caps_filter(kNvencInput), encoder,
                      pipeline.add_caps_filter(caps + profile)};
  } else {
    codec = add_software_encoder(pipeline, format, bitrate);
  }
  append(codec.elements,
         {pipeline.add((name + "parse").c_str(), {{"config-interval", "-1"}}),
          pipeline.add_caps_filter(caps + ", stream-format=byte-stream, alignment=au")});
  return codec;
}

Codec add_scaler(const Pipeline& pipeline, int width, int height, const Gpu* gpu) {
  const std::string size =
      ", width=" + std::to_string(width) + ", height=" + std::to_string(height);
  // nvcodec compiles this element's kernel with NVRTC, and leaves the element out if it cannot.
  if (gpu != nullptr && Owned<GstElementFactory>(gst_element_factory_find("cudascale"))) {
    GstElement* scaler = pipeline.add("cudascale", {{"add-borders", "false"}});
    return {{add_antialias_filter(pipeline, width, height), scaler,
             pipeline.add_caps_filter("video/x-raw(memory:CUDAMemory)" + size),
             add_memory_adapter(pipeline)},
            "cudascale",
            true};
  }
  GstElement* adapter = add_memory_adapter(pipeline);
  set_properties(adapter, {{"backend", "cpu"}});
  return {{adapter, pipeline.add("videoscale", {{"add-borders", "false"}, {"method", "bilinear2"}}),
           pipeline.add_caps_filter("video/x-raw" + size)},
          "videoscale"};
}

std::string known_nvenc_limits() {
  guint major = 0;
  guint minor = 0;
  guint micro = 0;
  guint nano = 0;
  gst_version(&major, &minor, &micro, &nano);
  std::string limits = "NVENC serves only 8 or 12 watched cameras at once on GeForce cards.";
  if (minor >= 24) return limits;
  return limits +
         " With a driver from 590 on, or a Blackwell or TU117 card, it may need GStreamer 1.24.";
}

}  // namespace cudafilters::common
