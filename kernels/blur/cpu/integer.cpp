// OpenCV's 8-bit arithmetic, in 16-bit lanes. The weights sum to 256, so the vertical sums fit a
// lane. The horizontal sum of those needs 24 bits, so it is taken twice: a wrapping sum gives its
// low 16 bits exactly, and they correct an estimate of its high 16 bits.
#include "kernels/blur/cpu/rows.h"
#include "kernels/core/cpu/prefetch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/blur/cpu/integer.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace cudafilters::blur::cpu::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

// A batch is kCount vectors side by side, which share the work of loading each weight and row
// address.
template <int kCount>
struct Batch {};

// Calls work(tag, batch, position). The last call may repeat samples, to end at `end`.
template <typename Work>
HWY_INLINE void for_each_batch(int first, int end, const Work& work) {
  const auto run = [&]<int kCount>(auto tag, Batch<kCount> batch) HWY_ATTR {
    const int size = kCount * static_cast<int>(hn::Lanes(tag));
    if (end - first < size) return false;
    for (int x = first; x < end; x += size) work(tag, batch, std::min(x, end - size));
    return true;
  };
  const hn::ScalableTag<uint16_t> full;
  if (run(full, Batch<4>()) || run(full, Batch<1>())) return;
  if (!run(hn::CappedTag<uint16_t, 8>(), Batch<1>())) run(hn::CappedTag<uint16_t, 1>(), Batch<1>());
}

void sum_down(const uint8_t* const* rows, std::span<const uint16_t> weights, int first, int end,
              uint16_t* sums, const uint8_t* upcoming) {
  for_each_batch(first, end, [=]<typename D, int kCount>(D d, Batch<kCount>, int x) HWY_ATTR {
    const size_t lanes = hn::Lanes(d);
    prefetch(upcoming + x, static_cast<ptrdiff_t>(kCount * lanes));
    const auto load = [&](const uint8_t* row, int i) HWY_ATTR {
      return hn::PromoteTo(d, hn::LoadU(hn::Rebind<uint8_t, D>(), row + x + i * lanes));
    };
    hn::Vec<D> sum[kCount];
    for (int i = 0; i < kCount; i++) sum[i] = load(rows[0], i) * hn::Set(d, weights[0]);
    for (int k = 1; k < static_cast<int>(weights.size()); k++) {
      for (int i = 0; i < kCount; i++)
        sum[i] += (load(rows[-k], i) + load(rows[k], i)) * hn::Set(d, weights[k]);
    }
    for (int i = 0; i < kCount; i++) hn::StoreU(sum[i], d, sums + x + i * lanes);
  });
}

void sum_across(const uint16_t* sums, std::span<const uint16_t> weights, int channels, int first,
                int end, uint8_t* out, const uint8_t* upcoming) {
  for_each_batch(first, end, [=]<typename D, int kCount>(D d, Batch<kCount>, int x) HWY_ATTR {
    const size_t lanes = hn::Lanes(d);
    prefetch(upcoming + x, static_cast<ptrdiff_t>(kCount * lanes));
    const auto load = [&](ptrdiff_t offset, int i)
                          HWY_ATTR { return hn::LoadU(d, sums + x + offset + i * lanes); };
    hn::Vec<D> wrapped[kCount];
    hn::Vec<D> estimate[kCount];
    for (int i = 0; i < kCount; i++) {
      wrapped[i] = load(0, i) * hn::Set(d, weights[0]);
      estimate[i] = hn::MulHigh(load(0, i), hn::Set(d, std::min(weights[0] * kUnit, 0xffff)));
    }
    for (ptrdiff_t k = 1; k < static_cast<ptrdiff_t>(weights.size()); k++) {
      const auto weight = hn::Set(d, weights[k]);
      // Every weight but the centre's is below a half, so twice the weight fits a 16-bit fraction.
      const auto share = hn::ShiftLeft<9>(weight);
      for (int i = 0; i < kCount; i++) {
        const auto left = load(-k * channels, i);
        const auto right = load(k * channels, i);
        wrapped[i] += (left + right) * weight;
        estimate[i] += hn::MulHigh(hn::AverageRound(left, right), share);
      }
    }
    const hn::Rebind<uint8_t, D> bytes;
    for (int i = 0; i < kCount; i++) {
      // The estimate is off by at most one for each weight, so this is less than 256 too low.
      const auto low = estimate[i] - hn::Set(d, 128);
      const auto high_bits = low + ((hn::ShiftRight<8>(wrapped[i]) - low) & hn::Set(d, 0xff));
      const auto level = hn::ShiftRight<8>(high_bits + hn::Set(d, 128));
      hn::StoreU(hn::DemoteTo(bytes, hn::BitCast(hn::RebindToSigned<D>(), level)), bytes,
                 out + x + i * lanes);
    }
  });
}

}  // namespace cudafilters::blur::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudafilters::blur::cpu {

HWY_EXPORT(sum_down);
HWY_EXPORT(sum_across);

void sum_down(const uint8_t* const* rows, std::span<const uint16_t> weights, int first, int end,
              uint16_t* sums, const uint8_t* upcoming) {
  HWY_DYNAMIC_DISPATCH(sum_down)(rows, weights, first, end, sums, upcoming);
}

void sum_across(const uint16_t* sums, std::span<const uint16_t> weights, int channels, int first,
                int end, uint8_t* out, const uint8_t* upcoming) {
  HWY_DYNAMIC_DISPATCH(sum_across)(sums, weights, channels, first, end, out, upcoming);
}

}  // namespace cudafilters::blur::cpu
#endif
