// The audio formats that a stream carries: AAC, G.711 and Opus. Functions throw Failure.
#pragma once

#include <vector>

#include "tools/common/pipeline.h"

namespace cudafilters::restream::stream {

// The factory of the RTP payloader for this format, or null if a stream does not carry it.
const char* audio_payloader(const GstCaps* caps);

// Elements, not yet linked, that turn any other audio into AAC. Empty for a carried format.
std::vector<GstElement*> add_audio_adapter(const common::Pipeline& pipeline, const GstCaps* caps);

// Tries the payloader on a sample. If it failed in a reader's pipeline, it would stop the video
// too.
void check_payloadable(GstSample* audio);

}  // namespace cudafilters::restream::stream
