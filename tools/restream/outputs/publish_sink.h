// The elements that send a stream to another server, by RTSP, RTMP or SRT.
#pragma once

#include "tools/common/pipeline.h"
#include "tools/restream/config/config.h"

namespace cudafilters::restream::outputs {

// `audio` and its format are null if the stream has none. Throws Failure.
void add_publish_sink(const common::Pipeline& pipeline, const config::PublishTarget& target,
                      common::VideoCodec codec, GstElement* video, GstElement* audio,
                      const GstCaps* audio_format);

// Throws Failure if this error or warning from those elements means that publishing has ended. It
// has its own words, because theirs can quote the URL.
void check_publish_message(GstMessage* message);

}  // namespace cudafilters::restream::outputs
