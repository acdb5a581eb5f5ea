#include <algorithm>
#include <cstring>

#include "tools/common/setting.h"
#include "tools/denoise/photo/formats.h"
#include "tools/denoise/photo/tiff_tags.h"

namespace cudafilters::denoise::photo {
namespace {

constexpr uint16_t kPhotometricLinearRaw = 34892;

common::Failure raw_failure() {
  return common::Failure(
      "it is a camera's raw file, which is not supported. Develop it to a 16-bit TIFF first.");
}

// Some of these begin with a preview that would pass for the picture.
bool is_named_as_raw(ByteView file, const Task& task) {
  static const std::set<std::string> kEndings{".3fr", ".arw", ".cr2", ".dcr", ".dng", ".erf",
                                              ".fff", ".iiq", ".kdc", ".mef", ".mos", ".nef",
                                              ".nrw", ".pef", ".sr2", ".srf", ".srw"};
  return kEndings.contains(common::lower_case(task.input.extension())) ||
         (file.size() > kSignatureSize && file.substr(8, 3) == "CR\2");
}

bool is_reduced(const TiffFile& tiff) {
  return (tiff.field<uint32_t>(TIFFTAG_SUBFILETYPE) & FILETYPE_REDUCEDIMAGE) != 0;
}

// Throws Failure for more than one page.
bool has_reduced_copies(ByteView file) {
  const TiffFile tiff(file, "r");
  bool has_any = false;
  for (; TIFFLastDirectory(tiff.get()) == 0; has_any = true) {
    if (TIFFReadDirectory(tiff.get()) == 0) throw damaged("a further page cannot be read");
    if (is_reduced(tiff)) continue;
    throw common::Failure(
        "it is a TIFF of several pages, which is not supported. Split it, as tiffsplit does.");
  }
  return has_any;
}

std::span<const uint16_t> extra_samples(const TiffFile& tiff) {
  uint16_t count = 0;
  const uint16_t* kinds = nullptr;
  TIFFGetField(tiff.get(), TIFFTAG_EXTRASAMPLES, &count, &kinds);
  return {kinds, count};
}

Layout tiff_layout(const TiffFile& tiff) {
  const auto photometric = tiff.field<uint16_t>(TIFFTAG_PHOTOMETRIC);
  const auto depth = tiff.field<uint16_t>(TIFFTAG_BITSPERSAMPLE);
  const auto format = tiff.field<uint16_t>(TIFFTAG_SAMPLEFORMAT);
  if (photometric == PHOTOMETRIC_CFA || photometric == kPhotometricLinearRaw ||
      tiff.field<const uint8_t*>(TIFFTAG_DNGVERSION) != nullptr || is_reduced(tiff))
    throw raw_failure();
  if (photometric == PHOTOMETRIC_SEPARATED) throw unsupported("is in CMYK");
  if (photometric > PHOTOMETRIC_PALETTE && photometric != PHOTOMETRIC_YCBCR)
    throw unsupported("is in Lab or another rare colour space");
  if (format == SAMPLEFORMAT_IEEEFP) throw unsupported("has floating-point samples");
  if (format != SAMPLEFORMAT_UINT && format != SAMPLEFORMAT_VOID)
    throw unsupported("has signed or complex samples");
  if (depth > 8 && depth != 16) throw unsupported("has " + std::to_string(depth) + "-bit samples");
  if (TIFFIsCODECConfigured(tiff.field<uint16_t>(TIFFTAG_COMPRESSION)) == 0)
    throw common::Failure("libtiff does not know its compression. Save it with Deflate or LZW.");
  const bool is_grey = photometric <= PHOTOMETRIC_MINISBLACK;
  const int channels = tiff.field<uint16_t>(TIFFTAG_SAMPLESPERPIXEL);
  const int extra = channels - (is_grey || photometric == PHOTOMETRIC_PALETTE ? 1 : 3);
  const bool may_have_alpha =
      depth >= 8 && (photometric == PHOTOMETRIC_MINISBLACK || photometric == PHOTOMETRIC_RGB);
  if (extra < 0 || extra > (may_have_alpha ? 1 : 0))
    throw unsupported("has " + std::to_string(channels) + " channels");
  if (tiff.field<uint32_t>(TIFFTAG_IMAGEDEPTH) > 1) throw unsupported("is a volume");
  return {tiff.field<uint32_t>(TIFFTAG_IMAGEWIDTH), tiff.field<uint32_t>(TIFFTAG_IMAGELENGTH),
          std::max<int>(depth, 8), is_grey, extra == 1};
}

void read_tiff_samples(const TiffFile& tiff, Image& image, const Task& task) {
  const auto read = TIFFIsTiled(tiff.get()) != 0 ? TIFFReadEncodedTile : TIFFReadEncodedStrip;
  const bool is_inverted = tiff.field<uint16_t>(TIFFTAG_PHOTOMETRIC) == PHOTOMETRIC_MINISWHITE;
  tiff.for_each_piece(image.layout(), [&](const TiffFile::Piece& piece) {
    check_stop(task);
    const tmsize_t size = std::ssize(piece.samples);
    if (read(tiff.get(), piece.index, piece.samples.data(), size) != size)
      throw damaged(tiff.last_error());
    if (is_inverted) invert_samples(piece.samples);
    Run run = piece.first_row;
    for (int i = 0; i < piece.rows; i++, run.y++) image.set(run, &piece.samples[i * piece.stride]);
  });
}

// libtiff expands palettes, YCbCr and samples of under 8 bits.
void read_tiff_expanded(const TiffFile& tiff, Image& image) {
  std::array<char, 1024> reason{};
  if (image.layout().depth != 8 || TIFFRGBAImageOK(tiff.get(), reason.data()) == 0)
    throw unsupported("has a rare kind of samples");
  const size_t width = image.width();
  const auto pixels = std::make_unique_for_overwrite<uint32_t[]>(width * image.height());
  // Asked for the file's own orientation, it flips nothing.
  if (TIFFReadRGBAImageOriented(tiff.get(), width, image.height(), pixels.get(),
                                tiff.field<uint16_t>(TIFFTAG_ORIENTATION), 1) == 0)
    throw damaged(tiff.last_error());
  const size_t channels = image.layout().channels();
  for (int y = 0; y < image.height(); y++) {
    for (size_t x = 0; x < width; x++)
      std::memcpy(image.row(y) + x * channels, &pixels[y * width + x], channels);
  }
}

// Whether new pixels can take the place of the old ones, which keeps all else byte for byte.
bool can_rewrite(ByteView file, const TiffFile& tiff) {
  static const std::set<uint16_t> kLossless{
      COMPRESSION_ADOBE_DEFLATE, COMPRESSION_DEFLATE,  COMPRESSION_LZMA, COMPRESSION_LZW,
      COMPRESSION_NONE,          COMPRESSION_PACKBITS, COMPRESSION_ZSTD};
  if (!kLossless.contains(tiff.field<uint16_t>(TIFFTAG_COMPRESSION))) return false;
  // Pieces that are alike may share their bytes, and a piece may claim more bytes than it has.
  const auto count = TIFFIsTiled(tiff.get()) != 0 ? TIFFNumberOfTiles : TIFFNumberOfStrips;
  std::vector<std::pair<uint64_t, uint64_t>> extents{{TIFFCurrentDirOffset(tiff.get()), 1},
                                                     {file.size(), 0}};
  for (uint32_t i = 0; i < count(tiff.get()); i++)
    extents.emplace_back(TIFFGetStrileOffset(tiff.get(), i), TIFFGetStrileByteCount(tiff.get(), i));
  std::ranges::sort(extents);
  const auto overlap = [](auto first, auto next) {
    return first.second > next.first - first.first;
  };
  return std::ranges::adjacent_find(extents, overlap) == extents.end();
}

}  // namespace

Picture read_tiff(ByteView file, const Task& task, const Format& target) {
  if (is_named_as_raw(file, task)) throw raw_failure();
  // With "c", libtiff shows the strips as they are in the file.
  const TiffFile tiff(file, "rc");
  if (tiff.get() == nullptr) throw damaged(tiff.last_error());
  const Layout layout = tiff_layout(tiff);
  const bool has_copies = has_reduced_copies(file);
  const auto photometric = tiff.field<uint16_t>(TIFFTAG_PHOTOMETRIC);
  const auto depth = tiff.field<uint16_t>(TIFFTAG_BITSPERSAMPLE);
  const bool is_plain = photometric <= PHOTOMETRIC_RGB && depth >= 8;
  Picture picture;
  picture.image = Image(layout);
  if (is_plain) {
    read_tiff_samples(tiff, picture.image, task);
  } else {
    read_tiff_expanded(tiff, picture.image);
  }
  if (tiff.has_met_damage()) throw damaged(tiff.last_error());
  picture.is_premultiplied =
      layout.has_alpha && std::ranges::count(extra_samples(tiff), EXTRASAMPLE_ASSOCALPHA) > 0;
  picture.metadata = read_tiff_tags(file, tiff);
  if (has_copies) picture.metadata.blocks.push_back({Block::Kind::kOpaque, "its smaller copies"});
  if (is_plain && can_rewrite(file, tiff)) picture.original = file;

  const bool has_layers =
      std::ranges::count(read_first_directory(file), TIFFTAG_IMAGESOURCEDATA, &TiffTag::id) > 0;
  if ((has_layers || has_copies) && &target == &kTiff && !picture.original.empty() &&
      !task.options.filters.has_mask())
    task.report.notice("Its layers or smaller copies were kept as they were, with their noise.");
  if (photometric == PHOTOMETRIC_PALETTE) {
    tell_of_palette(task);
  } else if (depth < 8) {
    tell_of_few_bits(task, depth);
  } else if (&target == &kTiff && picture.original.empty()) {
    task.report.notice("It is now compressed with Deflate, which loses nothing.");
  }
  return picture;
}

}  // namespace cudafilters::denoise::photo
