// A muxer holds video back until it has audio of the same time. While a camera is down or its audio
// has stopped, these two keep the audio track going with silence.
#pragma once

#include "tools/restream/outputs/app_src_reader.h"

namespace cudafilters::restream::outputs {

// Sends a gap event on the audio track wherever the video has got ahead of it.
class GapMarkingReader final : public AppSrcReader {
 public:
  void write(stream::Track track, GstSample* sample, GstClockTime pts) override;

 private:
  GstClockTime audio_end_ = 0;  // of the latest sample or gap
  GstClockTime gap_end_ = 0;
};

// Elements, not yet linked, that turn audio into AAC, and its gaps into silence. Throws Failure.
std::vector<GstElement*> add_gapless_aac_encoder(const common::Pipeline& pipeline,
                                                 const GstCaps* format);

}  // namespace cudafilters::restream::outputs
