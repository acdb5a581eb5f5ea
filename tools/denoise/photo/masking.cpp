#include "tools/denoise/photo/masking.h"

#include <utility>

#include "tools/denoise/photo/exif.h"
#include "tools/denoise/photo/formats.h"
#include "tools/denoise/photo/xmp.h"

namespace cudafilters::denoise::photo {
namespace {

constexpr size_t kLongestProse = 2000;  // IPTC's limit for a caption
// Encoded data comes in lines of 60 characters or more.
constexpr int kLongestWord = 59;

void turn_upright(Picture& picture, int orientation) {
  picture.image = picture.image.upright(orientation);
  if (!is_sideways(orientation)) return;
  if (auto& resolution = picture.metadata.resolution) std::swap(resolution->x, resolution->y);
  if (!picture.jpeg) return;
  for (JpegCoding::Component& component : picture.jpeg->components)
    std::swap(component.horizontal, component.vertical);
}

// ImageMagick puts a PNG's EXIF in a text: a line each for its name and size, and then hexadecimal.
Bytes exif_in_texts(const Metadata& metadata) {
  for (const Text& text : metadata.texts) {
    if (text.key != "Raw profile type exif" && text.key != "Raw profile type APP1") continue;
    Bytes data;
    int lines = 0;
    int high = -1;
    for (const char letter : text.value) {
      if (letter == '\n') lines++;
      const int digit = g_ascii_xdigit_value(letter);
      if (lines < 3 || digit < 0) continue;
      if (high >= 0) data += static_cast<char>(high * 16 + digit);
      high = high >= 0 ? -1 : digit;
    }
    constexpr ByteView kHeader("Exif\0\0", 6);
    if (data.starts_with(kHeader)) return data.substr(kHeader.size());
    if (data.starts_with("II") || data.starts_with("MM")) return data;
  }
  return {};
}

}  // namespace

void prepare_for_mask(Picture& picture, const Task& task) {
  Metadata oriented;
  oriented.exif =
      picture.metadata.exif.empty() ? exif_in_texts(picture.metadata) : picture.metadata.exif;
  oriented.xmp = picture.metadata.xmp;
  const int orientation = orientation_of(oriented);
  if (orientation != 1) turn_upright(picture, orientation);
  picture.original = {};

  // It starts empty, so that a field which is added to Metadata is not let through by default.
  const Metadata input = std::exchange(picture.metadata, {});
  Metadata& kept = picture.metadata;
  Omissions omissions;
  kept.icc = input.icc;
  kept.resolution = input.resolution;
  kept.exif = exif_for_masked(input.exif, orientation, omissions);
  kept.xmp = xmp_for_masked(input.xmp, orientation, omissions);
  for (const Text& text : input.texts) {
    if (!text.key.starts_with("Raw profile") && is_prose(text.value) &&
        is_prose(text.language + text.translated_key)) {
      kept.texts.push_back(text);
    } else {
      omissions.insert(text.name());
    }
  }
  for (const Block& block : input.blocks) {
    if (block.kind == Block::Kind::kOpaque) {
      omissions.insert(block.name);
    } else if (block.kind != Block::Kind::kRedundant) {
      kept.blocks.push_back(block);
    }
  }
  if (!input.iptc.empty() || !input.photoshop.empty())
    omissions.insert("IPTC and Photoshop's resources");
  if (!input.trailer.empty()) omissions.insert(trailer_name(input));
  tell_of_omissions(task, "it could show the picture without the mask", omissions);
}

bool is_prose(ByteView text) {
  text = text.substr(0, text.find_last_not_of(ByteView("\0 ", 2)) + 1);
  int word = 0;
  for (const char letter : text) {
    // EXIF has UTF-16 too.
    if (letter == '\0') continue;
    word = g_ascii_isalnum(letter) || letter == '+' || letter == '/' ? word + 1 : 0;
    if (word > kLongestWord || (g_ascii_iscntrl(letter) && !g_ascii_isspace(letter))) return false;
  }
  return text.size() <= kLongestProse;
}

}  // namespace cudafilters::denoise::photo
