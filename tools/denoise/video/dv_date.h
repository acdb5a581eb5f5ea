#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace cudafilters::denoise::video {

// The recording date in a DV frame, which libavformat writes but does not read. It is in ISO 8601,
// or empty if the frame has none. DV has the camera's clock, which is given here as if it were UTC.
std::string dv_recording_date(std::span<const uint8_t> frame);

}  // namespace cudafilters::denoise::video
