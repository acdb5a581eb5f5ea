#include "kernels/draw/rects.h"

#include <cstring>

namespace cudafilters::draw::cpu {
namespace {

// Calls work(y, first sample, count) for each row of each rectangle.
template <typename Work>
void for_each_run(Threads& threads, const Surface& surface, std::span<const Rect> rects,
                  const Work& work) {
  constexpr int kBandRows = 256;
  for (const Rect& rect : rects) {
    threads.for_each(ceil_div(rect.height(), kBandRows), [&](int band, int /*slot*/) {
      const int top = rect.top + band * kBandRows;
      for (int y = top; y < min(top + kBandRows, rect.bottom); y++)
        work(y, rect.left * surface.channels, rect.width() * surface.channels);
    });
  }
}

// Copies `count` samples to `out`, from a row whose samples are `from_step` bytes apart. That row
// has gaps only if `out` has.
void copy_run(const uint8_t* from, int from_step, const Surface& out, int y, ptrdiff_t first,
              ptrdiff_t count) {
  uint8_t* to = out.row(y) + first * out.step;
  const bool from_is_dense = from_step == out.sample.bytes();
  if (out.is_dense()) {
    std::memcpy(to, from, count * out.step);
  } else if (from_is_dense) {
    for (ptrdiff_t i = 0; i < count; i++) to[i * kGappedStep] = from[i];
  } else {
    for (ptrdiff_t i = 0; i < count; i++) to[i * kGappedStep] = from[i * kGappedStep];
  }
}

}  // namespace

void copy_rects(Threads& threads, const Surface& in, const Surface& out,
                std::span<const Rect> rects) {
  for_each_run(threads, out, rects, [&](int y, ptrdiff_t first, ptrdiff_t count) {
    copy_run(in.row(y) + first * in.step, in.step, out, y, first, count);
  });
}

void fill_rects(Threads& threads, const Surface& out, Pixel pixel, std::span<const Rect> rects) {
  // This many samples are whole pixels for any number of channels.
  constexpr ptrdiff_t kPatternSamples = ptrdiff_t{12} * 256;
  std::array<uint8_t, kPatternSamples * sizeof(uint16_t)> pattern;
  const int bytes = out.sample.bytes();
  for (ptrdiff_t i = 0; i < min<ptrdiff_t>(kPatternSamples, out.row_samples()); i++)
    std::memcpy(&pattern[i * bytes], &pixel[i % out.channels], bytes);
  for_each_run(threads, out, rects, [&](int y, ptrdiff_t first, ptrdiff_t count) {
    for (ptrdiff_t done = 0; done < count; done += kPatternSamples)
      copy_run(pattern.data(), bytes, out, y, first + done, min(count - done, kPatternSamples));
  });
}

}  // namespace cudafilters::draw::cpu
