#include <algorithm>

#include "tools/denoise/photo/error_trap.h"
#include "tools/denoise/photo/formats.h"
#include "tools/denoise/photo/tiff_tags.h"

namespace cudafilters::denoise::photo {
namespace {

constexpr size_t kStripSize = 256 << 10;

void set_tiff_layout(TIFF* tiff, const Picture& picture) {
  const Layout& layout = picture.image.layout();
  TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, picture.image.width());
  TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, picture.image.height());
  TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, layout.depth);
  TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, layout.channels());
  TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC,
               layout.is_grey ? PHOTOMETRIC_MINISBLACK : PHOTOMETRIC_RGB);
  TIFFSetField(tiff, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
  TIFFSetField(tiff, TIFFTAG_COMPRESSION, COMPRESSION_ADOBE_DEFLATE);
  TIFFSetField(tiff, TIFFTAG_PREDICTOR, PREDICTOR_HORIZONTAL);
  TIFFSetField(tiff, TIFFTAG_ROWSPERSTRIP, static_cast<uint32_t>(kStripSize / layout.row_size()));
  const uint16_t alpha = picture.is_premultiplied ? EXTRASAMPLE_ASSOCALPHA : EXTRASAMPLE_UNASSALPHA;
  if (layout.has_alpha) TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, 1, &alpha);
}

void write_tiff_samples(const TiffFile& tiff, const Image& image, const Task& task) {
  const auto write = TIFFIsTiled(tiff.get()) != 0 ? TIFFWriteEncodedTile : TIFFWriteEncodedStrip;
  const bool is_inverted = tiff.field<uint16_t>(TIFFTAG_PHOTOMETRIC) == PHOTOMETRIC_MINISWHITE;
  tiff.for_each_piece(image.layout(), [&](const TiffFile::Piece& piece) {
    check_stop(task);
    std::ranges::fill(piece.samples, 0);  // for the part of a tile that lies outside
    Run run = piece.first_row;
    for (int i = 0; i < piece.rows; i++, run.y++) image.get(run, &piece.samples[i * piece.stride]);
    if (is_inverted) invert_samples(piece.samples);
    if (write(tiff.get(), piece.index, piece.samples.data(), std::ssize(piece.samples)) < 0)
      throw encoder_failure(tiff.last_error());
  });
  if (TIFFFlush(tiff.get()) == 0) throw encoder_failure(tiff.last_error());
}

}  // namespace

Bytes write_tiff(const Picture& picture, const Task& task) {
  Bytes file(picture.original);
  const bool is_new = file.empty();
  {
    const char* new_mode = picture.metadata.exif.starts_with("MM") ? "wb" : "wl";
    const TiffFile tiff(&file, is_new ? new_mode : "r+c");
    if (tiff.get() == nullptr) throw encoder_failure(tiff.last_error());
    if (is_new) {
      set_tiff_layout(tiff.get(), picture);
      tell_of_omissions(task, "TIFF has no place for it",
                        write_tiff_tags(picture.metadata, file, tiff));
    }
    write_tiff_samples(tiff, picture.image, task);
  }
  return file;
}

}  // namespace cudafilters::denoise::photo
