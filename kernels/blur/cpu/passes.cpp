#include "kernels/blur/cpu/passes.h"

namespace cudafilters::blur::cpu {
namespace {

constexpr int kIntegerMargin = kSlack;
static_assert(kIntegerMargin >= kMaxExactRadius * Surface::kMaxChannels);
constexpr int kRealMargin = (kMaxDirectRadius + 1) * Surface::kMaxChannels;

template <typename T>
void grow(std::vector<T>& memory, size_t size) {
  if (memory.size() < size) memory.resize(size);
}

class IntegerWeights {
 public:
  explicit IntegerWeights(const AxisFilter& filter) : count_(filter.radius() + 1) {
    std::transform(filter.taps.begin() + filter.radius(), filter.taps.end(), weights_.begin(),
                   [](float tap) { return static_cast<uint16_t>(tap * kUnit); });
  }
  [[nodiscard]] std::span<const uint16_t> span() const { return {weights_.data(), count_}; }

 private:
  size_t count_;
  std::array<uint16_t, kMaxExactRadius + 1> weights_{};
};

// Adds weighted rows a few at a time, because the hardware prefetcher can follow only a few
// streams.
class RowSum {
 public:
  RowSum(int sample_bytes, Samples samples, float* sums)
      : sample_bytes_(sample_bytes), samples_(samples), sums_(sums) {
    std::fill(sums + samples.first, sums + samples.end, 0);
  }

  void add(const void* row, float weight) {
    rows_[count_++] = {row, weight};
    if (count_ == rows_.size()) finish();
  }

  void finish() {
    if (count_ > 0)
      add_rows({rows_.data(), count_}, sample_bytes_, samples_.first, samples_.end, sums_);
    count_ = 0;
  }

 private:
  int sample_bytes_;
  Samples samples_;
  float* sums_;
  std::array<WeightedRow, 10> rows_{};
  size_t count_ = 0;
};

}  // namespace

void IntegerPass::run(const Job& job, Threads& threads) {
  const Surface& in = job.in;
  const size_t pitch = round_up(in.row_samples(), kSlack) + 2 * kIntegerMargin;
  grow(zeros_, pitch);
  grow(sums_, pitch * threads.size());
  const IntegerWeights across(job.filter.x);
  const IntegerWeights down(job.filter.y);
  const Samples written = job.written();
  const Samples read = job.read();
  const int reach = job.filter.x.radius() * in.channels;
  const int radius = job.filter.y.radius();

  for_each_row(threads, job.rect.top, job.rect.bottom, kBandRows, [&](int y, int slot) {
    std::array<const uint8_t*, 2 * kMaxExactRadius + 1> rows;
    for (int k = -radius; k <= radius; k++) {
      const int source = border_index(y + k, in.height, job.border());
      rows[radius + k] = source == kOutside ? zeros_.data() : in.row(source);
    }
    uint16_t* sums = &sums_[pitch * slot + kIntegerMargin];
    sum_down(&rows[radius], down.span(), read.first, read.end, sums, job.out.row(y));
    extend_row(sums, written.first - reach, written.end + reach, in, job.border());
    sum_across(sums, across.span(), in.channels, written.first, written.end, job.out.row(y),
               in.row(std::min(y + radius + 1, in.height - 1)));
  });
}

void RealPass::run(const Job& job, Threads& threads) {
  reserve(job, threads.size());
  const Samples written = job.written();
  const auto write_rows = [&](const auto& compute) {
    for_each_row(threads, job.rect.top, job.rect.bottom, kBandRows, [&](int y, int slot) {
      float* result = scratch_[slot].result.data();
      compute(y, scratch_[slot], result);
      store_rounded(result, job.out.sample, written.first, written.end, job.out.row(y));
    });
  };
  const int step = job.filter.y.step;
  if (step == 1)
    return write_rows([&](int y, Scratch& own, float* out) { filter_row(job, y, own, out); });

  const CoarseRange rows = job.coarse_rows();
  const size_t pitch = job.in.row_samples() + kSlack;
  grow(coarse_rows_, pitch * rows.size());
  for_each_row(threads, rows.first, rows.end, ceil_div(kBandRows, step), [&](int row, int slot) {
    filter_row(job, row * step, scratch_[slot], &coarse_rows_[pitch * (row - rows.first)]);
  });
  write_rows([&](int y, Scratch& /*own*/, float* out) {
    const AxisFilter& filter = job.filter.y;
    const CoarseRange support(y, y + 1, step, filter.radius());
    RowSum sum(sizeof(float), written, out);
    for (int row = support.first; row < support.end; row++) {
      sum.add(&coarse_rows_[pitch * (row - rows.first)],
              filter.taps[filter.radius() + y - row * step] * static_cast<float>(step));
    }
    sum.finish();
  });
}

void RealPass::reserve(const Job& job, int slots) {
  const AxisFilter& across = job.filter.x;
  const size_t line = job.in.width + 2 * (across.taps.size() + across.step) + kSlack;
  grow(scratch_, slots);
  for (Scratch& scratch : scratch_) {
    grow(scratch.columns, job.in.row_samples() + 2 * kRealMargin + kSlack);
    grow(scratch.result, job.in.row_samples() + kSlack);
    if (across.step > 1) {
      grow(scratch.line, line);
      grow(scratch.coarse, line);
    }
  }
  padded_taps_ = across.taps;
  padded_taps_.resize(across.taps.size() + kSlack);
}

void RealPass::filter_row(const Job& job, int centre, Scratch& scratch, float* out) const {
  const AxisFilter& down = job.filter.y;
  float* columns = &scratch.columns[kRealMargin];
  RowSum sum(job.in.sample.bytes(), job.read(), columns);
  for (int k = 0; k < static_cast<int>(down.taps.size()); k++) {
    const int source = border_index(centre - down.radius() + k, job.in.height, job.border());
    if (source != kOutside) sum.add(job.in.row(source), down.taps[k]);
  }
  sum.finish();

  if (job.filter.x.step > 1) return resample_across(job, columns, scratch, out);
  const Samples written = job.written();
  const int reach = job.filter.x.radius() * job.in.channels;
  extend_row(columns, written.first - reach, written.end + reach, job.in, job.border());
  convolve(columns, job.filter.x.taps, job.in.channels, written.first, written.end, out);
}

void RealPass::resample_across(const Job& job, const float* columns, Scratch& scratch,
                               float* out) const {
  const AxisFilter& filter = job.filter.x;
  const std::span taps(padded_taps_.data(), filter.taps.size());
  const CoarseRange coarse = job.coarse_columns();
  const int width = job.in.width;
  const ptrdiff_t channels = job.in.channels;
  // `first` up to `end` are the pixels that the downsampling reads. The upsampling then starts at
  // the step that holds the rectangle's left edge.
  const int first = coarse.first * filter.step - filter.radius();
  const int end = (coarse.end - 1) * filter.step + filter.radius() + 1;
  const int first_step = (job.rect.left - first) / filter.step;
  const int steps = coarse.size() - first_step;
  float* line = scratch.line.data();
  // resample_up() may read one value before the first, which it multiplies by a zero tap.
  float* values = &scratch.coarse[1];

  for (int channel = 0; channel < channels; channel++) {
    const auto gather_border = [&](int from, int to) {
      for (int x = from; x < to; x++) {
        const int source = border_index(x, width, job.border());
        line[x - first] = source == kOutside ? 0 : columns[source * channels + channel];
      }
    };
    gather_border(first, 0);
    for (int x = std::max(first, 0); x < std::min(end, width); x++)
      line[x - first] = columns[x * channels + channel];
    gather_border(width, end);
    resample_down(line, taps, filter.step, coarse.size(), values);
    resample_up(values + first_step, taps, filter.step, steps, line);
    const int origin = first + first_step * filter.step;
    for (int x = job.rect.left; x < job.rect.right; x++)
      out[x * channels + channel] = line[x - origin] * static_cast<float>(filter.step);
  }
}

}  // namespace cudafilters::blur::cpu
