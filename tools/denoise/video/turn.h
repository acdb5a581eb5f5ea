// The eight orientations. GStreamer's videoflip lacks most formats of more than 8 bits.
#pragma once

#include <gst/video/video.h>

#include <optional>

#include "tools/denoise/video/libav.h"

namespace cudafilters::denoise::video {

// A transposition, and then mirrors.
struct Turn {
  bool transposes = false, mirrors_x = false, mirrors_y = false;

  [[nodiscard]] GstVideoOrientationMethod method() const;
  bool operator==(const Turn&) const = default;
};

// What a display matrix asks for, or nothing if that is not a multiple of a right angle. No matrix
// asks for no turn.
std::optional<Turn> turn_of(Bytes display_matrix);

// Gives `result` the size, aspect and field order that the frame has after the turn.
void turn_description(const AVFrame& frame, Turn turn, AVFrame& result);

// Each plane must have whole pixels. To be transposed, chroma must be subsampled alike both ways.
Frame turned(const AVFrame& frame, Turn turn);

}  // namespace cudafilters::denoise::video
