// A TIFF has as tags of its own what other formats keep in an EXIF block.
#pragma once

#include "tools/denoise/photo/tiff_file.h"

namespace cudafilters::denoise::photo {

// Tags that Metadata has no field for become blocks. `tiff` is `file`, open at its first directory.
Metadata read_tiff_tags(ByteView file, const TiffFile& tiff);

// `file` must be the new file that `tiff` writes to, with only its header so far, and in the byte
// order of the EXIF. Returns what TIFF has no place for.
Omissions write_tiff_tags(const Metadata& metadata, Bytes& file, const TiffFile& tiff);

}  // namespace cudafilters::denoise::photo
