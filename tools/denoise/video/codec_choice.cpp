#include "tools/denoise/video/codec_choice.h"

#include <cmath>
#include <optional>

#include "tools/common/failure.h"
#include "tools/denoise/video/codecs.h"
#include "tools/denoise/video/hdr.h"
#include "tools/denoise/video/pixels.h"

namespace cudafilters::denoise::video {
namespace {

// It gives x264 a CRF of 15.
constexpr int kDefaultQuality = 75;
constexpr const char* kUseFfv1 = "write an .mkv file with --codec ffv1";

struct Candidate {
  Av<AVCodecContext> encoder;
  Losses losses;
  // The number of losses that --drop does not allow, and whether the format grows. Less is better.
  std::pair<int, bool> cost;
};

void add_losses(Losses& losses, const Losses& more) {
  losses.insert(losses.end(), more.begin(), more.end());
}

Losses pixel_losses(AVPixelFormat from, AVPixelFormat to) {
  const Sampling old(from);
  const Sampling kept(to);
  Losses losses;
  if (kept.depth < old.depth)
    losses.push_back(
        {Part::kDepth, "the depth of " + std::to_string(old.depth) + " bits", kUseFfv1});
  if (!kept.holds_chroma_of(old))
    losses.push_back({Part::kChroma,
                      std::string("the colour samples of ") + av_get_pix_fmt_name(from), kUseFfv1});
  if (old.has_alpha && !kept.has_alpha) losses.push_back({Part::kAlpha, "the alpha", kUseFfv1});
  return losses;
}

Losses yuv_losses(const AVCodecContext& encoder, const Container& container) {
  if (Sampling(encoder.pix_fmt).model != Sampling::Model::kYuv) return {};
  Losses losses;
  if (encoder.color_range == AVCOL_RANGE_JPEG && !holds_full_range(encoder.codec_id, container))
    losses.push_back({Part::kColour, "the tag of full range", "write an .mkv file"});
  if (!holds_matrix(encoder.codec_id, container, encoder.colorspace)) {
    const char* name = av_color_space_name(encoder.colorspace);
    const char* remedy = container.is({"webm"})        ? "use --codec vp9"
                         : container.describes_video() ? "use --codec h264"
                                                       : "write an .mkv file with --codec h264";
    losses.push_back({Part::kColour,
                      std::string("the colour matrix ") + (name != nullptr ? name : "tag"),
                      remedy});
  }
  return losses;
}

bool holds_aspect(const AVCodecContext& encoder, const Container& container) {
  const AVRational aspect = encoder.sample_aspect_ratio;
  if (aspect.num == 0 || container.describes_video() ||
      container.is({"avi", "nut", "asf", "yuv4mpegpipe"}))
    return true;
  // MPEG-2 and DV choose from a few shapes of the whole picture.
  const auto has_shape = [&](double shape) {
    return std::abs(av_q2d(aspect) * encoder.width / encoder.height / shape - 1) < 0.01;
  };
  const bool is_television = has_shape(4.0 / 3) || has_shape(16.0 / 9);
  if (encoder.codec_id == AV_CODEC_ID_DVVIDEO) return is_television;
  if (aspect.num == aspect.den) return true;
  if (encoder.codec_id == AV_CODEC_ID_MPEG2VIDEO) return is_television || has_shape(2.21);
  return container.is({"mxf"}) ||
         is_one_of(encoder.codec_id, {AV_CODEC_ID_H264, AV_CODEC_ID_HEVC, AV_CODEC_ID_MPEG1VIDEO,
                                      AV_CODEC_ID_MPEG4, AV_CODEC_ID_MJPEG, AV_CODEC_ID_THEORA});
}

Losses description_losses(const Picture& picture, const AVCodecContext& encoder,
                          const Container& container) {
  Losses losses = yuv_losses(encoder, container);
  if (container.describes_video()) return losses;
  const char* remedy = "write an .mkv file";
  const AVCodecID id = encoder.codec_id;
  const bool has_vui = is_one_of(id, {AV_CODEC_ID_H264, AV_CODEC_ID_HEVC, AV_CODEC_ID_AV1});
  const bool has_tags = encoder.color_primaries != AVCOL_PRI_UNSPECIFIED ||
                        encoder.color_trc != AVCOL_TRC_UNSPECIFIED;
  if (has_tags && !has_vui &&
      !is_one_of(id, {AV_CODEC_ID_MPEG2VIDEO, AV_CODEC_ID_PRORES, AV_CODEC_ID_THEORA}))
    losses.push_back({Part::kColour, "the colour tags", remedy});
  if (!holds_aspect(encoder, container))
    losses.push_back({Part::kAspect, "the aspect of its pixels", remedy});
  if (has_static_hdr(picture) && static_hdr_parameters(picture, encoder.codec->name).empty())
    losses.push_back({Part::kColour, "the HDR metadata", remedy});
  if (picture.side_data.contains(AV_PKT_DATA_SPHERICAL) ||
      picture.side_data.contains(AV_PKT_DATA_STEREO3D))
    losses.push_back({Part::kTags, "the 3D or 360-degree layout", remedy});
  return losses;
}

std::vector<AVCodecID> codecs_to_try(const Task& task, const EncoderRequest& request) {
  if (request.container.is_y4m()) {
    if (task.options.codec)
      throw common::Failure("--codec: YUV4MPEG2 is not compressed. Name a file such as clean.mkv.");
    return {AV_CODEC_ID_WRAPPED_AVFRAME};
  }
  if (task.options.codec) return {codec_named(*task.options.codec)};
  std::vector<AVCodecID> codecs;
  if (request.original.codec_id != AV_CODEC_ID_RAWVIDEO)
    codecs.push_back(request.original.codec_id);
  if (request.is_lossless) codecs.push_back(AV_CODEC_ID_FFV1);
  codecs.insert(codecs.end(), {AV_CODEC_ID_H264, AV_CODEC_ID_HEVC});
  // Newer muxers put FFV1 in MP4, but few players expect it there.
  if (request.container.is({"mp4"})) codecs.push_back(AV_CODEC_ID_VP9);
  codecs.insert(codecs.end(), {AV_CODEC_ID_FFV1, AV_CODEC_ID_VP9, AV_CODEC_ID_MPEG2VIDEO,
                               AV_CODEC_ID_THEORA, AV_CODEC_ID_DVVIDEO});
  return codecs;
}

// The encoder with the closest format that it and the container both take.
std::optional<Candidate> try_encoder(const Task& task, const AVCodec& codec,
                                     const EncoderRequest& request) {
  const AVFrame& frame = *request.picture.result;
  for (const AVPixelFormat format : by_closeness(formats_for(codec), format_of(frame))) {
    Candidate it{open_encoder(codec, format, request), pixel_losses(format_of(frame), format), {}};
    if (!it.encoder) continue;
    if (!request.container.holds(*it.encoder)) return std::nullopt;
    const bool grows = it.losses.empty() && Sampling(format) != Sampling(format_of(frame));
    add_losses(it.losses, description_losses(request.picture, *it.encoder, request.container));
    add_losses(it.losses, frame_losses(request.picture, frame, *it.encoder, request.container));
    it.cost = {
        std::ranges::count_if(it.losses, [&](const Loss& loss) { return !drops(task, loss.part); }),
        grows};
    return it;
  }
  return std::nullopt;
}

std::optional<Candidate> best_candidate(const Task& task, const EncoderRequest& request) {
  std::optional<Candidate> best;
  for (const AVCodecID codec : codecs_to_try(task, request)) {
    std::vector<const AVCodec*> encoders = encoders_of(codec);
    if (request.container.is_y4m()) encoders = {avcodec_find_encoder(codec)};
    for (const AVCodec* encoder : encoders) {
      if (request.is_lossless && !can_be_lossless(*encoder)) continue;
      std::optional<Candidate> it = try_encoder(task, *encoder, request);
      if (it && (!best || it->cost < best->cost)) best = std::move(it);
      if (best && best->cost == std::pair(0, false)) return best;
    }
  }
  return best;
}

std::vector<std::string> changes_of(const Task& task, const EncoderRequest& request,
                                    const Candidate& choice) {
  const AVCodecContext& encoder = *choice.encoder;
  const AVCodecID original = request.original.codec_id;
  const std::string name =
      request.container.is_y4m() ? "YUV4MPEG2" : avcodec_get_name(encoder.codec_id);
  std::vector<std::string> notices;
  if (!task.options.codec && !request.container.is_y4m() &&
      !is_one_of(original, {encoder.codec_id, AV_CODEC_ID_RAWVIDEO}))
    notices.push_back("it becomes " + name + ", since it cannot be written whole as " +
                      avcodec_get_name(original) + " here");
  if (choice.cost.second)
    notices.push_back(std::string("it becomes ") + av_get_pix_fmt_name(encoder.pix_fmt) +
                      ", the nearest format that " + name + " takes");
  if (colours_as(*request.picture.result, encoder.pix_fmt).second != encoder.color_range)
    notices.push_back("it is converted to limited range, since " + name + " has no other here");
  if (task.options.quality && !has_quality_setting(*encoder.codec))
    notices.push_back("--quality has no effect on " + name);
  return notices;
}

}  // namespace

Losses frame_losses(const Picture& picture, const AVFrame& frame, const AVCodecContext& encoder,
                    const Container& container) {
  Losses losses = dynamic_hdr_losses(picture, frame, encoder.codec_id, container);
  const bool takes_captions = encoder.codec->priv_class != nullptr &&
                              av_opt_find(encoder.priv_data, "a53cc", nullptr, 0, 0) != nullptr;
  if (!side_data_of(frame, AV_FRAME_DATA_A53_CC).empty() && !takes_captions)
    losses.push_back({Part::kCaptions, "the closed captions", "use --codec h264"});
  if (fields_of(frame) == Fields::kProgressive) return losses;
  // A codec without motion does the fields no harm, so the container's tag is enough.
  const bool is_intra =
      (avcodec_descriptor_get(encoder.codec_id)->props & AV_CODEC_PROP_INTRA_ONLY) != 0;
  if (encoder.field_order == AV_FIELD_PROGRESSIVE) {
    losses.push_back(
        {Part::kInterlacing, "interlacing that starts midway", "split the input there"});
  } else if (!codes_fields(encoder.codec_id) && (!is_intra || !container.describes_video())) {
    losses.push_back({Part::kInterlacing, "the interlacing", "use --codec h264"});
  }
  return losses;
}

EncoderChoice choose_encoder(const Task& task, const Picture& picture, const Container& container,
                             const AVCodecParameters& original) {
  // Raw video is what a pipe brings, and says nothing of the user's wishes.
  const bool is_piped =
      original.codec_id == AV_CODEC_ID_RAWVIDEO && !container.is({"avi", "nut", "mov"});
  EncoderRequest request{
      picture, container, original, task.options.quality.value_or(kDefaultQuality),
      picture.is_lossless && !is_piped && !task.options.codec && !task.options.quality};
  std::optional<Candidate> best = best_candidate(task, request);
  if (!best) {
    const AVFrame& frame = *picture.result;
    throw common::Failure(
        "the output cannot hold it as " +
        task.options.codec.value_or(request.is_lossless ? "lossless video" : "video") + " of " +
        std::to_string(frame.width) + "x" + std::to_string(frame.height) +
        ". Write an .mkv file, or choose another --codec.");
  }
  std::vector<std::string> notices = changes_of(task, request, *best);
  return {std::move(best->encoder), std::move(best->losses), std::move(notices)};
}

}  // namespace cudafilters::denoise::video
