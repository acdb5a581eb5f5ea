// A mask is of no use if the file also holds the picture without it.
#pragma once

#include "tools/denoise/photo/picture.h"
#include "tools/denoise/task.h"

namespace cudafilters::denoise::photo {

// Turns the picture upright, as masks are drawn and as the detector needs it. Of its metadata, only
// what is known to hold no picture stays, and the user is told of the rest.
void prepare_for_mask(Picture& picture, const Task& task);

// Whether it reads as words: it is short, and is not binary, Base64 or hexadecimal data.
bool is_prose(ByteView text);

}  // namespace cudafilters::denoise::photo
