// EXIF blocks, through libexif. A block is only rebuilt where it cannot be copied.
#pragma once

#include <libexif/exif-data.h>

#include "tools/denoise/photo/picture.h"

namespace cudafilters::denoise::photo {

// JPEG has it before the block, and some programs put it into PNG and WebP too.
inline constexpr ByteView kExifPrefix{"Exif\0\0", 6};
ByteView without_exif_prefix(ByteView data);

// From 1 to 8: EXIF's, or else XMP's, or else 1.
int orientation_of(const Metadata& metadata);
// For the user.
std::string exif_tag_name(uint32_t tag, ExifIfd directory);

// The standard tags that can hold no picture, changed to describe the upright one.
Bytes exif_for_masked(ByteView exif, int orientation, Omissions& omissions);

using ExifDataPtr = std::unique_ptr<ExifData, decltype(&exif_data_unref)>;

class ExifBuilder {
 public:
  explicit ExifBuilder(ExifByteOrder order);

  // The values are in that byte order.
  void add(ExifIfd directory, uint32_t tag, ExifFormat format, size_t count, ByteView values);
  // Empty if it has no tags.
  [[nodiscard]] Bytes build() const;

 private:
  ExifDataPtr data_;
  bool is_empty_ = true;
};

}  // namespace cudafilters::denoise::photo
