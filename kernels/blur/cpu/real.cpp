// Single-precision arithmetic, for everything but short 8-bit blurs.
#include "kernels/blur/cpu/rows.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/blur/cpu/real.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace cudafilters::blur::cpu::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::ScalableTag<float>;
// This many independent sums are interleaved, to hide the latency of each multiply-add.
constexpr int kChains = 4;
static_assert(kChains * hn::MaxLanes(Floats()) <= kSlack);

// Calls work(tag, position), never past `end`.
template <typename Work>
HWY_INLINE void for_each_vector(int first, int end, const Work& work) {
  const int lanes = static_cast<int>(hn::Lanes(Floats()));
  int x = first;
  for (; x + lanes <= end; x += lanes) work(Floats(), x);
  for (; x < end; x++) work(hn::CappedTag<float, 1>(), x);
}

template <typename Sample, typename D>
HWY_INLINE hn::Vec<D> load_samples(D d, const void* row, int x) {
  const auto samples = hn::LoadU(hn::Rebind<Sample, D>(), static_cast<const Sample*>(row) + x);
  if constexpr (std::is_same_v<Sample, float>) {
    return samples;
  } else {
    return hn::ConvertTo(d, hn::PromoteTo(hn::RebindToSigned<D>(), samples));
  }
}

template <typename Sample>
void add_rows_of(std::span<const WeightedRow> rows, int first, int end, float* sums) {
  for_each_vector(first, end, [=](auto d, int x) HWY_ATTR {
    auto sum = hn::LoadU(d, sums + x);
    for (const WeightedRow& row : rows)
      sum = hn::MulAdd(load_samples<Sample>(d, row.samples, x), hn::Set(d, row.weight), sum);
    hn::StoreU(sum, d, sums + x);
  });
}

void add_rows(std::span<const WeightedRow> rows, int sample_bytes, int first, int end,
              float* sums) {
  if (sample_bytes == 1) return add_rows_of<uint8_t>(rows, first, end, sums);
  if (sample_bytes == 2) return add_rows_of<uint16_t>(rows, first, end, sums);
  add_rows_of<float>(rows, first, end, sums);
}

void convolve(const float* in, std::span<const float> taps, int channels, int first, int end,
              float* out) {
  const Floats d;
  const auto lanes = static_cast<ptrdiff_t>(hn::Lanes(d));
  const auto radius = static_cast<ptrdiff_t>(taps.size() / 2);
  for (ptrdiff_t x = first; x < end; x += kChains * lanes) {
    hn::Vec<Floats> sum[kChains];
    for (int i = 0; i < kChains; i++)
      sum[i] = hn::LoadU(d, in + x + i * lanes) * hn::Set(d, taps[radius]);
    for (ptrdiff_t k = 1; k <= radius; k++) {
      for (int i = 0; i < kChains; i++) {
        const float* centre = in + x + i * lanes;
        const auto pair = hn::LoadU(d, centre - k * channels) + hn::LoadU(d, centre + k * channels);
        sum[i] = hn::MulAdd(pair, hn::Set(d, taps[radius + k]), sum[i]);
      }
    }
    for (int i = 0; i < kChains; i++) hn::StoreU(sum[i], d, out + x + i * lanes);
  }
}

void resample_down(const float* in, std::span<const float> taps, int step, int count, float* out) {
  const Floats d;
  for (int i = 0; i < count; i++, in += step) {
    auto sum = hn::Zero(d);
    for (size_t k = 0; k < taps.size(); k += hn::Lanes(d))
      sum = hn::MulAdd(hn::LoadU(d, in + k), hn::LoadU(d, taps.data() + k), sum);
    out[i] = hn::GetLane(hn::SumOfLanes(d, sum));
  }
}

// This is a polyphase filter, with one phase in each lane. Lanes past the last phase write garbage,
// which the next step overwrites.
void resample_up(const float* in, std::span<const float> taps, int step, int count, float* out) {
  const Floats d;
  for (int i = 0; i < count; i++, out += step) {
    for (int phase = 0; phase < step; phase += static_cast<int>(hn::Lanes(d))) {
      auto sum = hn::Zero(d);
      const float* value = in + i;
      for (size_t k = phase; k < taps.size(); k += step, value--)
        sum = hn::MulAdd(hn::Set(d, *value), hn::LoadU(d, taps.data() + k), sum);
      hn::StoreU(sum, d, out + phase);
    }
  }
}

template <typename Sample>
void store_rounded_as(const float* values, SampleFormat sample, int first, int end, uint8_t* row) {
  const float scale = 1.0F / static_cast<float>(1 << sample.shift);
  for_each_vector(first, end, [=]<typename D>(D d, int x) HWY_ATTR {
    const auto level = hn::Clamp(hn::LoadU(d, values + x) * hn::Set(d, scale), hn::Zero(d),
                                 hn::Set(d, static_cast<float>(sample.highest())));
    const hn::Rebind<Sample, D> stored;
    hn::StoreU(hn::DemoteTo(stored, hn::ShiftLeftSame(hn::NearestInt(level), sample.shift)), stored,
               reinterpret_cast<Sample*>(row) + x);
  });
}

void store_rounded(const float* values, SampleFormat sample, int first, int end, uint8_t* row) {
  if (sample.bytes() == 1) return store_rounded_as<uint8_t>(values, sample, first, end, row);
  store_rounded_as<uint16_t>(values, sample, first, end, row);
}

}  // namespace cudafilters::blur::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudafilters::blur::cpu {

HWY_EXPORT(add_rows);
HWY_EXPORT(convolve);
HWY_EXPORT(resample_down);
HWY_EXPORT(resample_up);
HWY_EXPORT(store_rounded);

void add_rows(std::span<const WeightedRow> rows, int sample_bytes, int first, int end,
              float* sums) {
  HWY_DYNAMIC_DISPATCH(add_rows)(rows, sample_bytes, first, end, sums);
}

void convolve(const float* in, std::span<const float> taps, int channels, int first, int end,
              float* out) {
  HWY_DYNAMIC_DISPATCH(convolve)(in, taps, channels, first, end, out);
}

void resample_down(const float* in, std::span<const float> taps, int step, int count, float* out) {
  HWY_DYNAMIC_DISPATCH(resample_down)(in, taps, step, count, out);
}

void resample_up(const float* in, std::span<const float> taps, int step, int count, float* out) {
  HWY_DYNAMIC_DISPATCH(resample_up)(in, taps, step, count, out);
}

void store_rounded(const float* values, SampleFormat sample, int first, int end, uint8_t* row) {
  HWY_DYNAMIC_DISPATCH(store_rounded)(values, sample, first, end, row);
}

}  // namespace cudafilters::blur::cpu
#endif
