#include "tools/denoise/photo/image.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <string>

#include "tools/common/failure.h"

namespace cudafilters::denoise::photo {
namespace {

static_assert(std::endian::native == std::endian::little, "the 16-bit formats here end in _LE");

constexpr int kLongestSide = 16384;
constexpr int kAlpha = 3;  // its place in RGBA

GstVideoFormat packed_format(const Layout& layout) {
  const bool is_deep = layout.depth == 16;
  if (layout.channels() == 1) return is_deep ? GST_VIDEO_FORMAT_GRAY16_LE : GST_VIDEO_FORMAT_GRAY8;
  if (is_deep) return GST_VIDEO_FORMAT_RGBA64_LE;
  return layout.has_alpha ? GST_VIDEO_FORMAT_RGBA : GST_VIDEO_FORMAT_RGB;
}

}  // namespace

Image::Image(const Layout& layout, GstVideoFormat planes) : layout_(layout) {
  if (std::min(layout.width, layout.height) < 1 ||
      std::max(layout.width, layout.height) > kLongestSide) {
    throw common::Failure("it has " + std::to_string(layout.width) + "x" +
                          std::to_string(layout.height) + " pixels, and the filters take up to " +
                          std::to_string(kLongestSide) + " on a side. Cut it into parts.");
  }
  const bool is_ycbcr = planes != GST_VIDEO_FORMAT_UNKNOWN;
  gst_video_info_set_format(&info_, is_ycbcr ? planes : packed_format(layout), layout.width,
                            layout.height);
  if (is_ycbcr) {
    info_.colorimetry = {GST_VIDEO_COLOR_RANGE_0_255, GST_VIDEO_COLOR_MATRIX_BT601,
                         GST_VIDEO_TRANSFER_SRGB, GST_VIDEO_COLOR_PRIMARIES_BT709};
    info_.chroma_site = GST_VIDEO_CHROMA_SITE_JPEG;
  }
  bytes_ = std::make_unique_for_overwrite<uint8_t[]>(info_.size);
}

bool Image::is_stored_as(const Run& run) const {
  return run.channel == Run::kInterleaved &&
         pixel_size() == layout_.channels() * layout_.sample_size();
}

// Calls `copy` with each stored sample of the run, and with its offset among the file's samples.
template <typename Copy>
void Image::for_each_sample(const Run& run, Copy copy) const {
  const size_t size = layout_.sample_size();
  const bool is_interleaved = run.channel == Run::kInterleaved;
  const size_t step = is_interleaved ? layout_.channels() * size : size;
  for (int stored = 0; stored * size < pixel_size(); stored++) {
    const int channel = layout_.is_grey ? (stored == kAlpha ? 1 : 0) : stored;
    if (channel >= layout_.channels() || (!is_interleaved && channel != run.channel)) continue;
    uint8_t* first = row(run.y) + run.x * pixel_size() + stored * size;
    const size_t offset = is_interleaved ? channel * size : 0;
    for (int i = 0; i < run.length; i++) {
      for (size_t byte = 0; byte < size; byte++)
        copy(first[i * pixel_size() + byte], offset + i * step + byte);
    }
  }
}

void Image::set(const Run& run, const uint8_t* samples) {
  uint8_t* pixels = row(run.y) + run.x * pixel_size();
  if (is_stored_as(run)) {
    std::memcpy(pixels, samples, run.length * pixel_size());
    return;
  }
  // The alpha that the file lacks is opaque.
  if (!layout_.has_alpha && run.channel <= 0) std::memset(pixels, 0xff, run.length * pixel_size());
  for_each_sample(run, [&](uint8_t& stored, size_t offset) { stored = samples[offset]; });
}

void Image::get(const Run& run, uint8_t* samples) const {
  if (is_stored_as(run)) {
    std::memcpy(samples, row(run.y) + run.x * pixel_size(), run.length * pixel_size());
  } else {
    for_each_sample(run, [&](uint8_t stored, size_t offset) { samples[offset] = stored; });
  }
}

Image Image::upright(int orientation) const {
  const bool is_transposed = is_sideways(orientation);
  const bool from_right = orientation == 2 || orientation == 3 || orientation >= 7;
  const bool from_bottom =
      orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
  Layout turned = layout_;
  if (is_transposed) std::swap(turned.width, turned.height);
  Image result(turned);
  const size_t size = pixel_size();
  for (int y = 0; y < result.height(); y++) {
    for (int x = 0; x < result.width(); x++) {
      const int column = is_transposed ? y : x;
      const int line = is_transposed ? x : y;
      std::memcpy(result.row(y) + x * size,
                  row(from_bottom ? height() - 1 - line : line) +
                      (from_right ? width() - 1 - column : column) * size,
                  size);
    }
  }
  return result;
}

// `change` takes a colour, its alpha and the highest value, and gives the new colour.
template <typename Change>
void Image::change_colours(Change change) {
  const auto change_row = [&]<typename Sample>(Sample* pixel) {
    for (int x = 0; x < width(); x++, pixel += 4) {
      for (int i = 0; i < kAlpha; i++)
        pixel[i] = change(pixel[i], pixel[kAlpha], (1U << layout_.depth) - 1);
    }
  };
  for (int y = 0; y < height(); y++) {
    if (layout_.depth == 16) {
      change_row(reinterpret_cast<uint16_t*>(row(y)));
    } else {
      change_row(row(y));
    }
  }
}

void Image::limit_colours_to_alpha() {
  change_colours([](uint32_t colour, uint32_t alpha, uint32_t) { return std::min(colour, alpha); });
}

void Image::divide_colours_by_alpha() {
  change_colours([](uint32_t colour, uint32_t alpha, uint32_t highest) {
    return alpha == 0 ? 0 : std::min((colour * highest + alpha / 2) / alpha, highest);
  });
}

GstVideoOrientationMethod turn_of(int orientation) {
  static constexpr std::array kTurns{GST_VIDEO_ORIENTATION_IDENTITY, GST_VIDEO_ORIENTATION_HORIZ,
                                     GST_VIDEO_ORIENTATION_180,      GST_VIDEO_ORIENTATION_VERT,
                                     GST_VIDEO_ORIENTATION_UL_LR,    GST_VIDEO_ORIENTATION_90R,
                                     GST_VIDEO_ORIENTATION_UR_LL,    GST_VIDEO_ORIENTATION_90L};
  return kTurns.at(orientation - 1);
}

}  // namespace cudafilters::denoise::photo
