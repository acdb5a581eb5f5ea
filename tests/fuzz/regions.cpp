// The text of regions, then optionally a | and that of regions-size. Whatever is accepted must
// split a frame in two, and blur one part alone.
#include <algorithm>

#include "kernels/blur/blur.h"
#include "kernels/blur/mask.h"
#include "kernels/blur/placement.h"
#include "tests/fuzz/target.h"

namespace cudafilters::test {
namespace {

constexpr Size kFrame{24, 16};
using Pixels = std::array<uint8_t, size_t{kFrame.width} * kFrame.height>;

Image as_grey(Pixels& pixels) {
  Image image;
  image.planes[0] = {pixels.data(), kFrame.width, 1, kFrame.width, kFrame.height};
  return image;
}

// How many rectangles cover each pixel.
Pixels coverage(const blur::Regions& regions, bool invert) {
  std::vector<blur::Rect> rects;
  blur::Rasteriser().cover(regions, 0, regions.size(), kFrame, invert, rects);
  Pixels counts{};
  for (const blur::Rect& rect : rects) {
    g_assert_true(0 <= rect.left && rect.left < rect.right && rect.right <= kFrame.width);
    g_assert_true(0 <= rect.top && rect.top < rect.bottom && rect.bottom <= kFrame.height);
    for (int y = rect.top; y < rect.bottom; y++) {
      for (int x = rect.left; x < rect.right; x++) counts[y * kFrame.width + x]++;
    }
  }
  return counts;
}

void use(const blur::Regions& regions) {
  const Pixels inside = coverage(regions, false);
  const Pixels outside = coverage(regions, true);
  Pixels in{};
  Pixels out{};
  for (size_t i = 0; i < in.size(); i++) in[i] = 50 + i * 37 % 100;
  blur::make_blurrer(kFrame, Field::kFrame, {.threads = 1})
      ->blur(as_grey(in), as_grey(out), {.relative_sigma = 0.2}, &regions, nullptr);
  for (size_t i = 0; i < in.size(); i++) {
    g_assert_cmpint(inside[i] + outside[i], ==, 1);
    g_assert_true(inside[i] != 0 ? out[i] >= 49 && out[i] <= 150 : out[i] == in[i]);
  }
}

}  // namespace
}  // namespace cudafilters::test

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace cudafilters;
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  const size_t bar = text.find('|');
  blur::Regions regions;
  try {
    const Size drawn_for =
        bar != std::string_view::npos ? blur::parse_size(text.substr(bar + 1)).size : test::kFrame;
    const blur::Regions drawn = blur::parse_regions(text.substr(0, bar));
    regions.add_scaled(drawn, drawn_for, test::kFrame);
    g_assert_true(g_str_is_ascii(blur::find_empty_region(drawn, drawn_for).c_str()));
    for (const auto place : {blur::in_any_place, blur::in_all_places})
      test::use(place(drawn, drawn_for, test::kFrame, 1));
  } catch (const Error& error) {
    test::expect_readable(error);
    return 0;
  }
  test::use(regions);
  return 0;
}
