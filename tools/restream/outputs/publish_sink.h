// The elements that send a stream to another server, by RTSP, RTMP or SRT.
#pragma once

#include "tools/common/pipeline.h"
#include "tools/restream/config/config.h"

namespace cudafilters::restream::outputs {

// `audio` and its format are null if the stream has none. Throws Failure.
void add_publish_sink(const common::Pipeline& pipeline, const config::PublishTarget& target,
                      common::VideoCodec codec, GstElement* video, GstElement* audio,
                      const GstCaps* audio_format);

// Explains an error from those elements. Their own messages can quote the URL.
common::Failure explain_publish_error(GstMessage* error);

}  // namespace cudafilters::restream::outputs
