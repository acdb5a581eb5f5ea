// A photograph's pixels, laid out as a frame that the elements take.
#pragma once

#include <gst/video/video.h>

#include <cstdint>
#include <memory>

namespace cudafilters::denoise::photo {

// What a file says of its pixels.
struct Layout {
  int64_t width = 0, height = 0;
  int depth = 8;  // or 16
  bool is_grey = false;
  bool has_alpha = false;

  [[nodiscard]] int channels() const { return (is_grey ? 1 : 3) + (has_alpha ? 1 : 0); }
  [[nodiscard]] size_t sample_size() const { return depth / 8; }
  [[nodiscard]] size_t row_size() const { return width * channels() * sample_size(); }
};

// Pixels that follow each other in a row. A file has their channels interleaved, or one at a time.
struct Run {
  static constexpr int kInterleaved = -1;

  int x, y, length;
  int channel = kInterleaved;
};

// GStreamer has no grey with alpha, and no 16-bit RGB without it. Both are stored as RGBA.
class Image {
 public:
  Image() = default;
  // The pixels start undefined. `planes` is for a JPEG's own YCbCr, which only row() and frame()
  // serve. Throws Failure for a size that the elements do not take.
  explicit Image(const Layout& layout, GstVideoFormat planes = GST_VIDEO_FORMAT_UNKNOWN);

  [[nodiscard]] const Layout& layout() const { return layout_; }
  [[nodiscard]] const GstVideoInfo& info() const { return info_; }
  [[nodiscard]] int width() const { return info_.width; }
  [[nodiscard]] int height() const { return info_.height; }
  [[nodiscard]] bool is_planar() const { return info_.finfo->n_planes > 1; }
  [[nodiscard]] uint8_t* frame() const { return bytes_.get(); }
  [[nodiscard]] uint8_t* row(int y, int plane = 0) const {
    return frame() + info_.offset[plane] + static_cast<size_t>(y) * info_.stride[plane];
  }

  // The samples have the layout's channels, and the machine's byte order.
  void set(const Run& run, const uint8_t* samples);
  void get(const Run& run, uint8_t* samples) const;

  // `orientation` is EXIF's, from 1 to 8.
  [[nodiscard]] Image upright(int orientation) const;
  // These two are for colours that are premultiplied by alpha.
  void limit_colours_to_alpha();
  void divide_colours_by_alpha();

 private:
  [[nodiscard]] size_t pixel_size() const { return info_.finfo->pixel_stride[0]; }
  [[nodiscard]] bool is_stored_as(const Run& run) const;
  template <typename Copy>
  void for_each_sample(const Run& run, Copy copy) const;
  template <typename Change>
  void change_colours(Change change);

  Layout layout_;
  GstVideoInfo info_{};
  std::unique_ptr<uint8_t[]> bytes_;
};

// Whether the upright picture has the stored one's height as its width.
inline bool is_sideways(int orientation) { return orientation >= 5; }
GstVideoOrientationMethod turn_of(int orientation);

}  // namespace cudafilters::denoise::photo
