// Which of GStreamer's elements unpack, decode and encode. Functions throw Failure.
#pragma once

#include <string>
#include <vector>

#include "tools/restream/gpus.h"
#include "tools/restream/pipeline.h"

namespace cudafilters::restream {

struct VideoCodec {
  const char* rtp_name;
  const char* media_type;
  const char* depayloader;
  const char* parser;  // may be null
  const char* nvdec;   // how nvcodec's names for its decoders start
};

std::string media_type(const GstCaps* caps);
// Null for one that cameras may not send.
const VideoCodec* codec_by_rtp_name(const std::string& name);

// Elements in order, not yet linked.
struct Chain {
  std::vector<GstElement*> elements;
  std::string codec;  // the factory of the one that does the work
};

// Both use the GPU's own hardware if it has some, and software otherwise or with null.
Chain add_video_decoder(const Pipeline& pipeline, const GstCaps* caps, const Gpu* gpu);
// It gives H.264 at once, with the parameter sets in each key frame.
Chain add_video_encoder(const Pipeline& pipeline, int bitrate, const Gpu* gpu);

// Makes any audio into one that audio_payloader() knows, without decoding it if it is one already.
std::vector<GstElement*> add_audio_adapter(const Pipeline& pipeline, const GstCaps* caps);
// Null if there is none.
const char* audio_payloader(const GstCaps* caps);

}  // namespace cudafilters::restream
