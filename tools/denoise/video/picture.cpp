#include "tools/denoise/video/picture.h"

#include <array>
#include <string_view>

#include "tools/common/failure.h"
#include "tools/denoise/video/decoder.h"
#include "tools/denoise/video/pixels.h"

namespace cudafilters::denoise::video {
namespace {

// x264 and x265 write their settings into the stream as text. Nothing else short of parsing it
// says that it is lossless.
bool has_lossless_settings(const uint8_t* data, int size) {
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  return std::ranges::any_of(
      std::array{" rc=cqp mbtree=0 qp=0", " lossless "},
      [&](const char* text) { return bytes.find(text) != std::string_view::npos; });
}

void decode_first_frame(const Task& task, Demuxer& input, Picture& picture) {
  Decoder decoder(task, input, nullptr, 1);
  const AVCodecParameters& codec = *input.video().codecpar;
  const bool may_have_settings = is_one_of(codec.codec_id, {AV_CODEC_ID_H264, AV_CODEC_ID_HEVC});
  picture.is_lossless =
      may_have_settings && has_lossless_settings(codec.extradata, codec.extradata_size);
  while (!picture.first) {
    const Packet packet = input.read();
    if (packet && packet->stream_index != input.video().index) continue;
    if (packet && may_have_settings)
      picture.is_lossless |= has_lossless_settings(packet->data, packet->size);
    decoder.decode(packet.get(), [&](Frame frame) {
      if (!picture.first) picture.first = std::move(frame);
    });
    if (!packet && !picture.first)
      throw common::Failure("its video has no frame that can be decoded");
  }
  picture.is_lossless |= decoder.is_lossless(*picture.first);
}

void add_container_tags(const Demuxer& input, AVFrame& frame) {
  const AVCodecParameters& codec = *input.video().codecpar;
  frame.sample_aspect_ratio = av_guess_sample_aspect_ratio(&input.file(), &input.video(), &frame);
  if (frame.color_range == AVCOL_RANGE_UNSPECIFIED) frame.color_range = codec.color_range;
  if (frame.color_primaries == AVCOL_PRI_UNSPECIFIED) frame.color_primaries = codec.color_primaries;
  if (frame.color_trc == AVCOL_TRC_UNSPECIFIED) frame.color_trc = codec.color_trc;
  if (frame.colorspace == AVCOL_SPC_UNSPECIFIED) frame.colorspace = codec.color_space;
  if (frame.chroma_location == AVCHROMA_LOC_UNSPECIFIED)
    frame.chroma_location = codec.chroma_location;
  if (Sampling(format_of(frame)).model == Sampling::Model::kRgb) frame.colorspace = AVCOL_SPC_RGB;
  if (fields_of(frame) != Fields::kProgressive) return;
  if (is_one_of(codec.field_order, {AV_FIELD_TT, AV_FIELD_TB}))
    set_fields(frame, Fields::kTopFirst);
  if (is_one_of(codec.field_order, {AV_FIELD_BB, AV_FIELD_BT}))
    set_fields(frame, Fields::kBottomFirst);
}

void gather_side_data(const AVStream& stream, Picture& picture) {
  for (const AVPacketSideData& entry : side_data_of(stream)) {
    // These describe the old bitstream.
    if (is_one_of(entry.type, {AV_PKT_DATA_CPB_PROPERTIES, AV_PKT_DATA_PALETTE})) continue;
    picture.side_data[entry.type].assign(entry.data, entry.data + entry.size);
  }
  for (const auto& [in_frame, in_stream] :
       {std::pair{AV_FRAME_DATA_MASTERING_DISPLAY_METADATA, AV_PKT_DATA_MASTERING_DISPLAY_METADATA},
        {AV_FRAME_DATA_CONTENT_LIGHT_LEVEL, AV_PKT_DATA_CONTENT_LIGHT_LEVEL},
        {AV_FRAME_DATA_DISPLAYMATRIX, AV_PKT_DATA_DISPLAYMATRIX}}) {
    const Bytes data = side_data_of(*picture.first, in_frame);
    if (!data.empty()) picture.side_data.try_emplace(in_stream, data.begin(), data.end());
  }
}

void choose_turn(const Task& task, const Container& container, Picture& picture) {
  const auto matrix = picture.side_data.find(AV_PKT_DATA_DISPLAYMATRIX);
  if (matrix == picture.side_data.end()) return;
  const std::optional<Turn> turn = turn_of(matrix->second);
  const bool has_mask = task.options.filters.has_mask();
  if (!has_mask && container.holds_rotation())
    return task.report.set_turn(turn.value_or(Turn{}).method());
  if (!turn || (turn->transposes && fields_of(*picture.first) != Fields::kProgressive)) {
    throw common::Failure(
        std::string(turn ? "it is interlaced and sideways" : "it is tilted") +
        ", and cannot be turned upright. " +
        (has_mask ? "Turn it with FFmpeg first." : "Write an .mp4 or .mov file."));
  }
  picture.turn = *turn;
  picture.side_data.erase(matrix);
  if (!has_mask && *turn != Turn{})
    task.report.notice("it is turned upright, since the output has no tag for rotation");
}

Frame result_of(const Task& task, const Picture& picture) {
  const Frame& frame = picture.first;
  AVPixelFormat format = format_of(*frame);
  if (drops(task, Part::kAlpha)) format = without_alpha_plane(format);
  if (format != format_of(*frame)) tell_of_drop(task, Part::kAlpha, "the alpha");
  if (const Sampling old(format);
      picture.turn.transposes && old.chroma_shift_x != old.chroma_shift_y) {
    const std::string name = std::string(old.has_alpha ? "yuva" : "yuv") + "444p" +
                             (old.depth > 8 ? std::to_string(old.depth) : "");
    format = av_get_pix_fmt(name.c_str());
    task.report.notice("it becomes 4:4:4, since its subsampling cannot be turned on its side");
  }
  Frame result = frame_like(*frame);
  result->format = format;
  turn_description(*frame, picture.turn, *result);
  return result;
}

std::string size_and_format(const AVFrame& frame) {
  return std::to_string(frame.width) + "x" + std::to_string(frame.height) + " " +
         av_get_pix_fmt_name(format_of(frame));
}

}  // namespace

Picture survey(const Task& task, Demuxer& input, const Container& container) {
  Picture picture;
  decode_first_frame(task, input, picture);
  input.rewind();
  add_container_tags(input, *picture.first);
  picture.rate = frame_rate_of(input);
  gather_side_data(input.video(), picture);
  choose_turn(task, container, picture);
  picture.result = result_of(task, picture);
  return picture;
}

void complete(const Task& task, const Picture& picture, const Demuxer& input, AVFrame& frame) {
  add_container_tags(input, frame);
  const AVFrame& first = *picture.first;
  if (frame.width != first.width || frame.height != first.height ||
      Sampling(format_of(frame)) != Sampling(format_of(first))) {
    throw common::Failure(
        "it changes from " + size_and_format(first) + " to " + size_and_format(frame) +
        " midway, which the output cannot. Split it there, or scale it with FFmpeg first.");
  }
  const auto aspect = [](const AVFrame& it) {
    return it.sample_aspect_ratio.num != 0 ? it.sample_aspect_ratio : AVRational{1, 1};
  };
  if (av_cmp_q(aspect(frame), aspect(first)) != 0)
    accept(task, {{Part::kAspect, "a change of aspect midway", "split the input there"}});
  if (frame.color_trc != first.color_trc || frame.colorspace != first.colorspace ||
      (frame.color_range == AVCOL_RANGE_JPEG) != (first.color_range == AVCOL_RANGE_JPEG))
    accept(task, {{Part::kColour, "a change of colour tags midway", "split the input there"}});
}

}  // namespace cudafilters::denoise::video
