#include <algorithm>

#include "tools/denoise/photo/exif.h"
#include "tools/denoise/photo/jpeg_codec.h"
#include "tools/denoise/photo/jpeg_segments.h"
// It needs jpeglib.h first.
#include <jerror.h>

namespace cudafilters::denoise::photo {
namespace {

struct JpegInput : jpeg_decompress_struct {
  bool is_past_end;
};
using JpegDecoder = JpegCodec<JpegInput>;

// Encoders write about ten. Each costs a pass over the picture, however short it is.
constexpr int kMostScans = 500;
// Cameras leave up to this many bytes after a scan. More are what remains of a damaged one.
constexpr int kMostStrayBytes = 8;

bool is_harmless_warning(const JpegDecoder& decoder) {
  const bool is_in_header = decoder.input_scan_number == 0;
  switch (decoder.errors.msg_code) {
    case JWRN_ADOBE_XFORM:
    case JWRN_BOGUS_ICC:
    case JWRN_JFIF_MAJOR:
    case JWRN_NOT_SEQUENTIAL:
      return true;
    case JWRN_EXTRANEOUS_DATA: {
      const int count = decoder.errors.msg_parm.i[0];
      const JOCTET* end = decoder.src->next_input_byte;
      // Zeros are padding. Before a marker that libjpeg has made up, there is nothing to look at.
      return is_in_header || count <= kMostStrayBytes ||
             (!decoder.is_past_end &&
              std::all_of(end - (count - kMostStrayBytes), end, [](JOCTET b) { return b == 0; }));
    }
    case JWRN_JPEG_EOF:
      // If more than the end marker of a single Huffman scan is missing, another warning follows.
      return !is_in_header && decoder.progressive_mode == FALSE && decoder.arith_code == FALSE &&
             decoder.comps_in_scan == decoder.num_components;
    default:
      return false;
  }
}

common::Failure jpeg_failure(const std::string& message) {
  if (message.starts_with("Unsupported JPEG"))
    return unsupported("is a rare JPEG (" + message + ")");
  if (message.starts_with("Maximum supported"))
    return common::Failure(
        "it has more pixels on a side than the filters take. Cut it into parts.");
  return damaged(message);
}

void read_jpeg_header(JpegDecoder& decoder, ByteView file) {
  // libjpeg only warns of damage, and makes up the pixels that it lacks.
  decoder.errors.emit_message = [](j_common_ptr state, int level) {
    JpegDecoder& self = JpegDecoder::of(state);
    if (level < 0 && self.errors.msg_code == JWRN_JPEG_EOF) self.is_past_end = true;
    if (level < 0 && !is_harmless_warning(self)) JpegDecoder::fail(state);
    if (self.input_scan_number > kMostScans) self.trap.fail("too many scans");
  };
  decoder.trap.run([&] {
    jpeg_mem_src(&decoder, unsigned_data(file), file.size());
    jpeg_save_markers(&decoder, JPEG_COM, 0xffff);
    for (int i = 0; i < 16; i++) jpeg_save_markers(&decoder, JPEG_APP0 + i, 0xffff);
    jpeg_read_header(&decoder, TRUE);
  });
  if (decoder.num_components == 4) throw unsupported("is in CMYK");
  if (decoder.jpeg_color_space == JCS_UNKNOWN) throw unsupported("has unknown channels");
}

Metadata jpeg_metadata(JpegDecoder& decoder) {
  Metadata metadata;
  g_autofree JOCTET* profile = nullptr;
  unsigned size = 0;
  decoder.trap.run([&] { jpeg_read_icc_profile(&decoder, &profile, &size); });
  metadata.icc = view_of(profile, size);
  for (const auto* saved = decoder.marker_list; saved != nullptr; saved = saved->next)
    add_segment(metadata, saved->marker, view_of(saved->data, saved->data_length));
  if (decoder.saw_JFIF_marker != FALSE && decoder.density_unit <= 2 && decoder.X_density > 0 &&
      decoder.Y_density > 0) {
    metadata.resolution = {static_cast<double>(decoder.X_density),
                           static_cast<double>(decoder.Y_density),
                           static_cast<Resolution::Unit>(decoder.density_unit)};
  }
  return metadata;
}

// It is unknown where the elements have no format for the JPEG's planes.
GstVideoFormat format_of_planes(const JpegDecoder& decoder) {
  if (decoder.jpeg_color_space != JCS_YCbCr) return GST_VIDEO_FORMAT_UNKNOWN;
  const auto has = [&](int component, int horizontal, int vertical) {
    const jpeg_component_info& info = decoder.comp_info[component];
    return info.h_samp_factor == horizontal && info.v_samp_factor == vertical;
  };
  if (!has(1, 1, 1) || !has(2, 1, 1)) return GST_VIDEO_FORMAT_UNKNOWN;
  if (has(0, 2, 2)) return GST_VIDEO_FORMAT_I420;
  if (has(0, 2, 1)) return GST_VIDEO_FORMAT_Y42B;
  return has(0, 1, 1) ? GST_VIDEO_FORMAT_Y444 : GST_VIDEO_FORMAT_UNKNOWN;
}

JpegCoding coding_of(const JpegDecoder& decoder) {
  JpegCoding coding{{}, decoder.jpeg_color_space == JCS_RGB, decoder.progressive_mode != FALSE};
  for (int i = 0; i < decoder.num_components; i++) {
    const jpeg_component_info& info = decoder.comp_info[i];
    if (info.quant_table == nullptr) throw damaged("a colour is missing");
    coding.components.push_back(
        {info.h_samp_factor, info.v_samp_factor, std::to_array(info.quant_table->quantval)});
  }
  return coding;
}

void decode_jpeg_pixels(JpegDecoder& decoder, const Image& image) {
  std::optional<JpegBand> band;
  if (image.is_planar()) band.emplace(image);
  decoder.raw_data_out = static_cast<boolean>(image.is_planar());
  decoder.trap.run([&] {
    jpeg_start_decompress(&decoder);
    while (decoder.output_scanline < decoder.output_height) {
      const int y = static_cast<int>(decoder.output_scanline);
      if (band) {
        jpeg_read_raw_data(&decoder, band->planes(), band->height());
        band->store(y);
      } else {
        JSAMPROW row = image.row(y);
        jpeg_read_scanlines(&decoder, &row, 1);
      }
    }
  });
}

}  // namespace

Picture read_jpeg(ByteView file, const Task& task, const Format& target) {
  JpegDecoder decoder(task, jpeg_failure);
  read_jpeg_header(decoder, file);
  // The planes denoise as well as RGB does, in as little as half the time, and are not resampled.
  const bool keeps_planes = &target == &kJpeg && (!task.options.filters.has_mask() ||
                                                  orientation_of(jpeg_metadata(decoder)) == 1);
  Picture picture;
  picture.image = Image({decoder.image_width, decoder.image_height, 8, decoder.num_components == 1},
                        keeps_planes ? format_of_planes(decoder) : GST_VIDEO_FORMAT_UNKNOWN);
  decode_jpeg_pixels(decoder, picture.image);
  // Segments may follow the last scan, and jpeg_finish_decompress() frees them all.
  decoder.trap.run([&] {
    while (jpeg_input_complete(&decoder) == FALSE) jpeg_consume_input(&decoder);
  });
  picture.metadata = jpeg_metadata(decoder);
  picture.jpeg = coding_of(decoder);
  picture.is_lossless = false;
  picture.original = file;
  set_jpeg_trailer(picture.metadata, file, decoder.src->bytes_in_buffer);
  return picture;
}

}  // namespace cudafilters::denoise::photo
