#include "tests/support/picture.h"

#include <algorithm>
#include <cmath>
#include <random>
#include <sstream>

#include "gst/planes.h"

namespace cudafilters::test {

Picture::Picture(GstVideoFormat format, int width, int height, int padding) : padding_(padding) {
  gst_video_info_set_format(&info_, format, width, height);
  if (padding > 0) {
    info_.size = padding;
    for (guint plane = 0; plane < GST_VIDEO_INFO_N_PLANES(&info_); plane++) {
      info_.stride[plane] += padding;
      info_.offset[plane] = info_.size;
      info_.size += static_cast<gsize>(info_.stride[plane]) * (plane_rows(info_, plane) + padding);
    }
  }
  bytes_.resize(info_.size);
  std::generate(bytes_.begin(), bytes_.end(), std::minstd_rand(padding + 1));
}

Picture Picture::scene(GstVideoFormat format, int width, int height) {
  Picture picture(format, width, height);
  picture.fill([](int component, int x, int y) {
    const bool in_disc = std::hypot(x % 61 - 30, y % 53 - 26) < 17;
    const double stripes = (x / 40 + y / 40) % 3 == 2 ? 25 * std::sin((x + 2 * y) * 0.7) : 0;
    return 110 + 35 * std::sin(x * 0.05 + component) * std::cos(y * 0.04) + stripes +
           (in_disc ? 50 - 25 * component : 0);
  });
  return picture;
}

Picture Picture::flat(GstVideoFormat format, int width, int height, int level) {
  Picture picture(format, width, height);
  picture.fill([&](int /*component*/, int /*x*/, int /*y*/) { return level; });
  return picture;
}

Image Picture::image_at(uint8_t* bytes) const { return as_image(info_, planes_at(info_, bytes)); }

std::string Picture::describe() const {
  std::ostringstream text;
  text << GST_VIDEO_INFO_NAME(&info_) << ' ' << info_.width << 'x' << info_.height << ", padding "
       << padding_;
  return text.str();
}

void Picture::fill(const std::function<double(int, int, int)>& level) {
  const Image own = image_at(bytes_.data());
  for (int component = 0; component < 4; component++) {
    const Plane& plane = own.planes[component];
    for (int y = 0; y < plane.height; y++) {
      for (int x = 0; x < plane.width; x++) {
        plane.at(x, y) =
            static_cast<uint8_t>(std::clamp(std::round(level(component, x, y)), 0.0, 255.0));
      }
    }
  }
}

Picture Picture::with_noise(double sigma, unsigned seed) const {
  std::mt19937 random(seed);
  std::normal_distribution<double> noise;
  Picture noisy = *this;
  noisy.fill([&, clean = image()](int component, int x, int y) {
    return clean.planes[component].at(x, y) + sigma * noise(random);
  });
  return noisy;
}

Picture Picture::with_padding(int padding) const {
  Picture padded(GST_VIDEO_INFO_FORMAT(&info_), info_.width, info_.height, padding);
  padded.fill(
      [own = image()](int component, int x, int y) { return own.planes[component].at(x, y); });
  return padded;
}

Picture Picture::blank() const {
  return {GST_VIDEO_INFO_FORMAT(&info_), info_.width, info_.height, padding_};
}

bool Picture::padding_is_untouched() const { return with_padding(padding_).bytes_ == bytes_; }

double mean_squared_error(const Plane& a, const Plane& b) {
  double sum = 0;
  for (int y = 0; y < a.height; y++) {
    for (int x = 0; x < a.width; x++) sum += std::pow(a.at(x, y) - b.at(x, y), 2);
  }
  return a.empty() ? 0 : sum / a.width / a.height;
}

double psnr(const Picture& a, const Picture& b) {
  double sum = 0;
  double samples = 0;
  for (int i = 0; i < Image::kAlpha; i++) {
    const Plane plane = a.image().planes[i];
    sum += mean_squared_error(plane, b.image().planes[i]) * plane.width * plane.height;
    samples += plane.width * plane.height;
  }
  return sum == 0 ? 100 : 10 * std::log10(255 * 255 * samples / sum);
}

bool operator==(const Picture& a, const Picture& b) {
  if (a.info().finfo != b.info().finfo || a.info().width != b.info().width ||
      a.info().height != b.info().height) {
    return false;
  }
  for (int i = 0; i < 4; i++) {
    if (mean_squared_error(a.image().planes[i], b.image().planes[i]) != 0) return false;
  }
  return true;
}

std::vector<GstVideoFormat> all_formats() {
  std::vector<GstVideoFormat> formats;
  for (const char* name : {"GRAY8", "NV12", "NV21", "I420", "YV12", "Y42B", "Y444", "YUY2", "UYVY",
                           "RGB", "BGR", "RGBA", "BGRA", "ARGB", "ABGR", "RGBx", "BGRx", "AYUV"}) {
    formats.push_back(gst_video_format_from_string(name));
  }
  return formats;
}

}  // namespace cudafilters::test
