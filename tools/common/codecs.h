// Which of GStreamer's elements decode and encode. Functions throw Failure.
#pragma once

#include <string>
#include <vector>

#include "tools/common/gpus.h"
#include "tools/common/pipeline.h"

namespace cudafilters::common {

// A decoder or an encoder, with the parsers and converters that it needs.
struct Codec {
  std::vector<GstElement*> elements;  // in order, not yet linked
  std::string factory;                // of the decoder or encoder itself
  bool is_on_gpu = false;
};

// Both use NVDEC or NVENC if the GPU has it, and software otherwise or if `gpu` is null.
Codec add_video_decoder(const Pipeline& pipeline, const GstCaps* caps, const Gpu* gpu);
// It gives H.264 with no frame of delay, and with the parameter sets in each key frame.
Codec add_video_encoder(const Pipeline& pipeline, int bitrate, const Gpu* gpu);

// The factory of the best-ranked software decoder, for audio or video.
std::string software_decoder(const GstCaps* caps, Failure::Kind kind_if_none);

// The likely causes when NVENC fails, since nvcodec seldom gives one.
std::string known_nvenc_limits();

}  // namespace cudafilters::common
