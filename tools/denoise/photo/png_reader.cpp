#include <algorithm>
#include <cstdlib>
#include <span>

#include "tools/denoise/photo/exif.h"
#include "tools/denoise/photo/png_codec.h"

namespace cudafilters::denoise::photo {
namespace {

// libpng leaves these as they are, as it does those that it does not know. It would otherwise
// derive some from others. It still reads iCCP, pHYs, tRNS and text.
constexpr char kVerbatimChunks[] =
    "bKGD\0cHRM\0cICP\0cLLI\0eXIf\0gAMA\0hIST\0mDCV\0oFFs\0pCAL\0sBIT\0sCAL\0sPLT\0sRGB\0tIME\0"
    "acTL\0fcTL\0fdAT";
constexpr size_t kLongestChunk = 256 << 20;
constexpr size_t kLongestPlainChunk = 64;  // of those that hold a few numbers

void read_png_header(PngCodec& codec, ByteView& rest) {
  png_structp png = codec.png;
  png_set_read_fn(png, &rest, [](png_structp state, png_bytep to, size_t count) {
    ByteView& input = *static_cast<ByteView*>(png_get_io_ptr(state));
    PngCodec::of(state).trap.leave_if_stopped();
    if (count > input.size()) png_error(state, "it ends too soon");
    std::copy_n(input.begin(), count, to);
    input.remove_prefix(count);
  });
  png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
  png_set_chunk_malloc_max(png, kLongestChunk);
  png_set_crc_action(png, PNG_CRC_ERROR_QUIT, PNG_CRC_ERROR_QUIT);
  png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_IF_SAFE, nullptr, 0);
  png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_ALWAYS,
                              reinterpret_cast<png_const_bytep>(kVerbatimChunks),
                              sizeof kVerbatimChunks / 5);
  png_read_info(png, codec.info);
}

// The transforms give the pixels as Image stores them.
void decode_png_pixels(PngCodec& codec, const Image& image) {
  png_structp png = codec.png;
  const Layout& layout = image.layout();
  png_set_expand(png);
  png_set_swap(png);
  if (layout.is_grey && layout.has_alpha) png_set_gray_to_rgb(png);
  if (layout.channels() == 3 && layout.depth == 16) png_set_filler(png, 0xffff, PNG_FILLER_AFTER);
  const int passes = png_set_interlace_handling(png);
  png_read_update_info(png, codec.info);
  if (png_get_rowbytes(png, codec.info) > static_cast<size_t>(image.info().stride[0]))
    png_error(png, "its transparency is not valid");
  for (int pass = 0; pass < passes; pass++) {
    for (int y = 0; y < image.height(); y++) png_read_row(png, image.row(y), nullptr);
  }
  png_read_end(png, codec.info);
}

std::span<png_unknown_chunk> chunks_of(const PngCodec& codec) {
  png_unknown_chunkp chunks = nullptr;
  const int count = png_get_unknown_chunks(codec.png, codec.info, &chunks);
  return {chunks, static_cast<size_t>(count)};
}

// Whether a chunk's numbers, which are in units of 1/100000, are these to about 0.01.
bool has_numbers_near(ByteView data, const std::vector<int64_t>& numbers) {
  if (data.size() != 4 * numbers.size()) return false;
  for (size_t i = 0; i < numbers.size(); i++) {
    if (std::abs(number_at(data, 4 * i) - numbers[i]) > 1000) return false;
  }
  return true;
}

Block::Kind kind_of_chunk(const std::string& type, ByteView data) {
  using enum Block::Kind;
  if (data.size() > kLongestPlainChunk) return kOpaque;
  // Other formats are taken as sRGB unless they have a profile.
  const auto colours_unless = [](bool is_srgb) { return is_srgb ? kHarmless : kColours; };
  if (type == "gAMA") return colours_unless(has_numbers_near(data, {45455}));
  if (type == "cICP") return colours_unless(data == ByteView("\1\15\0\1", 4));
  if (type == "cHRM") {
    return colours_unless(
        has_numbers_near(data, {31270, 32900, 64000, 33000, 30000, 60000, 15000, 6000}));
  }
  static const std::set<std::string> kSmall{"bKGD", "cLLI", "cLLi", "mDCV", "mDCv", "oFFs",
                                            "sBIT", "sCAL", "sRGB", "sTER", "tIME"};
  return kSmall.contains(type) ? kHarmless : kOpaque;
}

void add_chunks(const PngCodec& codec, bool has_new_type, Metadata& metadata, Omissions& stale) {
  for (const png_unknown_chunk& chunk : chunks_of(codec)) {
    const std::string type(view_of(chunk.name, 4));
    const ByteView data = view_of(chunk.data, chunk.size);
    const std::string name = "the " + type + " chunk";
    // Apple's iDOT has offsets into the compressed pixels.
    if (type == "iDOT") continue;
    if (type == "eXIf" && metadata.exif.empty()) {
      metadata.exif = without_exif_prefix(data);
    } else if (type == "hIST" || (has_new_type && (type == "bKGD" || type == "sBIT"))) {
      stale.insert(name);
    } else {
      metadata.blocks.push_back({kind_of_chunk(type, data), name, type, Bytes(data)});
    }
  }
}

void add_texts(const PngCodec& codec, Metadata& metadata) {
  png_textp texts = nullptr;
  const int count = png_get_text(codec.png, codec.info, &texts, nullptr);
  for (const png_text& text : std::span(texts, count)) {
    if (ByteView(text.key) == kPngXmpKey && metadata.xmp.empty()) {
      metadata.xmp = text.text;
      continue;
    }
    const bool is_utf8 = text.compression >= PNG_ITXT_COMPRESSION_NONE;
    const bool is_compressed = text.compression == PNG_TEXT_COMPRESSION_zTXt ||
                               text.compression == PNG_ITXT_COMPRESSION_zTXt;
    metadata.texts.push_back({text.key, text.text, is_utf8, is_compressed, is_utf8 ? text.lang : "",
                              is_utf8 ? text.lang_key : ""});
  }
}

void add_profile_and_resolution(const PngCodec& codec, Metadata& metadata) {
  png_charp name = nullptr;
  png_bytep profile = nullptr;
  png_uint_32 size = 0;
  int method = 0;
  if (png_get_iCCP(codec.png, codec.info, &name, &method, &profile, &size) != 0) {
    metadata.icc = view_of(profile, size);
    metadata.icc_name = name;
  }
  png_uint_32 x = 0;
  png_uint_32 y = 0;
  int unit = 0;
  if (png_get_pHYs(codec.png, codec.info, &x, &y, &unit) == 0) return;
  metadata.resolution = unit == PNG_RESOLUTION_METER
                            ? Resolution{x / 100.0, y / 100.0, Resolution::Unit::kCentimetre}
                            : Resolution{1.0 * x, 1.0 * y, Resolution::Unit::kNone};
}

// libpng skips a chunk that breaks the rules, with a warning that begins with its type.
Omissions invalid_chunks(const PngCodec& codec, const Metadata& metadata) {
  Omissions invalid;
  for (const std::string type : {"iCCP", "iTXt", "pHYs", "tEXt", "tRNS", "zTXt"}) {
    if (codec.warnings.find(type + ": ") != Bytes::npos && (type != "iCCP" || metadata.icc.empty()))
      invalid.insert("a chunk of type " + type);
  }
  return invalid;
}

}  // namespace

Picture read_png(ByteView file, const Task& task, const Format& /*target*/) {
  PngCodec codec(task, PngCodec::Direction::kRead);
  ByteView rest = file;
  codec.trap.run([&] { read_png_header(codec, rest); });
  for (const png_unknown_chunk& chunk : chunks_of(codec)) {
    if (view_of(chunk.name, 4) != "acTL") continue;
    throw common::Failure(
        "it is an animated PNG, which is not supported. Convert it to a video, or to single "
        "pictures.");
  }
  const int type = png_get_color_type(codec.png, codec.info);
  const int depth = png_get_bit_depth(codec.png, codec.info);
  const bool has_key = png_get_valid(codec.png, codec.info, PNG_INFO_tRNS) != 0;
  const bool has_palette = type == PNG_COLOR_TYPE_PALETTE;
  Picture picture;
  picture.image =
      Image({png_get_image_width(codec.png, codec.info),
             png_get_image_height(codec.png, codec.info), std::max(depth, 8),
             (type & PNG_COLOR_MASK_COLOR) == 0, (type & PNG_COLOR_MASK_ALPHA) != 0 || has_key});
  codec.trap.run([&] { decode_png_pixels(codec, picture.image); });

  Metadata& metadata = picture.metadata;
  Omissions stale;
  add_chunks(codec, has_palette || has_key || depth < 8, metadata, stale);
  add_texts(codec, metadata);
  add_profile_and_resolution(codec, metadata);
  metadata.trailer = rest;
  if (has_palette) tell_of_palette(task);
  if (!has_palette && depth < 8) tell_of_few_bits(task, depth);
  tell_of_omissions(task, "it describes the old pixels", stale);
  tell_of_omissions(task, "it is not valid", invalid_chunks(codec, metadata));
  return picture;
}

}  // namespace cudafilters::denoise::photo
