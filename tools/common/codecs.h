// Which of GStreamer's elements decode, scale and encode. Functions throw Failure.
#pragma once

#include <string>
#include <vector>

#include "tools/common/gpus.h"
#include "tools/common/pipeline.h"
#include "tools/common/video_codec.h"

namespace cudafilters::common {

// A decoder, an encoder or a scaler, with the parsers and converters that it needs.
struct Codec {
  std::vector<GstElement*> elements;  // in order, not yet linked
  std::string factory;                // of the element that does the work
  bool is_on_gpu = false;
};

// These use the GPU if it has the part, and software otherwise or if `gpu` is null.
Codec add_video_decoder(const Pipeline& pipeline, const GstCaps* caps, const Gpu* gpu);
// It adds no frame of delay, and puts the parameter sets in each key frame.
Codec add_video_encoder(const Pipeline& pipeline, VideoCodec format, int bitrate, const Gpu* gpu);
// It takes frames in either kind of memory.
Codec add_scaler(const Pipeline& pipeline, int width, int height, const Gpu* gpu);

// The factory of the best-ranked software decoder, for audio or video.
std::string software_decoder(const GstCaps* caps, Failure::Kind kind_if_none);

// The likely causes when NVENC fails, since nvcodec seldom gives one.
std::string known_nvenc_limits();

}  // namespace cudafilters::common
