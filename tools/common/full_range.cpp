// GStreamer loses the range of a stream that names no matrix. Its parsers then state no
// colorimetry, which is all that NVDEC's elements go by, and libav's state one that is invalid.
#include "tools/common/full_range.h"

#include <gst/codecparsers/gsth264parser.h>
#include <gst/codecparsers/gsth265parser.h>
#include <gst/video/video.h>

#include <memory>
#include <optional>

#include "tools/common/pipeline.h"

namespace cudafilters::common {
namespace {

// Reads the range from the coded frames that go into a decoder.
class RangeReader {
 public:
  [[nodiscard]] bool is_full() const { return is_full_; }
  [[nodiscard]] bool is_jpeg() const { return type_ == "image/jpeg"; }

  void take_caps(const GstCaps* caps) {
    const GstStructure* fields = gst_caps_get_structure(caps, 0);
    type_ = media_type(caps);
    is_byte_stream_ =
        g_strcmp0(gst_structure_get_string(fields, "stream-format"), "byte-stream") == 0;
    if (is_jpeg()) is_full_ = true;
  }

  void take_frame(GstBuffer* frame) {
    GstMapInfo map;
    if (!is_byte_stream_ || gst_buffer_map(frame, &map, GST_MAP_READ) == FALSE) return;
    if (type_ == "video/x-h264") read_h264(map);
    if (type_ == "video/x-h265") read_h265(map);
    gst_buffer_unmap(frame, &map);
  }

 private:
  // Parameter sets come before the first slice, so both stop there.
  void read_h264(const GstMapInfo& frame) {
    for (GstH264NalUnit unit{};
         gst_h264_parser_identify_nalu_unchecked(h264_.get(), frame.data, unit.offset, frame.size,
                                                 &unit) == GST_H264_PARSER_OK &&
         unit.type > GST_H264_NAL_SLICE_IDR;) {
      if (unit.type != GST_H264_NAL_SPS) continue;
      GstH264SPS sps{};
      if (gst_h264_parse_sps(&unit, &sps) == GST_H264_PARSER_OK)
        is_full_ = sps.vui_parameters.video_full_range_flag != 0;
      gst_h264_sps_clear(&sps);
    }
  }

  void read_h265(const GstMapInfo& frame) {
    for (GstH265NalUnit unit{};
         gst_h265_parser_identify_nalu_unchecked(h265_.get(), frame.data, unit.offset, frame.size,
                                                 &unit) == GST_H265_PARSER_OK &&
         unit.type >= GST_H265_NAL_VPS;) {
      GstH265SPS sps{};
      if (unit.type == GST_H265_NAL_VPS) {
        gst_h265_parser_parse_nal(h265_.get(), &unit);
      } else if (unit.type == GST_H265_NAL_SPS &&
                 gst_h265_parse_sps(h265_.get(), &unit, &sps, TRUE) == GST_H265_PARSER_OK) {
        is_full_ = sps.vui_params.video_full_range_flag != 0;
      }
    }
  }

  std::unique_ptr<GstH264NalParser, decltype(&gst_h264_nal_parser_free)> h264_{
      gst_h264_nal_parser_new(), gst_h264_nal_parser_free};
  std::unique_ptr<GstH265Parser, decltype(&gst_h265_parser_free)> h265_{gst_h265_parser_new(),
                                                                        gst_h265_parser_free};
  std::string type_;
  bool is_byte_stream_ = false;
  bool is_full_ = false;
};

// Returns nothing if the decoder's caps are already right.
std::optional<GstVideoColorimetry> corrected(const GstCaps* caps, const RangeReader& coded) {
  GstVideoInfo video;
  if (gst_video_info_from_caps(&video, caps) == FALSE || !GST_VIDEO_INFO_IS_YUV(&video) ||
      video.colorimetry.range == GST_VIDEO_COLOR_RANGE_0_255)
    return {};
  GstVideoColorimetry stated{};
  if (const char* name = gst_structure_get_string(gst_caps_get_structure(caps, 0), "colorimetry"))
    gst_video_colorimetry_from_string(&stated, name);
  if (stated.range != GST_VIDEO_COLOR_RANGE_0_255 && !coded.is_full()) return {};
  video.colorimetry.range = GST_VIDEO_COLOR_RANGE_0_255;
  if (coded.is_jpeg()) video.colorimetry.matrix = GST_VIDEO_COLOR_MATRIX_BT601;
  return video.colorimetry;
}

}  // namespace

void keep_full_range(GstElement* decoder) {
  // Both pads' probes run on the decoder's one streaming thread.
  const auto coded = std::make_shared<RangeReader>();
  add_probe(decoder, "sink", GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, [coded](auto*, auto* info) {
    if (const GstCaps* caps = caps_in(info)) coded->take_caps(caps);
    return GST_PAD_PROBE_OK;
  });
  add_probe(decoder, "sink", GST_PAD_PROBE_TYPE_BUFFER, [coded](auto*, auto* info) {
    coded->take_frame(GST_PAD_PROBE_INFO_BUFFER(info));
    return GST_PAD_PROBE_OK;
  });
  add_probe(decoder, "src", GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, [coded](auto*, auto* info) {
    const GstCaps* given = caps_in(info);
    if (const auto colorimetry = given != nullptr ? corrected(given, *coded) : std::nullopt) {
      g_autofree char* name = gst_video_colorimetry_to_string(&*colorimetry);
      const Owned<GstCaps> caps(gst_caps_copy(given));
      gst_caps_set_simple(caps.get(), "colorimetry", G_TYPE_STRING, name, nullptr);
      replace_caps(info, caps.get());
    }
    return GST_PAD_PROBE_OK;
  });
}

}  // namespace cudafilters::common
