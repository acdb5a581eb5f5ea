// A HOG model file. Whatever is accepted must search a frame, and give boxes in it with scores.
#include <sys/mman.h>
#include <unistd.h>

#include <cmath>

#include "gst/hog/model_file.h"
#include "tests/fuzz/target.h"

namespace cudafilters::test {
namespace {

std::string as_file(const uint8_t* data, size_t size) {
  static const int file = memfd_create("model", 0);
  g_assert_true(ftruncate(file, 0) == 0 &&
                pwrite(file, data, size, 0) == static_cast<ssize_t>(size));
  return "/proc/self/fd/" + std::to_string(file);
}

void use(const hog::Model& model) {
  g_assert_cmpuint(model.weights.size(), ==, model.params.descriptor_floats(model.window));
  constexpr Size kFrame{40, 36};
  std::array<uint8_t, size_t{kFrame.width} * kFrame.height> pixels{};
  for (size_t i = 0; i < pixels.size() / 2; i++) pixels[i] = i * i % 251;
  Image image;
  image.planes[0] = {pixels.data(), kFrame.width, 1, kFrame.width, kFrame.height};
  const Backend backend{.threads = 1};

  std::vector<float> descriptor(model.params.descriptor_floats(kFrame));
  make_describer(image, model.params, backend)->describe(image, descriptor.data(), nullptr);
  for (const float value : descriptor) g_assert_true(value >= 0 && value <= 1.001F);

  const auto detector = make_detector(image, model, backend);
  for (const int group_threshold : {0, 1}) {
    const hog::Search search{
        .scale_step = 1.5, .hit_threshold = -G_MAXDOUBLE, .group_threshold = group_threshold};
    for (const hog::Detection& box : detector->detect(image, search, nullptr)) {
      g_assert_true(box.x >= 0 && box.width > 0 && box.x + box.width <= kFrame.width);
      g_assert_true(box.y >= 0 && box.height > 0 && box.y + box.height <= kFrame.height);
      g_assert_true(std::isfinite(box.score));
    }
  }
}

}  // namespace
}  // namespace cudafilters::test

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace cudafilters;
  hog::Model model;
  try {
    model = hog::load_model(test::as_file(data, size));
  } catch (const Error& error) {
    test::expect_readable(error);
    return 0;
  }
  test::use(model);
  return 0;
}
