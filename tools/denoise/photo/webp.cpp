#include <webp/decode.h>
#include <webp/encode.h>
#include <webp/mux.h>

#include <algorithm>

#include "tools/denoise/photo/error_trap.h"
#include "tools/denoise/photo/exif.h"
#include "tools/denoise/photo/formats.h"
#include "tools/denoise/photo/tiff_file.h"

namespace cudafilters::denoise::photo {
namespace {

using WebpMux = std::unique_ptr<WebPMux, decltype(&WebPMuxDelete)>;

constexpr size_t kRiffHeaderSize = 8;

WebPData webp_data(ByteView bytes) { return {unsigned_data(bytes), bytes.size()}; }

// It refers to `file`.
WebpMux open_webp(ByteView file) {
  const WebPData data = webp_data(file);
  WebpMux mux(WebPMuxCreate(&data, 0), WebPMuxDelete);
  if (!mux) throw damaged("its chunks do not add up");
  return mux;
}

Metadata webp_metadata(ByteView file) {
  const WebpMux mux = open_webp(file);
  const auto chunk = [&](const char* type) {
    WebPData data{};
    WebPMuxGetChunk(mux.get(), type, &data);
    return view_of(data.bytes, data.size);
  };
  Metadata metadata;
  metadata.exif = without_exif_prefix(chunk("EXIF"));
  metadata.icc = chunk("ICCP");
  metadata.xmp = chunk("XMP ");
  int unknown = 0;
  WebPMuxNumChunks(mux.get(), WEBP_CHUNK_UNKNOWN, &unknown);
  if (unknown > 0) metadata.blocks.push_back({Block::Kind::kOpaque, "a private WebP chunk"});
  return metadata;
}

// The file is given in pieces, so that a stop request is seen between them.
void decode_webp_pixels(ByteView file, const Image& image, const Task& task) {
  constexpr size_t kPiece = 1 << 20;
  const std::unique_ptr<WebPIDecoder, decltype(&WebPIDelete)> decoder(
      WebPINewRGB(image.layout().has_alpha ? MODE_RGBA : MODE_RGB, image.frame(), image.info().size,
                  image.info().stride[0]),
      WebPIDelete);
  VP8StatusCode status = VP8_STATUS_SUSPENDED;
  for (size_t size = 0; status == VP8_STATUS_SUSPENDED && size < file.size();) {
    check_stop(task);
    size = std::min(size + kPiece, file.size());
    status = WebPIUpdate(decoder.get(), unsigned_data(file), size);
  }
  if (status != VP8_STATUS_OK) throw damaged("its pixels do not decode");
}

void import_webp_pixels(const Image& image, WebPPicture& pixels) {
  pixels.use_argb = 1;
  pixels.width = image.width();
  pixels.height = image.height();
  if (WebPPictureAlloc(&pixels) == 0) throw std::bad_alloc();
  const int step = image.info().finfo->pixel_stride[0];
  const int colour_step = step == 1 ? 0 : 1;
  for (int y = 0; y < image.height(); y++) {
    const uint8_t* from = image.row(y);
    uint32_t* to = pixels.argb + static_cast<size_t>(y) * pixels.argb_stride;
    for (int x = 0; x < image.width(); x++, from += step) {
      const uint32_t alpha = image.layout().has_alpha ? from[3] : 0xff;
      to[x] =
          alpha << 24 | from[0] << 16 | from[colour_step] << 8 | from[colour_step + colour_step];
    }
  }
}

Bytes encode_webp_pixels(const Picture& picture, const Task& task) {
  WebPConfig config;
  WebPPicture pixels;
  if (WebPConfigInit(&config) == 0 || WebPPictureInit(&pixels) == 0)
    throw encoder_failure("libwebp has another version");
  const std::unique_ptr<WebPPicture, decltype(&WebPPictureFree)> owner(&pixels, WebPPictureFree);
  if (picture.is_lossless) {
    WebPConfigLosslessPreset(&config, 3);
  } else {
    config.quality = static_cast<float>(task.options.quality.value_or(kDefaultQuality));
    config.use_sharp_yuv = 1;
  }
  config.exact = 1;  // keeps the colours of transparent pixels
  import_webp_pixels(picture.image, pixels);
  Bytes file;
  std::stop_token stop = task.stop;
  pixels.custom_ptr = &file;
  pixels.writer = [](const uint8_t* data, size_t size, const WebPPicture* self) -> int {
    return try_append(*static_cast<Bytes*>(self->custom_ptr), view_of(data, size));
  };
  pixels.user_data = &stop;
  pixels.progress_hook = [](int, const WebPPicture* self) -> int {
    return !static_cast<std::stop_token*>(self->user_data)->stop_requested();
  };
  const bool is_encoded = WebPEncode(&config, &pixels) != 0;
  check_stop(task);
  if (!is_encoded) throw encoder_failure("libwebp's error " + std::to_string(pixels.error_code));
  return file;
}

void tell_of_webp_omissions(const Picture& picture, const Task& task) {
  const Metadata& metadata = picture.metadata;
  Omissions omissions;
  for (const Text& text : metadata.texts) omissions.insert(text.name());
  if (!metadata.iptc.empty()) omissions.insert("IPTC");
  if (!metadata.photoshop.empty()) omissions.insert("Photoshop's resources");
  const std::optional<Resolution>& resolution = metadata.resolution;
  if (resolution &&
      (resolution->unit != Resolution::Unit::kNone || resolution->x != resolution->y) &&
      number_in(read_first_directory(metadata.exif), TIFFTAG_XRESOLUTION) == 0)
    omissions.insert("the resolution");
  tell_of_omissions(task, "WebP has no place for it", omissions);
  if (picture.image.layout().is_grey) task.report.notice("It became RGB, since WebP has no grey.");
}

}  // namespace

Picture read_webp(ByteView file, const Task& task, const Format& /*target*/) {
  constexpr int kLosslessFormat = 2;
  const size_t size = kRiffHeaderSize + number_at(file, 4, std::endian::little);
  if (size > file.size()) throw damaged("it ends too soon");
  Picture picture;
  picture.original = file.substr(0, size);
  WebPBitstreamFeatures features;
  if (WebPGetFeatures(unsigned_data(file), size, &features) != VP8_STATUS_OK)
    throw damaged("its header is not valid");
  if (features.has_animation != 0) {
    throw common::Failure(
        "it is an animated WebP, which is not supported. Convert it to a video, or to single "
        "pictures.");
  }
  picture.image = Image({features.width, features.height, 8, false, features.has_alpha != 0});
  picture.is_lossless = features.format == kLosslessFormat;
  picture.metadata = webp_metadata(picture.original);
  picture.metadata.trailer = file.substr(size);
  decode_webp_pixels(picture.original, picture.image, task);
  return picture;
}

Bytes write_webp(const Picture& picture, const Task& task) {
  const Metadata& metadata = picture.metadata;
  const Bytes pixels = encode_webp_pixels(picture, task);
  const WebpMux mux = open_webp(picture.original.empty() ? ByteView(pixels) : picture.original);
  const auto check = [](WebPMuxError error) {
    if (error != WEBP_MUX_OK) throw encoder_failure("libwebpmux's error " + std::to_string(error));
  };
  if (picture.original.empty()) {
    for (const auto& [type, bytes] :
         {std::pair{"EXIF", &metadata.exif}, {"ICCP", &metadata.icc}, {"XMP ", &metadata.xmp}}) {
      const WebPData data = webp_data(*bytes);
      if (data.size > 0) check(WebPMuxSetChunk(mux.get(), type, &data, 0));
    }
    tell_of_webp_omissions(picture, task);
  } else {
    const WebPData data = webp_data(pixels);
    check(WebPMuxSetImage(mux.get(), &data, 0));
  }
  WebPData file{};
  const std::unique_ptr<WebPData, decltype(&WebPDataClear)> owner(&file, WebPDataClear);
  check(WebPMuxAssemble(mux.get(), &file));
  return Bytes(view_of(file.bytes, file.size));
}

}  // namespace cudafilters::denoise::photo
