#include "tools/denoise/comparison.h"

#include <gst/app/app.h>

#include <array>
#include <utility>

#include "tools/common/pipeline.h"

namespace cudafilters::denoise {
namespace {

constexpr int kGap = 8;  // white pixels between the two
constexpr int kBytesPerPixel = 3;

// Plays one frame through the elements, whose last is a sink.
void play(const common::Pipeline& pipeline, GstBuffer* frame, const GstCaps* caps,
          std::vector<GstElement*> chain) {
  GstElement* source = pipeline.add("appsrc", {{"format", "time"}});
  chain.insert(chain.begin(), source);
  common::link(chain);
  // A frame in CUDAMemory can be mapped like any other.
  const Owned<GstCaps> plain(gst_caps_copy(caps));
  gst_caps_set_features(plain.get(), 0, nullptr);
  gst_app_src_set_caps(GST_APP_SRC(source), plain.get());
  gst_element_set_state(pipeline.get(), GST_STATE_PAUSED);
  GstBuffer* copy = gst_buffer_copy(frame);
  copy->pts = 0;
  gst_app_src_push_buffer(GST_APP_SRC(source), copy);
  gst_app_src_end_of_stream(GST_APP_SRC(source));
  pipeline.run_to_eos();
}

// Its rows are as GstVideoInfo lays them out.
Owned<GstSample> upright_rgb(GstSample* frame, GstVideoOrientationMethod turn) {
  const common::Pipeline pipeline;
  GstElement* sink = pipeline.add("appsink", {{"sync", "false"}, {"wait-on-eos", "false"}});
  // A dither would pass for noise.
  GstElement* convert = pipeline.add("videoconvert", {{"dither", "none"}});
  play(pipeline, gst_sample_get_buffer(frame), gst_sample_get_caps(frame),
       {convert, pipeline.add_caps_filter("video/x-raw, format=RGB"),
        pipeline.add("videoflip", {{"video-direction", std::to_string(turn)}}), sink});
  Owned<GstSample> result(gst_app_sink_pull_sample(GST_APP_SINK(sink)));
  if (!result) throw common::Failure("the frame to compare cannot be converted");
  return result;
}

}  // namespace

void write_comparison(const Report::Comparison& frames, const std::filesystem::path& path) {
  if (!frames.before) throw common::Failure("there is no frame to compare");
  const std::array sides{upright_rgb(frames.before.get(), frames.turn),
                         upright_rgb(frames.after.get(), frames.turn)};
  GstVideoInfo side;
  GstVideoInfo both;
  gst_video_info_from_caps(&side, gst_sample_get_caps(sides[0].get()));
  gst_video_info_set_format(&both, GST_VIDEO_FORMAT_RGB, 2 * side.width + kGap, side.height);
  std::vector<guint8> pixels(both.size, 255);
  for (gsize i = 0; i < sides.size(); i++) {
    const GstVideoMeta* layout = gst_buffer_get_video_meta(gst_sample_get_buffer(sides[i].get()));
    const gsize first = layout != nullptr ? layout->offset[0] : 0;
    const gsize stride = layout != nullptr ? layout->stride[0] : side.stride[0];
    for (gsize y = 0; std::cmp_less(y, side.height); y++) {
      gst_buffer_extract(gst_sample_get_buffer(sides[i].get()), first + y * stride,
                         &pixels[y * both.stride[0] + i * (side.width + kGap) * kBytesPerPixel],
                         static_cast<gsize>(side.width) * kBytesPerPixel);
    }
  }

  const common::Pipeline pipeline;
  GstElement* sink = pipeline.add("filesink");
  g_object_set(sink, "location", path.c_str(), nullptr);
  play(pipeline, Owned<GstBuffer>(gst_buffer_new_memdup(pixels.data(), pixels.size())).get(),
       Owned<GstCaps>(gst_video_info_to_caps(&both)).get(), {pipeline.add("pngenc"), sink});
}

}  // namespace cudafilters::denoise
