// Filters a cell in the 3D Fourier basis. Its 16 groups make 8 complex transforms, which lie side
// by side, so that the compiler turns every loop over them into one vector operation.
#include "kernels/denoise/bm3d/wide/fourier.h"

#include <numbers>

#include "kernels/denoise/bm3d/wide/cpu/stages.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/denoise/bm3d/wide/cpu/fourier.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace cudafilters::denoise::bm3d::wide::cpu::HWY_NAMESPACE {

constexpr int kPairs = kCellBlocks / 2;
constexpr int kLongest = Method::kMaxGroupSize;

using Coefficient = CellCoefficient;

Complex of_pair(const Coefficient& coefficient, int pair) {
  return {coefficient.parts[0][pair], coefficient.parts[1][pair]};
}

const std::array<Complex, kLongest>& roots_of_unity() {
  static const auto roots = [] {
    std::array<Complex, kLongest> values;
    for (int i = 0; i < kLongest; i++) {
      const double angle = 2 * std::numbers::pi * i / kLongest;
      values[i] = {static_cast<float>(std::cos(angle)), static_cast<float>(std::sin(angle))};
    }
    return values;
  }();
  return roots;
}

// Stockham's radix-2 algorithm along one axis, whose `length` elements are `stride` apart. Each
// round goes from `values` to `spare` and swaps the two. `sign` is that of the exponent.
void transform_axis(Coefficient*& values, Coefficient*& spare, int count, int length, int stride,
                    int sign) {
  const std::array<Complex, kLongest>& roots = roots_of_unity();
  for (int half = length / 2, run = stride; half > 0; half /= 2, run *= 2) {
    for (int line = 0; line < count; line += length * stride) {
      for (int step = 0; step < half; step++) {
        const Complex root = roots[sign * step * (kLongest / 2 / half) & (kLongest - 1)];
        for (int at = step * run; at < (step + 1) * run; at++) {
          const Coefficient a = values[line + at];
          const Coefficient b = values[line + at + half * run];
          Coefficient sum;
          Coefficient rotated;
          for (int i = 0; i < kPairs; i++) {
            const float real = a.parts[0][i] - b.parts[0][i];
            const float imaginary = a.parts[1][i] - b.parts[1][i];
            sum.parts[0][i] = a.parts[0][i] + b.parts[0][i];
            sum.parts[1][i] = a.parts[1][i] + b.parts[1][i];
            rotated.parts[0][i] = real * root.real - imaginary * root.imaginary;
            rotated.parts[1][i] = real * root.imaginary + imaginary * root.real;
          }
          spare[line + at + step * run] = sum;
          spare[line + at + (step + 1) * run] = rotated;
        }
      }
    }
    std::swap(values, spare);
  }
}

void transform(Coefficient*& values, Coefficient*& spare, int group_size, int sign) {
  const int count = group_size * kBlockSize;
  transform_axis(values, spare, count, group_size, 1, sign);
  transform_axis(values, spare, count, kBlock, group_size, sign);
  transform_axis(values, spare, count, kBlock, kBlock * group_size, sign);
}

void gather(const FilterJob& job, const Groups& groups, const Table<float>& plane,
            Coefficient* values) {
  const int size = job.plan.group_size;
  const int first = job.layer.first_group(job.cell_x, job.cell_y);
  for (int i = 0; i < kCellBlocks; i++) {
    const GlobalBlock* group = groups.row(first + i);
    for (int block = 0; block < size; block++) {
      for (int at = 0; at < kBlockSize; at++) {
        values[at * size + block].parts[i / kPairs][i % kPairs] =
            plane.at(group[block].x + at % kBlock, group[block].y + at / kBlock);
      }
    }
  }
}

// Returns each group's sum of squared gains, laid out like its coefficients.
Coefficient shrink(const FilterJob& job, const Groups& groups, const Coefficient* noisy,
                   const Coefficient* pilot, Coefficient* removed) {
  const int size = job.plan.group_size;
  const FourierShrinker gains_for(job.pass().shrinker, job.noise.sigma(), size);
  const float min_sigma = job.noise.min_relative_sigma();
  Coefficient relative_sigmas;
  for (int i = 0; i < kCellBlocks; i++) {
    const GlobalBlock* group = groups.row(job.layer.first_group(job.cell_x, job.cell_y) + i);
    relative_sigmas.parts[i / kPairs][i % kPairs] = job.noise.relative_sigma(group->x, group->y);
  }
  // The group's mean is never shrunk.
  Coefficient kept;
  std::fill_n(kept.parts[0], kPairs, 1);
  std::fill_n(kept.parts[1], kPairs, 1);
  removed[0] = {};
  for (int at = 1; at < size * kBlockSize; at++) {
    const int mirror = mirror_image(at, size);
    const float sqrt_psd = job.noise.sqrt_psd(job.pass_index, at / size);
    Coefficient result;
    for (int i = 0; i < kPairs; i++) {
      const PairGains gains = gains_for({of_pair(pilot[at], i), of_pair(pilot[mirror], i)},
                                        max(sqrt_psd * relative_sigmas.parts[0][i], min_sigma),
                                        max(sqrt_psd * relative_sigmas.parts[1][i], min_sigma));
      const Complex noise = gains.removed_from({of_pair(noisy[at], i), of_pair(noisy[mirror], i)});
      result.parts[0][i] = noise.real;
      result.parts[1][i] = noise.imaginary;
      kept.parts[0][i] += gains.first * gains.first;
      kept.parts[1][i] += gains.second * gains.second;
    }
    removed[at] = result;
  }
  return kept;
}

void filter_fourier(const FilterJob& job, const Groups& groups, FourierScratch& scratch,
                    GlobalAccumulator& accumulator) {
  const int size = job.plan.group_size;
  Coefficient* noisy = scratch.spectra[0];
  Coefficient* pilot = scratch.spectra[1];
  Coefficient* spare = scratch.spectra[2];
  gather(job, groups, job.noisy, noisy);
  transform(noisy, spare, size, -1);
  if (job.has_pilot()) {
    gather(job, groups, job.pilot, pilot);
    transform(pilot, spare, size, -1);
  }
  const Coefficient kept = shrink(job, groups, noisy, job.has_pilot() ? pilot : noisy, spare);
  std::swap(noisy, spare);
  transform(noisy, spare, size, 1);

  constexpr tuning::KaiserWindow kKaiser{};
  const int aggregated = fourier_aggregated_blocks(size);
  const float scale = 1 / static_cast<float>(size * kBlockSize);
  const int first = job.layer.first_group(job.cell_x, job.cell_y);
  for (int i = 0; i < kCellBlocks; i++) {
    if (!job.layer.has_reference(first + i)) continue;
    const int weight =
        group_weight(job.pass().shrinker, kept.parts[i / kPairs][i % kPairs], job.layer.max_weight);
    const float factor = scale * static_cast<float>(weight);
    float removed[Method::kMaxGroupSize][kBlockSize];
    for (int block = 0; block < aggregated; block++) {
      for (int at = 0; at < kBlockSize; at++) {
        removed[block][at] = noisy[at * size + block].parts[i / kPairs][i % kPairs] *
                             (factor * kKaiser.at[at / kBlock] * kKaiser.at[at % kBlock]);
      }
    }
    const std::lock_guard lock(accumulator.lock);
    for (int block = 0; block < aggregated; block++)
      aggregate(job, groups.at(block, first + i), removed[block], kBlock, weight, accumulator);
  }
}

}  // namespace cudafilters::denoise::bm3d::wide::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudafilters::denoise::bm3d::wide::cpu {

HWY_EXPORT(filter_fourier);

void filter_fourier_cell(const FilterJob& job, const Groups& groups, FourierScratch& scratch,
                         GlobalAccumulator& accumulator) {
  HWY_DYNAMIC_DISPATCH(filter_fourier)(job, groups, scratch, accumulator);
}

}  // namespace cudafilters::denoise::bm3d::wide::cpu
#endif
