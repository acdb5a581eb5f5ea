#include <algorithm>
#include <cmath>

#include "tools/denoise/photo/jpeg_codec.h"
#include "tools/denoise/photo/jpeg_segments.h"

namespace cudafilters::denoise::photo {
namespace {

using JpegEncoder = JpegCodec<jpeg_compress_struct>;

// jpeg_mem_dest() does not say which buffer to free after an error.
class JpegOutput : public jpeg_destination_mgr {
 public:
  JpegOutput() : jpeg_destination_mgr{} {
    init_destination = [](j_compress_ptr state) { of(state).flush(state, 0); };
    empty_output_buffer = [](j_compress_ptr state) -> boolean {
      of(state).flush(state, kSize);
      return TRUE;
    };
    term_destination = [](j_compress_ptr state) {
      of(state).flush(state, kSize - state->dest->free_in_buffer);
    };
  }

  Bytes take() { return std::move(file_); }

 private:
  static constexpr size_t kSize = 1 << 16;

  static JpegOutput& of(j_compress_ptr state) { return *static_cast<JpegOutput*>(state->dest); }
  void flush(j_compress_ptr state, size_t count) {
    if (!try_append(file_, view_of(buffer_.data(), count)))
      JpegEncoder::of(reinterpret_cast<j_common_ptr>(state)).trap.fail("out of memory");
    next_output_byte = buffer_.data();
    free_in_buffer = kSize;
  }

  Bytes file_;
  std::vector<JOCTET> buffer_ = std::vector<JOCTET>(kSize);
};

void set_jpeg_coding(JpegEncoder& encoder, const Picture& picture, std::optional<int> quality) {
  const Image& image = picture.image;
  const std::optional<JpegCoding>& input = picture.jpeg;
  encoder.image_width = image.width();
  encoder.image_height = image.height();
  encoder.input_components = image.layout().channels();
  encoder.in_color_space = image.layout().is_grey ? JCS_GRAYSCALE
                           : image.is_planar()    ? JCS_YCbCr
                                                  : JCS_RGB;
  jpeg_set_defaults(&encoder);
  if (input && input->is_rgb) jpeg_set_colorspace(&encoder, JCS_RGB);
  if (input && input->is_progressive) jpeg_simple_progression(&encoder);
  jpeg_set_quality(&encoder, quality.value_or(kDefaultQuality), TRUE);
  encoder.raw_data_in = static_cast<boolean>(image.is_planar());
  for (int i = 0; i < encoder.num_components; i++) {
    jpeg_component_info& component = encoder.comp_info[i];
    component.h_samp_factor = input ? input->components[i].horizontal : 1;
    component.v_samp_factor = input ? input->components[i].vertical : 1;
    if (!input || quality) continue;
    // By default, no frequency is coded more coarsely than it was.
    UINT16* steps = encoder.quant_tbl_ptrs[component.quant_tbl_no]->quantval;
    for (int k = 0; k < DCTSIZE2; k++)
      steps[k] = std::clamp<UINT16>(input->components[i].steps[k], 1, steps[k]);
  }
}

void set_jfif_density(JpegEncoder& encoder, const Resolution& resolution) {
  // JFIF has only whole numbers, which are finer by the inch.
  const bool is_metric = resolution.unit == Resolution::Unit::kCentimetre;
  const bool needs_inches = is_metric && resolution.x != std::round(resolution.x);
  const auto density = [&](double value) {
    return static_cast<UINT16>(
        std::clamp(std::round(value * (needs_inches ? 2.54 : 1)), 1., 65535.));
  };
  encoder.density_unit =
      static_cast<UINT8>(needs_inches ? Resolution::Unit::kInch : resolution.unit);
  encoder.X_density = density(resolution.x);
  encoder.Y_density = density(resolution.y);
}

}  // namespace

Bytes write_jpeg(const Picture& picture, const Task& task) {
  const Image& image = picture.image;
  const Metadata& metadata = picture.metadata;
  const bool keeps_segments = !picture.original.empty();
  const std::vector<Block> segments =
      keeps_segments ? metadata.blocks : segments_for(metadata, task);
  std::optional<JpegBand> band;
  if (image.is_planar()) band.emplace(image);
  JpegOutput output;
  JpegEncoder encoder(task, encoder_failure);
  encoder.dest = &output;
  encoder.trap.run([&] {
    set_jpeg_coding(encoder, picture, task.options.quality);
    if (metadata.resolution) set_jfif_density(encoder, *metadata.resolution);
    if (keeps_segments) encoder.write_Adobe_marker = FALSE;
    if (keeps_segments || (!metadata.resolution && !metadata.exif.empty()))
      encoder.write_JFIF_header = FALSE;
    jpeg_start_compress(&encoder, TRUE);
    for (const Block& segment : segments) {
      jpeg_write_marker(&encoder, static_cast<uint8_t>(segment.id[0]), unsigned_data(segment.data),
                        segment.data.size());
    }
    if (!keeps_segments && !metadata.icc.empty())
      jpeg_write_icc_profile(&encoder, unsigned_data(metadata.icc), metadata.icc.size());
    while (encoder.next_scanline < encoder.image_height) {
      const int y = static_cast<int>(encoder.next_scanline);
      if (band) {
        band->load(y);
        jpeg_write_raw_data(&encoder, band->planes(), band->height());
      } else {
        JSAMPROW row = image.row(y);
        jpeg_write_scanlines(&encoder, &row, 1);
      }
    }
    jpeg_finish_compress(&encoder);
  });
  Bytes file = output.take();
  if (keeps_segments) point_to_trailer(file, picture, task);
  return file;
}

}  // namespace cudafilters::denoise::photo
