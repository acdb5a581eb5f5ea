#pragma once

#include "tools/denoise/photo/formats.h"

namespace cudafilters::denoise::photo {

// Readies a picture for the writer of `target`. Throws Failure if that cannot hold how the picture
// looks. Of other things that it cannot hold, the user is told.
void convert(Picture& picture, const Format& source, const Format& target, const Task& task);

}  // namespace cudafilters::denoise::photo
