// XMP packets, through GLib's XML parser. Properties are known by their customary prefixes.
#pragma once

#include "tools/denoise/photo/picture.h"

namespace cudafilters::denoise::photo {

// 0 if it has none.
int xmp_orientation(ByteView xmp);

// The properties that describe a picture in words and numbers, changed to describe the upright one.
Bytes xmp_for_masked(ByteView xmp, int orientation, Omissions& omissions);

}  // namespace cudafilters::denoise::photo
