#include <algorithm>
#include <cmath>

#include "tools/denoise/photo/png_codec.h"

namespace cudafilters::denoise::photo {
namespace {

// zlib's default of 6 takes several times as long on a photograph, for a few percent.
constexpr int kPngCompressionLevel = 3;

// PNG has no chunk for IPTC. This is ImageMagick's convention, which ExifTool follows.
Text raw_profile(const std::string& type, ByteView data) {
  constexpr size_t kBytesPerLine = 36;
  std::string text = "\n" + type + "\n" + std::to_string(data.size());
  for (size_t i = 0; i < data.size(); i++) {
    if (i % kBytesPerLine == 0) text += '\n';
    for (const int shift : {4, 0}) text += "0123456789abcdef"[unsigned_data(data)[i] >> shift & 15];
  }
  return {"Raw profile type " + type, text + "\n", false, true};
}

std::vector<Text> png_texts(const Metadata& metadata) {
  std::vector<Text> texts = metadata.texts;
  if (!metadata.xmp.empty()) texts.push_back({kPngXmpKey, metadata.xmp, true});
  if (!metadata.iptc.empty()) texts.push_back(raw_profile("iptc", metadata.iptc));
  if (!metadata.photoshop.empty()) texts.push_back(raw_profile("8bim", metadata.photoshop));
  return texts;
}

void set_png_text(const PngCodec& codec, Text& text) {
  png_text chunk{};
  chunk.compression = text.is_utf8 ? PNG_ITXT_COMPRESSION_NONE + (text.is_compressed ? 1 : 0)
                      : text.is_compressed ? PNG_TEXT_COMPRESSION_zTXt
                                           : PNG_TEXT_COMPRESSION_NONE;
  chunk.key = text.key.data();
  chunk.text = text.value.data();
  chunk.lang = text.language.data();
  chunk.lang_key = text.translated_key.data();
  png_set_text(codec.png, codec.info, &chunk, 1);
}

void set_png_resolution(const PngCodec& codec, const Resolution& resolution) {
  const bool has_unit = resolution.unit != Resolution::Unit::kNone;
  const double scale = !has_unit                                    ? 1
                       : resolution.unit == Resolution::Unit::kInch ? 100 / 2.54
                                                                    : 100;
  const auto whole = [&](double value) {
    return static_cast<png_uint_32>(std::min<double>(std::round(value * scale), PNG_UINT_31_MAX));
  };
  png_set_pHYs(codec.png, codec.info, whole(resolution.x), whole(resolution.y),
               has_unit ? PNG_RESOLUTION_METER : PNG_RESOLUTION_UNKNOWN);
}

void write_png_header(const PngCodec& codec, const Picture& picture, std::vector<Text>& texts) {
  png_structp png = codec.png;
  const Layout& layout = picture.image.layout();
  const Metadata& metadata = picture.metadata;
  png_set_IHDR(
      png, codec.info, layout.width, layout.height, layout.depth,
      (layout.is_grey ? 0 : PNG_COLOR_MASK_COLOR) | (layout.has_alpha ? PNG_COLOR_MASK_ALPHA : 0),
      PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
  if (!metadata.icc.empty()) {
    png_set_iCCP(png, codec.info, metadata.icc_name.c_str(), PNG_COMPRESSION_TYPE_BASE,
                 unsigned_data(metadata.icc), metadata.icc.size());
    if (png_get_valid(png, codec.info, PNG_INFO_iCCP) == 0)
      png_error(png, "PNG does not allow its ICC profile");
  }
  if (metadata.resolution) set_png_resolution(codec, *metadata.resolution);
  for (Text& text : texts) set_png_text(codec, text);
  png_write_info(png, codec.info);
  const auto write_chunk = [&](ByteView type, ByteView data) {
    png_write_chunk(png, unsigned_data(type), unsigned_data(data), data.size());
  };
  for (const Block& chunk : metadata.blocks) write_chunk(chunk.id, chunk.data);
  if (!metadata.exif.empty()) write_chunk("eXIf", metadata.exif);
}

}  // namespace

Bytes write_png(const Picture& picture, const Task& task) {
  const Image& image = picture.image;
  std::vector<Text> texts = png_texts(picture.metadata);
  std::vector<uint8_t> row(image.layout().row_size());
  Bytes file;
  PngCodec codec(task, PngCodec::Direction::kWrite);
  codec.trap.run([&] {
    const auto append = [](png_structp state, png_bytep data, size_t count) {
      if (!try_append(*static_cast<Bytes*>(png_get_io_ptr(state)), view_of(data, count)))
        png_error(state, "out of memory");
    };
    png_set_write_fn(codec.png, &file, append, [](png_structp) {});
    png_set_compression_level(codec.png, kPngCompressionLevel);
    write_png_header(codec, picture, texts);
    png_set_swap(codec.png);
    for (int y = 0; y < image.height(); y++) {
      codec.trap.leave_if_stopped();
      image.get({0, y, image.width()}, row.data());
      png_write_row(codec.png, row.data());
    }
    png_write_end(codec.png, nullptr);
  });
  return file;
}

}  // namespace cudafilters::denoise::photo
