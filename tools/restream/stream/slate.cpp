#include "tools/restream/stream/slate.h"

#include <gst/app/app.h>
#include <gst/video/video.h>

#include <algorithm>
#include <string_view>

#include "tools/common/codecs.h"

namespace cudafilters::restream::stream {
namespace {

// The letters are a bitmap, because a server may have no fonts.
constexpr std::array<std::string_view, 7> kWords{
    "#   #  ###      #### ###  ###  #   #  ###  #    ",
    "##  # #   #    #      #  #   # ##  # #   # #    ",
    "##  # #   #    #      #  #     ##  # #   # #    ",
    "# # # #   #     ###   #  # ### # # # ##### #    ",
    "#  ## #   #        #  #  #   # #  ## #   # #    ",
    "#  ## #   #        #  #  #   # #  ## #   # #    ",
    "#   #  ###     ####  ###  ###  #   # #   # #####"};
constexpr int kColumns = kWords[0].size();
constexpr int kRows = kWords.size();
constexpr guint8 kBlack = 16;
constexpr guint8 kWhite = 235;
constexpr guint8 kNoColour = 128;
constexpr int kBitrate = 4000;

Owned<GstBuffer> draw(const GstVideoInfo& info) {
  std::vector<guint8> bytes(info.size, kNoColour);
  std::fill_n(bytes.begin(), info.offset[1], kBlack);
  const int dot = std::min(info.width / (2 * kColumns), info.height / kRows);
  const int left = (info.width - kColumns * dot) / 2;
  const int top = (info.height - kRows * dot) / 2;
  for (int y = 0; y < kRows * dot; y++) {
    for (int x = 0; x < kColumns * dot; x++) {
      if (kWords[y / dot][x / dot] == '#') bytes[(top + y) * info.stride[0] + left + x] = kWhite;
    }
  }
  return Owned<GstBuffer>(gst_buffer_new_memdup(bytes.data(), bytes.size()));
}

Slate::Frames encode(common::VideoCodec codec, int width, int height) {
  Slate::Frames frames;
  GstVideoInfo info;
  gst_video_info_set_format(&info, GST_VIDEO_FORMAT_I420, width, height);
  info.fps_n = 10;
  const common::Pipeline pipeline;
  GstElement* source = pipeline.add("appsrc", {{"format", "time"}});
  GstElement* sink = pipeline.add("appsink", {{"sync", "false"}, {"wait-on-eos", "false"}});
  std::vector<GstElement*> chain =
      common::add_video_encoder(pipeline, codec, kBitrate, nullptr).elements;
  for (GstElement* element : chain) common::set_properties(element, {{"key-int-max", "1"}});
  chain.insert(chain.begin(), source);
  chain.push_back(sink);
  common::link(chain);
  gst_app_src_set_caps(GST_APP_SRC(source), Owned<GstCaps>(gst_video_info_to_caps(&info)).get());
  gst_element_set_state(pipeline.get(), GST_STATE_PAUSED);
  for (size_t i = 0; i < frames.size(); i++) {
    Owned<GstBuffer> picture = draw(info);
    picture->pts = i * GST_SECOND / info.fps_n;
    gst_app_src_push_buffer(GST_APP_SRC(source), picture.release());
  }
  gst_app_src_end_of_stream(GST_APP_SRC(source));
  pipeline.run_to_eos();
  for (auto& frame : frames) frame.reset(gst_app_sink_pull_sample(GST_APP_SINK(sink)));
  return frames;
}

}  // namespace

GstSample* Slate::next_frame(int width, int height) {
  if (next_frames_.valid()) {
    if (next_frames_.wait_for(std::chrono::seconds(0)) != std::future_status::ready) return nullptr;
    frames_ = next_frames_.get();
  }
  if (width != width_ || height != height_) {
    width_ = width;
    height_ = height;
    next_frames_ = std::async(std::launch::async, encode, codec_, width, height);
    return nullptr;
  }
  std::swap(frames_[0], frames_[1]);
  return frames_[0].get();
}

}  // namespace cudafilters::restream::stream
