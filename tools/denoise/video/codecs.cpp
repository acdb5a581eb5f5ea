#include "tools/denoise/video/codecs.h"

#include <cmath>
#include <tuple>

#include "tools/common/failure.h"
#include "tools/denoise/video/hdr.h"
#include "tools/denoise/video/pixels.h"

namespace cudafilters::denoise::video {
namespace {

enum class Control {
  kCrf,
  kQuantiser,  // its steps are spaced by ratio, since it scales the error
  kProfile,    // the profile or the size fixes the rate
};

struct LossyEncoder {
  std::string_view name;
  Control control;
  double worst = 0, best = 0;  // the control's values at qualities 1 and 100
};

constexpr LossyEncoder kLossyEncoders[] = {{"libx264", Control::kCrf, 46, 4},
                                           {"libx264rgb", Control::kCrf, 46, 4},
                                           {"libx265", Control::kCrf, 46, 4},
                                           {"libvpx-vp9", Control::kCrf, 58, 1},
                                           {"libvpx", Control::kCrf, 40, 4},
                                           {"libsvtav1", Control::kCrf, 58, 1},
                                           {"libaom-av1", Control::kCrf, 58, 1},
                                           {"libtheora", Control::kQuantiser, 4, 10},
                                           {"mjpeg", Control::kQuantiser, 31, 1},
                                           {"mpeg1video", Control::kQuantiser, 31, 1},
                                           {"mpeg2video", Control::kQuantiser, 31, 1},
                                           {"mpeg4", Control::kQuantiser, 31, 1},
                                           {"msmpeg4", Control::kQuantiser, 31, 1},
                                           {"msmpeg4v2", Control::kQuantiser, 31, 1},
                                           {"wmv1", Control::kQuantiser, 31, 1},
                                           {"wmv2", Control::kQuantiser, 31, 1},
                                           {"flv", Control::kQuantiser, 31, 1},
                                           {"h263", Control::kQuantiser, 31, 1},
                                           {"prores_ks", Control::kProfile},
                                           {"dnxhd", Control::kProfile},
                                           {"dvvideo", Control::kProfile},
                                           {"cfhd", Control::kProfile}};

// Null for a lossless one.
const LossyEncoder* lossy_entry(const AVCodec& encoder) {
  const auto* entry = std::ranges::find(kLossyEncoders, encoder.name, &LossyEncoder::name);
  return entry != std::end(kLossyEncoders) ? entry : nullptr;
}

void describe_picture(const EncoderRequest& request, AVPixelFormat format, AVCodecContext& codec) {
  const AVFrame& frame = *request.picture.result;
  codec.width = frame.width;
  codec.height = frame.height;
  codec.pix_fmt = format;
  codec.framerate = request.picture.rate;
  codec.time_base = av_inv_q(codec.framerate);
  codec.sample_aspect_ratio = frame.sample_aspect_ratio;
  codec.color_primaries = frame.color_primaries;
  codec.color_trc = frame.color_trc;
  std::tie(codec.colorspace, codec.color_range) = colours_as(frame, format);
  if (Sampling(format).model == Sampling::Model::kYuv) {
    if (frame.colorspace == AVCOL_SPC_RGB &&
        !holds_matrix(codec.codec_id, request.container, codec.colorspace))
      codec.colorspace = AVCOL_SPC_SMPTE170M;
    // Limited range has fewer levels, so a lossless encoding is not converted to it.
    if (codec.color_range == AVCOL_RANGE_JPEG && lossy_entry(*codec.codec) != nullptr &&
        !holds_full_range(codec.codec_id, request.container))
      codec.color_range = AVCOL_RANGE_MPEG;
  }
  codec.chroma_sample_location = frame.chroma_location;
  codec.field_order = AV_FIELD_PROGRESSIVE;
  if (fields_of(frame) == Fields::kProgressive) return;
  // Each order has two names, and the input's is kept.
  const bool is_top_first = fields_of(frame) == Fields::kTopFirst;
  codec.field_order = is_top_first ? AV_FIELD_TT : AV_FIELD_BB;
  if (request.original.field_order == (is_top_first ? AV_FIELD_TB : AV_FIELD_BT))
    codec.field_order = request.original.field_order;
  if (codes_fields(codec.codec_id))
    codec.flags |= AV_CODEC_FLAG_INTERLACED_DCT | AV_CODEC_FLAG_INTERLACED_ME;
}

void set_quality(const LossyEncoder& encoder, int quality, AVCodecContext& codec,
                 Settings& settings) {
  const double share = (quality - 1) / 99.0;
  if (encoder.control == Control::kCrf) {
    settings["crf"] = std::to_string(std::lround(std::lerp(encoder.worst, encoder.best, share)));
    codec.bit_rate = 0;
  } else if (encoder.control == Control::kQuantiser) {
    codec.flags |= AV_CODEC_FLAG_QSCALE;
    codec.global_quality = static_cast<int>(FF_QP2LAMBDA * encoder.worst *
                                            std::pow(encoder.best / encoder.worst, share));
    codec.qmin = 1;
  }
}

// The input's profile if it has one for this format, and otherwise the usual one for mastering.
std::string profile_for(const AVCodecContext& codec, const AVCodecParameters& original) {
  const Sampling sampling(codec.pix_fmt);
  const int own = original.codec_id == codec.codec_id ? original.profile : -1;
  const bool is_444 = sampling.chroma_shift_x == 0;
  if (codec.codec_id == AV_CODEC_ID_PRORES) {
    constexpr int k4444 = 4;
    return own >= 0 && (own >= k4444) == is_444 ? std::to_string(own) : is_444 ? "4444" : "hq";
  }
  return is_444 ? "dnxhr_444" : sampling.depth > 8 ? "dnxhr_hqx" : "dnxhr_hq";
}

void add_own_settings(const EncoderRequest& request, AVCodecContext& codec, Settings& settings) {
  const std::string_view name = codec.codec->name;
  const std::string hdr = static_hdr_parameters(request.picture, name);
  if (name.starts_with("libx264")) {
    if (!hdr.empty()) settings["x264-params"] = hdr.substr(1);
    if (request.is_lossless) settings["qp"] = "0";
  } else if (name == "libx265") {
    settings["x265-params"] = "log-level=none" + hdr + (request.is_lossless ? ":lossless=1" : "");
    if (codec.chroma_sample_location > AVCHROMA_LOC_LEFT)
      settings["x265-params"] += ":chromaloc=" + std::to_string(codec.chroma_sample_location - 1);
    // Newer versions would write Dolby Vision a second time.
    settings["dolbyvision"] = "0";
  } else if (name == "libsvtav1") {
    settings["preset"] = "8";
    if (!hdr.empty()) settings["svtav1-params"] = hdr.substr(1);
  } else if (name == "libvpx") {
    // VP8 has no mode of constant quality, only one under a limit on the rate.
    codec.bit_rate = std::min<int64_t>(
        std::llround(2.0 * codec.width * codec.height * av_q2d(codec.framerate)), INT_MAX);
    settings.insert({{"cpu-used", "2"}, {"auto-alt-ref", "0"}});
  } else if (name == "libvpx-vp9" || name == "libaom-av1") {
    settings.insert({{"cpu-used", name == "libaom-av1" ? "6" : "3"}, {"row-mt", "1"}});
    if (request.is_lossless) settings["lossless"] = "1";
  } else if (name == "prores_ks" || name == "dnxhd") {
    settings["profile"] = profile_for(codec, request.original);
  } else if (name == "ffv1") {
    settings.insert({{"level", "3"}, {"g", "1"}});
  }
}

}  // namespace

AVCodecID codec_named(const std::string& name) {
  static const Settings kAliases{{"h265", "hevc"},        {"h.265", "hevc"}, {"x265", "hevc"},
                                 {"h.264", "h264"},       {"x264", "h264"},  {"avc", "h264"},
                                 {"mpeg2", "mpeg2video"}, {"dv", "dvvideo"}, {"dnxhr", "dnxhd"}};
  const auto alias = kAliases.find(name);
  const AVCodecDescriptor* codec =
      avcodec_descriptor_get_by_name((alias != kAliases.end() ? alias->second : name).c_str());
  if (codec != nullptr && codec->type == AVMEDIA_TYPE_VIDEO && !encoders_of(codec->id).empty())
    return codec->id;
  throw common::Failure("--codec: there is no encoder for " + name +
                        ". Try h264, h265, av1, vp9, prores or ffv1.");
}

std::vector<const AVCodec*> encoders_of(AVCodecID codec) {
  std::vector<const AVCodec*> encoders;
  for (const LossyEncoder& entry : kLossyEncoders) {
    const AVCodec* encoder = avcodec_find_encoder_by_name(std::string(entry.name).c_str());
    if (encoder != nullptr && encoder->id == codec) encoders.push_back(encoder);
  }
  const AVCodec* plain = avcodec_find_encoder(codec);
  if (plain != nullptr &&
      (avcodec_descriptor_get(codec)->props & (AV_CODEC_PROP_LOSSY | AV_CODEC_PROP_LOSSLESS)) ==
          AV_CODEC_PROP_LOSSLESS)
    encoders.push_back(plain);
  return encoders;
}

std::vector<AVPixelFormat> formats_for(const AVCodec& encoder) {
  if (encoder.id != AV_CODEC_ID_WRAPPED_AVFRAME) return formats_of(encoder);
  // These are YUV4MPEG2's.
  std::vector formats{AV_PIX_FMT_YUV411P, AV_PIX_FMT_YUVA444P};
  for (const std::string kind : {"yuv420p", "yuv422p", "yuv444p", "gray"}) {
    for (const char* depth : {"", "9", "10", "12", "14", "16"})
      formats.push_back(av_get_pix_fmt((kind + depth).c_str()));
  }
  std::erase(formats, AV_PIX_FMT_GRAY14);
  return formats;
}

bool has_quality_setting(const AVCodec& encoder) {
  const LossyEncoder* entry = lossy_entry(encoder);
  return entry != nullptr && entry->control != Control::kProfile;
}

bool can_be_lossless(const AVCodec& encoder) {
  return lossy_entry(encoder) == nullptr ||
         is_one_of(encoder.id, {AV_CODEC_ID_H264, AV_CODEC_ID_HEVC, AV_CODEC_ID_VP9});
}

bool codes_fields(AVCodecID codec) {
  return is_one_of(codec,
                   {AV_CODEC_ID_H264, AV_CODEC_ID_MPEG2VIDEO, AV_CODEC_ID_MPEG4, AV_CODEC_ID_PRORES,
                    AV_CODEC_ID_DVVIDEO, AV_CODEC_ID_FFV1, AV_CODEC_ID_WRAPPED_AVFRAME});
}

bool holds_full_range(AVCodecID codec, const Container& container) {
  if (is_one_of(codec, {AV_CODEC_ID_H264, AV_CODEC_ID_HEVC, AV_CODEC_ID_AV1, AV_CODEC_ID_VP9,
                        AV_CODEC_ID_MJPEG, AV_CODEC_ID_WRAPPED_AVFRAME}))
    return true;
  // These codecs have limited range, whatever the container says. MOV has no tag for the range.
  return !is_one_of(codec, {AV_CODEC_ID_MPEG1VIDEO, AV_CODEC_ID_MPEG2VIDEO, AV_CODEC_ID_PRORES,
                            AV_CODEC_ID_DNXHD, AV_CODEC_ID_VP8, AV_CODEC_ID_THEORA,
                            AV_CODEC_ID_DVVIDEO}) &&
         (container.is_matroska() || container.is({"mp4"}));
}

bool holds_matrix(AVCodecID codec, const Container& container, AVColorSpace matrix) {
  if (matrix == AVCOL_SPC_UNSPECIFIED ||
      is_one_of(codec, {AV_CODEC_ID_H264, AV_CODEC_ID_HEVC, AV_CODEC_ID_AV1, AV_CODEC_ID_VP9,
                        AV_CODEC_ID_MPEG2VIDEO, AV_CODEC_ID_PRORES}))
    return true;
  if (codec == AV_CODEC_ID_DNXHD) return matrix == AVCOL_SPC_BT709;
  // Video with no tag is read as BT.601, and so are these codecs, whatever the container says.
  return is_one_of(matrix, {AVCOL_SPC_BT470BG, AVCOL_SPC_SMPTE170M}) ||
         (container.describes_video() &&
          !is_one_of(codec, {AV_CODEC_ID_MJPEG, AV_CODEC_ID_VP8, AV_CODEC_ID_THEORA}));
}

Av<AVCodecContext> open_encoder(const AVCodec& encoder, AVPixelFormat format,
                                const EncoderRequest& request) {
  Av<AVCodecContext> codec(allocated(avcodec_alloc_context3(&encoder)));
  describe_picture(request, format, *codec);
  codec->thread_count = 0;
  // This allows JPEG of limited range, and MPEG-2 at any rate.
  codec->strict_std_compliance = FF_COMPLIANCE_UNOFFICIAL;
  if (request.container.wants_global_header()) codec->flags |= AV_CODEC_FLAG_GLOBAL_HEADER;
  Settings settings{{"a53cc", "1"}};
  // MP4 stores durations in the order of decoding, and AVI stores no other order. Without
  // reordering, the frames of a phone keep their uneven durations.
  if (request.container.is({"avi"}) ||
      (request.original.video_delay == 0 && request.original.codec_id != AV_CODEC_ID_RAWVIDEO))
    codec->max_b_frames = 0;
  if (const LossyEncoder* entry = lossy_entry(encoder); entry != nullptr && !request.is_lossless)
    set_quality(*entry, request.quality, *codec, settings);
  add_own_settings(request, *codec, settings);
  // SVT-AV1 fails late, or crashes, on what it does not support.
  if (std::string_view(encoder.name) == "libsvtav1" &&
      (std::min(codec->width, codec->height) < 64 || codec->width % 2 != 0 ||
       codec->height % 2 != 0))
    return nullptr;
  if (avcodec_open2(codec.get(), nullptr, Dictionary(settings).get()) < 0) return nullptr;
  return codec;
}

}  // namespace cudafilters::denoise::video
