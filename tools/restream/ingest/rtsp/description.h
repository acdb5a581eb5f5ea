// Repairs a camera's SDP, and picks the streams to play from it.
#pragma once

#include <gst/sdp/sdp.h>

#include <optional>
#include <set>
#include <string>

namespace cudafilters::restream::ingest::rtsp {

struct VideoFormat {
  const char* encoding_name;
  const char* media_type;
  const char* depayloader;
};

// Null if the restreamer does not take that encoding.
const VideoFormat* find_video_format(const std::string& encoding_name);
const VideoFormat* video_format_of(const GstCaps* rtp_caps);

struct Media {
  guint index;  // in the SDP, which is also rtspsrc's number for the stream
  std::set<int> payload_types;
  int clock_rate;
};

void repair_description(GstSDPMessage* description);

// Throws Failure if there is none that can be played.
Media choose_video(const GstSDPMessage* description);
std::optional<Media> choose_audio(const GstSDPMessage* description);

}  // namespace cudafilters::restream::ingest::rtsp
