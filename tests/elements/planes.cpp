// Checks the plane views against GStreamer's own unpack functions. Every other test reads and
// writes its pictures through as_image(), as the elements do, so none would notice a wrong view.
#include "gst/memory/planes.h"

#include <algorithm>
#include <set>

#include "tests/support/harness.h"

namespace cudafilters::test {
namespace {

// Random bytes as a frame. The layout owes nothing to planes.h: each plane has the default stride
// plus `padding`, and more rows than any plane needs.
class RandomFrame {
 public:
  RandomFrame(GstVideoFormat format, Size size, int padding) {
    gst_video_info_set_format(&info_, format, size.width, size.height);
    info_.size = padding;
    for (guint i = 0; i < info_.finfo->n_planes; i++) {
      info_.stride[i] += padding;
      info_.offset[i] = info_.size;
      info_.size += static_cast<gsize>(info_.stride[i]) * (size.height + 1);
    }
    g_autoptr(GRand) rng = g_rand_new_with_seed(padding);
    bytes_.resize(info_.size);
    std::ranges::generate(bytes_, [&] { return g_rand_int(rng); });
    // Clears the bits above the depth of formats such as I420_10LE, where they must be zero.
    const int depth = static_cast<int>(info_.finfo->depth[0] + info_.finfo->shift[0]);
    for (guint i = 0; depth % 8 != 0 && i < info_.finfo->n_planes; i++) {
      for (int y = 0; y <= size.height; y++) {
        for (int x = 1; x < info_.stride[i]; x += 2) row(i, y)[x] &= (1 << (depth - 8)) - 1;
      }
    }
  }

  [[nodiscard]] const GstVideoInfo& info() const { return info_; }
  uint8_t* data() { return bytes_.data(); }
  uint8_t* row(guint plane, ptrdiff_t y) {
    return &bytes_[info_.offset[plane] + y * info_.stride[plane]];
  }

  // GStreamer's reading of row y: for each pixel Y, U, V or R, G, B, then alpha, at the format's
  // own depth.
  std::vector<std::array<int, 4>> unpack(int y,
                                         GstVideoPackFlags flags = GST_VIDEO_PACK_FLAG_NONE) {
    const GstVideoFormatInfo& format = *info_.finfo;
    std::array<gpointer, GST_VIDEO_MAX_PLANES> planes{};
    for (guint i = 0; i < format.n_planes; i++) planes[i] = row(i, 0);
    // The result is AYUV or ARGB, with 8 or 16 bits for each component.
    std::vector<uint16_t> words(size_t{4} * info_.width);
    format.unpack_func(&format, flags, words.data(), planes.data(), info_.stride, 0, y,
                       info_.width);
    const bool is_deep = gst_video_format_get_info(format.unpack_format)->depth[0] == 16;
    const auto* bytes = reinterpret_cast<const uint8_t*>(words.data());
    std::vector<std::array<int, 4>> pixels(info_.width);
    for (size_t i = 0; i < words.size(); i++)
      pixels[i / 4][(i + 3) % 4] = is_deep ? words[i] >> (16 - format.depth[0]) : bytes[i];
    return pixels;
  }

  [[nodiscard]] std::string describe() const {
    return std::string(info_.finfo->name) + " " + std::to_string(info_.width) + "x" +
           std::to_string(info_.height) + ", stride " + std::to_string(info_.stride[0]);
  }

 private:
  GstVideoInfo info_{};
  std::vector<uint8_t> bytes_;
};

void for_each_frame(std::initializer_list<Size> sizes,
                    const std::function<void(RandomFrame&)>& check) {
  for (const GstVideoFormat format : all_formats()) {
    for (const Size size : sizes) {
      for (const int padding : {0, 3, 8}) {
        RandomFrame frame(format, size, padding);
        check(frame);
      }
    }
  }
}

const std::initializer_list<Size> kSizes = {{1, 1}, {2, 2}, {3, 5}, {8, 6}, {17, 7}, {34, 12}};

Image view_of(RandomFrame& frame) {
  return as_image(frame.info(), planes_at(frame.info(), frame.data()));
}

Size subsampling_shift(const Image& image, int component) {
  const bool is_chroma = component == 1 || component == 2;
  return is_chroma ? Size{image.chroma_shift_x, image.chroma_shift_y} : Size{};
}

// Compares the samples under row y of the view with unpacked pixels, from pixel `left` on.
void expect_row(const RandomFrame& frame, const Image& view, int component, int y,
                const std::vector<std::array<int, 4>>& pixels, int left = 0) {
  const Size shift = subsampling_shift(view, component);
  for (int x = 0; x < view.planes[0].width; x++) {
    const int sample =
        view.sample.load(&view.planes[component].at(x >> shift.width, y >> shift.height));
    if (sample != pixels[left + x][component]) {
      ck_abort_msg("%s: component %d of pixel %d,%d is %d, and GStreamer reads %d",
                   frame.describe().c_str(), component, x, y, sample, pixels[left + x][component]);
    }
  }
}

TEST(the_tests_know_every_format_that_the_elements_take) {
  const Owned<GstPad> pad(gst_element_get_static_pad(make_element({}).get(), "sink"));
  const Owned<GstCaps> caps(gst_caps_normalize(gst_pad_get_pad_template_caps(pad.get())));
  std::set<GstVideoFormat> taken;
  for (guint i = 0; i < gst_caps_get_size(caps.get()); i++) {
    taken.insert(gst_video_format_from_string(
        gst_structure_get_string(gst_caps_get_structure(caps.get(), i), "format")));
  }
  ck_assert(std::ranges::is_permutation(taken, all_formats()));
}

TEST(a_view_has_the_components_of_its_format_at_their_sizes) {
  for_each_frame(kSizes, [](RandomFrame& frame) {
    const GstVideoInfo& info = frame.info();
    const Image view = view_of(frame);
    ck_assert((view.colour == Colour::kGrey) == GST_VIDEO_INFO_IS_GRAY(&info));
    const GstVideoFormat unpacked = info.finfo->unpack_format;
    ck_assert((view.colour == Colour::kRgb) ==
              (unpacked == GST_VIDEO_FORMAT_ARGB || unpacked == GST_VIDEO_FORMAT_ARGB64));
    ck_assert_int_eq(view.sample.bits, info.finfo->depth[0]);
    const bool has_filler = std::string_view(info.finfo->name).ends_with('x');
    const int components = static_cast<int>(info.finfo->n_components) + (has_filler ? 1 : 0);
    for (int i = 0; i < 4; i++) {
      const Size shift = subsampling_shift(view, i);
      const Size expected = i < components ? Size{ceil_div(info.width, 1 << shift.width),
                                                  ceil_div(info.height, 1 << shift.height)}
                                           : Size{};
      ck_assert_msg((expected == Size{view.planes[i].width, view.planes[i].height}),
                    "%s: component %d", frame.describe().c_str(), i);
    }
  });
}

TEST(a_view_holds_the_samples_that_gstreamer_unpacks) {
  for_each_frame(kSizes, [](RandomFrame& frame) {
    const Image view = view_of(frame);
    for (int y = 0; y < frame.info().height; y++) {
      for (int i = 0; i < 4 && !view.planes[i].empty(); i++)
        expect_row(frame, view, i, y, frame.unpack(y));
    }
  });
}

TEST(a_view_of_a_field_holds_the_samples_that_gstreamer_unpacks_as_interlaced) {
  for_each_frame(kSizes, [](RandomFrame& frame) {
    const Image whole = view_of(frame);
    const int height = frame.info().height;
    ck_assert_int_eq(whole.field(Field::kTop).planes[0].height, ceil_div(height, 2));
    ck_assert_int_eq(whole.field(Field::kBottom).planes[0].height, height / 2);
    for (int y = 0; y < height; y++) {
      const Image view = whole.field(y % 2 == 0 ? Field::kTop : Field::kBottom);
      for (int i = 0; i < 4 && !whole.planes[i].empty(); i++) {
        // At heights such as 486, the last row of interlaced 4:2:0 takes its chroma from a spare
        // row that no view has. The contract suite checks that the elements fill it.
        const int shift = subsampling_shift(whole, i).height;
        const bool is_spare = shift == 1 && height % 4 == 2 && y == height - 1;
        ck_assert((y / 2 >> shift >= view.planes[i].height) == is_spare);
        if (!is_spare)
          expect_row(frame, view, i, y / 2, frame.unpack(y, GST_VIDEO_PACK_FLAG_INTERLACED));
      }
    }
  });
}

void expect_crop(RandomFrame& frame, int left, int top, Size size) {
  GstVideoInfo cropped;
  gst_video_info_set_format(&cropped, frame.info().finfo->format, size.width, size.height);
  PlaneAddresses planes = planes_at(frame.info(), frame.data());
  crop_planes(cropped, left, top, planes);
  const Image view = as_image(cropped, planes);
  const bool stores_pixel_pairs = cropped.finfo->format == GST_VIDEO_FORMAT_YUY2 ||
                                  cropped.finfo->format == GST_VIDEO_FORMAT_UYVY;
  for (int i = 0; i < 4 && !view.planes[i].empty(); i++) {
    // A crop cannot start inside a chroma sample, or inside a pair of pixels.
    const Size shift = subsampling_shift(view, stores_pixel_pairs ? 1 : i);
    const int first_x = left >> shift.width << shift.width;
    const int first_y = top >> shift.height << shift.height;
    for (int y = 0; y < size.height; y++)
      expect_row(frame, view, i, y, frame.unpack(first_y + y), first_x);
  }
}

TEST(a_cropped_view_holds_the_samples_under_the_crop) {
  for_each_frame({{13, 9}}, [](RandomFrame& frame) {
    for (const int left : {0, 1, 2, 5}) {
      for (const int top : {0, 1, 2, 3}) {
        expect_crop(frame, left, top, {7, 5});
        expect_crop(frame, left, top, {13 - left, 9 - top});
      }
    }
  });
}

TEST(copying_the_rows_of_each_plane_copies_every_sample) {
  for_each_frame(kSizes, [](RandomFrame& frame) {
    const GstVideoInfo& info = frame.info();
    RandomFrame copy(info.finfo->format, {info.width, info.height}, 5);
    for (guint i = 0; i < info.finfo->n_planes; i++) {
      ck_assert_int_le(plane_row_bytes(info, i), info.stride[i]);
      for (int y = 0; y < plane_rows(info, i); y++)
        std::copy_n(frame.row(i, y), plane_row_bytes(info, i), copy.row(i, y));
    }
    for (int y = 0; y < info.height; y++)
      ck_assert_msg(copy.unpack(y) == frame.unpack(y), "%s: row %d", frame.describe().c_str(), y);
  });
}

}  // namespace
}  // namespace cudafilters::test
