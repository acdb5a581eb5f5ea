// The workspace, and drawing.
#include <random>

#include "kernels/draw/draw.h"
#include "tests/support/resident.h"
#include "tests/support/suite.h"

namespace cudafilters::test {
namespace {

using Use = Workspace::Use;

TEST(buffers_are_zeroed_aligned_and_apart) {
  constexpr std::array<size_t, 4> kSizes = {1, 0, 1000, 257};
  Workspace workspace(backend_under_test());
  std::vector<uint8_t*> buffers;
  workspace.allocate(nullptr, [&](Workspace::Arenas& arenas) {
    buffers.clear();
    for (const size_t size : kSizes) {
      for (Workspace::Arena* arena : {&arenas.history, &arenas.scratch})
        buffers.push_back(arena->array<uint8_t>(size));
    }
  });
  const auto contents = [&](size_t i) {
    return download(buffers[i], kSizes[i / 2], backend_under_test());
  };
  const auto filled = [&](size_t i, size_t value) {
    return std::vector<uint8_t>(kSizes[i / 2], value);
  };
  for (size_t i = 0; i < buffers.size(); i++) {
    ck_assert(buffers[i] != nullptr && reinterpret_cast<uintptr_t>(buffers[i]) % 256 == 0);
    ck_assert(contents(i) == filled(i, 0));
    workspace.upload<uint8_t>(buffers[i], filled(i, i + 1), nullptr);
  }
  for (size_t i = 0; i < buffers.size(); i++) ck_assert(contents(i) == filled(i, i + 1));
}

TEST(each_use_takes_one_allocation_unless_a_memory_checker_needs_more) {
  const bool separates = g_getenv("CUDAFILTERS_SEPARATE_BUFFERS") != nullptr;
  const std::vector<int> values = {3, 1, 4};
  Workspace workspace(backend_under_test());
  const int* copy = nullptr;
  const float* result = nullptr;
  workspace.allocate(nullptr, [&](Workspace::Arenas& arenas) {
    for (int i = 0; i < 5; i++) arenas.scratch.table<float>(30, 20);
    copy = arenas.constants.copy_of<int>(values);
    result = arenas.readback.array<float>(1);
  });
  ck_assert_int_eq(workspace.allocations(Use::kScratch).size(), separates ? 5 : 1);
  ck_assert(workspace.allocations(Use::kHistory).empty());
  ck_assert(download(copy, values.size(), backend_under_test()) == values);
  ck_assert(*result == 0);
  workspace.release();
  ck_assert(workspace.allocations(Use::kScratch).empty());
}

TEST(taking_more_than_was_added_up_is_an_error) {
  Workspace workspace(backend_under_test());
  size_t count = 0;
  bool is_refused = false;
  try {
    workspace.allocate(nullptr,
                       [&](Workspace::Arenas& arenas) { arenas.scratch.array<int>(++count); });
  } catch (const Error&) {
    is_refused = true;
  }
  ck_assert(is_refused);
}

// A sample is painted if any of its luma pixels is in a rectangle.
Picture painted_plainly(const Picture& picture, const draw::Levels& levels,
                        const std::vector<draw::Rect>& rects) {
  Picture result = picture;
  const Image image = result.image();
  for (int plane = 0; plane < 4; plane++) {
    const bool is_chroma = plane == 1 || plane == 2;
    const int shift_x = is_chroma ? image.chroma_shift_x : 0;
    const int shift_y = is_chroma ? image.chroma_shift_y : 0;
    for (const draw::Rect& rect : rects) {
      if (image.planes[plane].empty()) continue;
      for (int y = max(rect.top, 0); y < min(rect.bottom, picture.info().height); y++) {
        for (int x = max(rect.left, 0); x < min(rect.right, picture.info().width); x++)
          image.sample.store(&image.planes[plane].at(x >> shift_x, y >> shift_y), levels[plane]);
      }
    }
  }
  return result;
}

TEST(rectangles_are_painted_on_a_copy_in_every_format) {
  std::mt19937 random(1);
  const auto below = [&](unsigned limit) { return static_cast<int>(random() % limit); };
  for (const GstVideoFormat format : all_formats()) {
    for (const int width : {1 + below(40), 3100 + below(9)}) {
      const Picture picture = Picture::scene(format, width, 1 + below(12)).with_padding(2);
      std::vector<draw::Rect> rects = {{-5, 0, width + 5, 1}};
      for (int i = 0; i < 6; i++) {
        const int left = below(width + 10) - 10;
        const int top = below(20) - 5;
        rects.push_back({left, top, left + below(width), top + below(6)});
      }
      const draw::Levels levels = {below(256), below(256), below(256), below(256)};
      const Resident in(picture, backend_under_test());
      const Resident out(picture.blank(), backend_under_test());
      draw::Painter painter(in.image(), {backend_under_test()});
      painter.copy(in.image(), out.image(), nullptr);
      painter.fill(out.image(), levels, rects, nullptr);
      const Picture actual = out.fetch();
      ck_assert_msg(
          actual == painted_plainly(picture, levels, rects) && actual.padding_is_untouched(), "%s",
          picture.describe().c_str());
    }
  }
}

}  // namespace
}  // namespace cudafilters::test
