#include "kernels/hog/cpu/windows.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/hog/cpu/windows.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace cudafilters::hog::cpu::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

template <int kChannels>
void lerp_columns(std::span<const Tap> columns, const uint16_t* interpolated,
                  uint8_t* HWY_RESTRICT out) {
  for (const Tap column : columns) {
    const uint16_t* pixel = interpolated + ptrdiff_t{column.first} * kChannels;
    for (int i = 0; i < kChannels; i++)
      *out++ = Tap::rounded(column.lerp(pixel[i], pixel[kChannels + i]));
  }
}

void resize_row(const Source& frame, Tap row, std::span<const Tap> columns,
                uint16_t* HWY_RESTRICT interpolated, uint8_t* out) {
  const uint8_t* above = frame.row(row.first);
  const uint8_t* below = frame.row(row.second());
  const ptrdiff_t samples = frame.strides[0];
  for (ptrdiff_t i = 0; i < samples; i++) interpolated[i] = row.lerp(above[i], below[i]);
  if (frame.channels == 1) return lerp_columns<1>(columns, interpolated, out);
  lerp_columns<Source::kMaxChannels>(columns, interpolated, out);
}

template <int kVectors>
void score_windows(const BlockRows& blocks, int top, Size window, const float* weight, int x,
                   float* scores) {
  const hn::CappedTag<float, kLanes> d;
  const size_t lanes = hn::Lanes(d);
  decltype(hn::Zero(d)) sum[kVectors];
  for (auto& chain : sum) chain = hn::Zero(d);
  for (int line = 0; line < window.height * blocks.floats; line++) {
    const float* values = blocks.row(top, line) + x;
    for (int column = 0; column < window.width; column++, weight++) {
      for (int i = 0; i < kVectors; i++)
        sum[i] = hn::MulAdd(hn::LoadU(d, values + column + i * lanes), hn::Set(d, *weight), sum[i]);
    }
  }
  for (int i = 0; i < kVectors; i++) hn::StoreU(sum[i], d, scores + x + i * lanes);
}

void score_row(const BlockRows& blocks, int top, Size window, const float* weights, int count,
               float* scores) {
  const int lanes = static_cast<int>(hn::Lanes(hn::CappedTag<float, kLanes>()));
  int x = 0;
  for (; x + 2 * lanes < count; x += kChains * lanes)
    score_windows<kChains>(blocks, top, window, weights, x, scores);
  if (x < count) score_windows<2>(blocks, top, window, weights, x, scores);
}

}  // namespace cudafilters::hog::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudafilters::hog::cpu {

HWY_EXPORT(resize_row);
HWY_EXPORT(score_row);

void resize_row(const Source& frame, Tap row, std::span<const Tap> columns, uint16_t* interpolated,
                uint8_t* out) {
  HWY_DYNAMIC_DISPATCH(resize_row)(frame, row, columns, interpolated, out);
}

void score_row(const BlockRows& blocks, int top, Size window, const float* weights, int count,
               float* scores) {
  HWY_DYNAMIC_DISPATCH(score_row)(blocks, top, window, weights, count, scores);
}

}  // namespace cudafilters::hog::cpu
#endif
