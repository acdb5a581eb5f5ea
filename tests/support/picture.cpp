#include "tests/support/picture.h"

#include <algorithm>
#include <cmath>
#include <random>
#include <sstream>

#include "gst/memory/planes.h"

namespace cudafilters::test {
namespace {

double levels_in_one(const Image& image) { return image.sample.highest() / 255.0; }

int stored_at(const Image& image, int plane, int x, int y) {
  const uint8_t* bytes = &image.planes[plane].at(x, y);
  return image.sample.bytes() == 1 ? bytes[0] : bytes[0] | bytes[1] << 8;
}

double eight_bit_level(const Image& image, int plane, int x, int y) {
  return level_at(image, plane, x, y) / levels_in_one(image);
}

std::vector<GstVideoFormat> formats_named(std::initializer_list<std::string_view> names) {
  std::vector<GstVideoFormat> formats;
  for (const std::string_view name : names) {
    const GstVideoFormat format = gst_video_format_from_string(std::string(name).c_str());
    // GStreamer has GBR_16LE from 1.24.
    if (format != GST_VIDEO_FORMAT_UNKNOWN || name != "GBR_16LE") formats.push_back(format);
  }
  return formats;
}

}  // namespace

int level_at(const Image& image, int plane, int x, int y) {
  return stored_at(image, plane, x, y) >> image.sample.shift;
}

Picture::Picture(GstVideoFormat format, int width, int height, int padding, int alignment)
    : padding_(padding), alignment_(alignment) {
  gst_video_info_set_format(&info_, format, width, height);
  if (padding > 0) {
    info_.size = padding;
    for (guint plane = 0; plane < GST_VIDEO_INFO_N_PLANES(&info_); plane++) {
      info_.stride[plane] = round_up(info_.stride[plane] + padding, alignment);
      info_.offset[plane] = info_.size;
      info_.size += static_cast<gsize>(info_.stride[plane]) * (plane_rows(info_, plane) + padding);
    }
  }
  bytes_.resize(info_.size);
  std::generate(bytes_.begin(), bytes_.end(), std::minstd_rand(padding + 1));
}

Picture Picture::scene(GstVideoFormat format, int width, int height) {
  // The sines are tabulated, or they would take longer than the filters that are under test.
  const auto tabulate = [](int count, const auto& function) {
    std::vector<double> table(count);
    for (int i = 0; i < count; i++) table[i] = function(i);
    return table;
  };
  std::array<std::vector<double>, 4> shading_x;
  for (int i = 0; i < 4; i++)
    shading_x[i] = tabulate(width, [&](int x) { return 35 * std::sin(x * 0.05 + i); });
  const auto shading_y = tabulate(height, [](int y) { return std::cos(y * 0.04); });
  const auto wave = tabulate(width + 2 * height, [](int i) { return 25 * std::sin(i * 0.7); });
  Picture picture(format, width, height);
  picture.fill([&](int component, int x, int y) {
    const int dx = x % 61 - 30;
    const int dy = y % 53 - 26;
    const bool in_disc = dx * dx + dy * dy < 17 * 17;
    const double stripes = (x / 40 + y / 40) % 3 == 2 ? wave[x + 2 * y] : 0;
    return 110 + shading_x[component][x] * shading_y[y] + stripes +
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

double Picture::at(int component, int x, int y) const {
  return eight_bit_level(image(), component, x, y);
}

void Picture::fill(const std::function<double(int, int, int)>& level) {
  const Image own = image_at(bytes_.data());
  for (int component = 0; component < 4; component++) {
    const Plane& plane = own.planes[component];
    for (int y = 0; y < plane.height; y++) {
      for (int x = 0; x < plane.width; x++) {
        const double scaled = std::clamp(level(component, x, y), 0.0, 255.0) * levels_in_one(own);
        own.sample.store(&plane.at(x, y), static_cast<int>(std::lround(scaled)));
      }
    }
  }
}

Picture Picture::with_noise(double sigma, unsigned seed) const {
  std::mt19937 random(seed);
  std::normal_distribution<double> noise;
  Picture noisy = *this;
  noisy.fill([&, clean = image()](int component, int x, int y) {
    return eight_bit_level(clean, component, x, y) + sigma * noise(random);
  });
  return noisy;
}

Picture Picture::with_padding(int padding, int alignment) const {
  Picture padded(GST_VIDEO_INFO_FORMAT(&info_), info_.width, info_.height, padding, alignment);
  padded.fill([own = image()](int component, int x, int y) {
    return eight_bit_level(own, component, x, y);
  });
  return padded;
}

Picture Picture::blank() const {
  return {GST_VIDEO_INFO_FORMAT(&info_), info_.width, info_.height, padding_, alignment_};
}

bool Picture::padding_is_untouched() const {
  return with_padding(padding_, alignment_).bytes_ == bytes_;
}

double mean_squared_error(const Plane& a, const Plane& b, SampleFormat sample) {
  double sum = 0;
  for (int y = 0; y < a.height; y++) {
    for (int x = 0; x < a.width; x++) {
      sum += std::pow(sample.load(&a.at(x, y)) - sample.load(&b.at(x, y)), 2);
    }
  }
  return a.empty() ? 0 : sum / a.width / a.height * std::pow(255.0 / sample.highest(), 2);
}

double psnr(const Picture& a, const Picture& b) {
  double sum = 0;
  double samples = 0;
  for (int i = 0; i < Image::kAlpha; i++) {
    const Plane plane = a.image().planes[i];
    sum += mean_squared_error(plane, b.image().planes[i], a.image().sample) * plane.width *
           plane.height;
    samples += plane.width * plane.height;
  }
  return sum == 0 ? 100 : 10 * std::log10(255 * 255 * samples / sum);
}

double max_difference(const Picture& a, const Picture& b) {
  const Image first = a.image();
  const Image second = b.image();
  int largest = 0;
  for (int i = 0; i < Image::kAlpha; i++) {
    for (int y = 0; y < first.planes[i].height; y++) {
      for (int x = 0; x < first.planes[i].width; x++)
        largest = std::max(largest, std::abs(level_at(first, i, x, y) - level_at(second, i, x, y)));
    }
  }
  return largest / levels_in_one(first);
}

bool operator==(const Picture& a, const Picture& b) {
  if (a.info().finfo != b.info().finfo || a.info().width != b.info().width ||
      a.info().height != b.info().height) {
    return false;
  }
  const Image first = a.image();
  const Image second = b.image();
  for (int i = 0; i < 4; i++) {
    for (int y = 0; y < first.planes[i].height; y++) {
      for (int x = 0; x < first.planes[i].width; x++) {
        if (stored_at(first, i, x, y) != stored_at(second, i, x, y)) return false;
      }
    }
  }
  return true;
}

std::vector<GstVideoFormat> all_formats() {
  std::vector<GstVideoFormat> formats = formats_named(
      {"NV12", "NV21", "I420",      "YV12",    "Y42B",      "Y444",      "YUY2",      "UYVY",
       "RGB",  "BGR",  "RGBA",      "BGRA",    "ARGB",      "ABGR",      "RGBx",      "BGRx",
       "GBR",  "GBRA", "P010_10LE", "P016_LE", "I420_10LE", "I422_10LE", "I422_12LE", "Y444_16LE"});
  std::ranges::copy(system_only_formats(), std::back_inserter(formats));
  return formats;
}

std::vector<GstVideoFormat> system_only_formats() {
  return formats_named(
      {"GRAY8",     "GRAY16_LE", "AYUV",      "Y41B",      "A420",      "Y444_10LE", "I420_12LE",
       "Y444_12LE", "A420_10LE", "A422_10LE", "A444_10LE", "GBR_10LE",  "GBR_12LE",  "GBR_16LE",
       "GBRA_10LE", "GBRA_12LE", "RGBA64_LE", "BGRA64_LE", "ARGB64_LE", "ABGR64_LE", "ARGB64"});
}

}  // namespace cudafilters::test
