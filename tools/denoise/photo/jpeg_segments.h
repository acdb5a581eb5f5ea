// A JPEG's application segments and comments, and the data after its end.
#pragma once

#include "tools/denoise/photo/picture.h"
#include "tools/denoise/task.h"

namespace cudafilters::denoise::photo {

// Adds it as a block, and also as what it holds. Call it once the ICC profile has been read.
void add_segment(Metadata& metadata, int marker, ByteView data);
// All but JFIF and the ICC profile, which libjpeg writes. Throws Failure if one is too long.
std::vector<Block> segments_for(const Metadata& metadata, const Task& task);

// The trailer is the last `size` bytes of the file. Throws Failure if it is cut off.
void set_jpeg_trailer(Metadata& metadata, ByteView file, size_t size);
// Mends the offsets in a new file that has the input's segments, for the trailer to follow it.
void point_to_trailer(Bytes& file, const Picture& picture, const Task& task);

}  // namespace cudafilters::denoise::photo
