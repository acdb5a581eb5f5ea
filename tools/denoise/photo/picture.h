// A photograph between its reader and its writer.
#pragma once

#include <array>
#include <bit>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "tools/denoise/photo/image.h"

namespace cudafilters::denoise::photo {

// Strings, since they can be searched and joined.
using Bytes = std::string;
using ByteView = std::string_view;

inline const uint8_t* unsigned_data(ByteView bytes) {
  return reinterpret_cast<const uint8_t*>(bytes.data());
}
inline ByteView view_of(const void* data, size_t size) {
  return {static_cast<const char*>(data), size};
}
// GST_READ_UINT32_BE and its kin need an aligned address to be defined behaviour.
template <typename Number = uint32_t>
Number number_at(ByteView bytes, size_t place, std::endian order = std::endian::big) {
  Number number = 0;
  for (size_t i = 0; i < sizeof number; i++) {
    const size_t byte = order == std::endian::big ? i : sizeof number - 1 - i;
    number = number << 8 | static_cast<uint8_t>(bytes.at(place + byte));
  }
  return number;
}
// For a C library's callback, which must not throw.
inline bool try_append(Bytes& bytes, ByteView more) noexcept try {
  bytes += more;
  return true;
} catch (const std::bad_alloc&) {
  return false;
}

// The names of what was left out, for the user.
using Omissions = std::set<std::string>;

// A comment, or a PNG's text chunk.
struct Text {
  static constexpr const char* kComment = "Comment";

  std::string key, value;
  bool is_utf8 = false;  // or else Latin-1
  bool is_compressed = false;
  // NOLINTNEXTLINE(readability-redundant-member-init): GCC warns of members left out otherwise.
  std::string language{}, translated_key{};

  [[nodiscard]] std::string name() const {
    return key == kComment ? "the comment" : "the text \"" + key + "\"";
  }
};

struct Resolution {
  enum class Unit { kNone, kInch, kCentimetre };  // in the order of JFIF and TIFF

  double x, y;  // pixels in a unit
  Unit unit;
};

// A part of a file that only its own format can hold: a JPEG's segment, or a PNG's chunk. For TIFF
// and WebP it has only a name, since their writers start from the input.
struct Block {
  enum class Kind {
    kRedundant,  // the rest of the Picture says the same
    kHarmless,   // it is known to hold no picture
    kColours,    // likewise, and the colours would be wrong without it
    kOpaque,     // it may hold anything
  };

  Kind kind;
  std::string name;  // for the user
  // NOLINTNEXTLINE(readability-redundant-member-init): GCC warns of members left out otherwise.
  Bytes id{}, data{};  // the id is a marker's byte, or a chunk's type
};

struct Metadata {
  Bytes exif;  // from its TIFF header on
  Bytes icc, xmp, iptc;
  std::string icc_name = "ICC profile";  // in a PNG
  Bytes photoshop;                       // image resources, which may repeat the IPTC
  std::vector<Text> texts;
  std::optional<Resolution> resolution;
  std::vector<Block> blocks;
  Bytes trailer;  // what follows the picture's end
};

inline std::string trailer_name(const Metadata& metadata) {
  return "the " + std::to_string(metadata.trailer.size()) +
         " bytes after its end, where phones put gain maps and motion photos";
}

// How a JPEG was coded.
struct JpegCoding {
  struct Component {
    int horizontal, vertical;  // sampling factors
    std::array<uint16_t, 64> steps;
  };

  std::vector<Component> components;
  bool is_rgb = false;
  bool is_progressive = false;
};

struct Picture {
  Image image;
  Metadata metadata;
  bool is_premultiplied = false;
  bool is_lossless = true;
  std::optional<JpegCoding> jpeg;
  // The input file, while the output may be that file with other pixels. Otherwise it is empty,
  // and the writer builds the file from `metadata`.
  ByteView original;
};

}  // namespace cudafilters::denoise::photo
