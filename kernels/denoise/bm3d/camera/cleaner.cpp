#include "kernels/denoise/bm3d/camera/cleaner.h"

#include <atomic>
#include <complex>
#include <numbers>
#include <utility>

namespace cudafilters::denoise::camera {
namespace {

// A level of the pyramid that is smaller would say little about motion.
constexpr int kLeastPyramidSide = 32;

Leakage leakage_into(const Plan& plan, const Pass& pass) {
  Leakage leakage{};
  for (int i = 0; i < kBlockSize; i++) {
    const int to = i / kBlock;
    std::complex<double> product = 0;
    for (int x = 0; x < kBlock; x++) {
      const std::complex<double> wave =
          plan.is_fourier
              ? std::polar(1 / std::sqrt(kBlock), 2 * std::numbers::pi * to * x / kBlock)
              : pass.transform.forward[to][x];
      product += wave * static_cast<double>(cosine(i % kBlock, x));
    }
    leakage.at[to][i % kBlock] = static_cast<float>(std::norm(product));
  }
  return leakage;
}

const Layer& layer_of(const Plan& plan, int channel) {
  return channel == 0 ? plan.layers.front() : plan.layers.back();
}

// Of a table that is made of tiles.
Size blocks_of(const Table<float>& plane) {
  return {plane.width / kTile - 1, plane.height / kTile - 1};
}

}  // namespace

Cleaner::Cleaner(const Image& shape, Passes& passes, const Backend& backend)
    : passes_(passes),
      backend_(backend),
      engine_(backend.kind == Backend::Kind::kCuda ? make_cuda_engine()
                                                   : make_cpu_engine(backend.threads)),
      channel_count_(shape.planes[1].empty() ? 1 : kMaxChannels) {
  const Plan& plan = passes.plan();
  for (int i = 0; i < channel_count_; i++) {
    Channel& channel = work_.channels[i];
    const int width = round_up(layer_of(plan, i).x.size, kTile);
    const int height = round_up(layer_of(plan, i).y.size, kTile);
    if (i > 0) channel.shifts = {shape.chroma_shift_x, shape.chroma_shift_y};
    channel.noise = allocate<NoiseInUse>(1).data;
    channel.input = allocate<float>(width, height);
    channel.estimate = allocate<float>(width, height);
    channel.levels =
        allocate<float>(blocks_of(channel.input).width, blocks_of(channel.input).height);
  }
  apply_model_.luma_sigma = engine_->shared_float();
  for (const Pass& pass : plan.passes)
    apply_model_.leakages[apply_model_.passes++] = leakage_into(plan, pass);
}

template <typename T>
Table<T> Cleaner::allocate(int width, int height) {
  const size_t bytes = sizeof(T) * width * height;
  return {static_cast<T*>(engine_->allocate(bytes, backend_.stream)), width, height};
}

void Cleaner::allocate_for_measuring() {
  const Plane& luma = work_.in.planes[0];
  grid_.spacing =
      max(5, static_cast<int>(std::sqrt(luma.width * luma.height / ProbeGrid::kWantedProbes)) | 1);
  const auto probes = [&](int side) {
    return side < kBlock ? 0 : (side - kBlock) / grid_.spacing + 1;
  };
  grid_.probes = allocate<Probe>(probes(luma.width), probes(luma.height));
  grid_.chosen = allocate<ProbeGrid::Place>(grid_.probes.width, grid_.probes.height).data;
  tally_ = allocate<Tally>(1).data;
  grid_.ranking = &tally_->ranking;
  fits_ = allocate<Fit>(kMaxChannels).data;
  apply_model_.histories = histories_ = allocate<ModelHistory>(kMaxChannels).data;

  Image shape = work_.in;
  for (int i = 0; i < channel_count_; i++) {
    Channel& channel = work_.channels[i];
    const int width = shape.planes[i].width = channel.input.width / kTile;
    const int height = shape.planes[i].height = channel.input.height / kTile;
    channel.tile_means = allocate<float>(width, height);
    channel.last_tile_means = allocate<float>(width, height);
  }
  Plan plan = make_plan(shape, {});
  plan.is_urgent = true;
  coarse_passes_ = make_passes(plan, backend_);
  for (int i = 0; i < kCoarsePasses; i++) {
    apply_model_.leakages[apply_model_.passes + i] = leakage_into(plan, plan.passes[i]);
  }
  for (int i = 0; i < channel_count_; i++) {
    Channel& channel = work_.channels[i];
    const int width = round_up(layer_of(plan, i).x.size, kTile);
    const int height = round_up(layer_of(plan, i).y.size, kTile);
    channel.coarse_noisy = allocate<float>(width, height);
    channel.coarse_estimate = allocate<float>(width, height);
    const Size blocks = blocks_of(channel.coarse_noisy);
    channel.coarse_levels = allocate<float>(blocks.width, blocks.height);
  }
}

void Cleaner::allocate_for_merging() {
  for (int i = 0; i < channel_count_; i++) {
    Channel& channel = work_.channels[i];
    const Size blocks = blocks_of(channel.input);
    channel.mean = allocate<float>(channel.input.width, channel.input.height);
    channel.variances = allocate<float>(blocks.width + 1, blocks.height + 1);
    channel.history = allocate<TileHistory>(blocks.width + 1, blocks.height + 1);
    channel.changes = allocate<PackedEight>(blocks.width, blocks.height * kBlock);
    channel.kept = allocate<PackedEight>(blocks.width, blocks.height * kBlock);
    channel.retentions = allocate<Retention>(blocks.width, blocks.height);
  }
  Size size{work_.in.planes[0].width, work_.in.planes[0].height};
  do {
    const int pitch = round_up(size.width, kMotionStep) + 2 * PyramidLevel::kMargin;
    const int rows = round_up(size.height, kMotionStep) + 2 * PyramidLevel::kMargin;
    pyramid_.push_back({size.width, size.height, allocate<uint8_t>(pitch, rows),
                        allocate<uint8_t>(pitch, rows),
                        allocate<Motion>(ceil_div(size.width, kMotionStep) + 1,
                                         ceil_div(size.height, kMotionStep) + 1)});
    size = {ceil_div(size.width, 2), ceil_div(size.height, 2)};
  } while (pyramid_.size() < kMaxPyramidLevels &&
           min(size.width, size.height) >= kLeastPyramidSide);
  work_.relit_blocks = allocate<unsigned>(1).data;
  work_.motion = pyramid_.front().motion;
}

Range Cleaner::tiles() const {
  const Table<float>& luma = work_.channels[0].input;
  return {luma.width / kTile, luma.height / kTile, channel_count_};
}

void Cleaner::denoise(const Image& in, const Image& out, const Params& params, Stream stream) {
  backend_.stream = stream;
  work_.in = in;
  work_.out = out;
  work_.view = params.view;
  work_.strength = static_cast<float>(params.strength);
  for (int i = 0; i < channel_count_; i++) {
    const float before = std::exchange(work_.channels[i].given_sigma, given_sigma(params, i));
    // A channel whose level was given has no measurement to carry on from.
    if (before >= 0 && work_.channels[i].given_sigma < 0) frames_measured_ = 0;
  }
  // Chroma is measured only when luma is.
  work_.measures = params.sigma < 0;
  if (params.sigma < 0 && !coarse_passes_) allocate_for_measuring();
  if (params.temporal && pyramid_.empty()) allocate_for_merging();
  if (!params.temporal) reset();
  if (params.sigma >= 0 || !has_merged_) frames_measured_ = 0;
  work_.has_past = has_merged_;
  work_.has_measured_past = frames_measured_ > 0;

  if (work_.has_past) find_motion();
  if (params.sigma < 0) measure();
  run(apply_model_,
      {kBlockSize, apply_model_.passes + (work_.measures ? kCoarsePasses : 0), channel_count_});
  run(work_.has_past ? Stage(WarpTile()) : ReadTile(), tiles());
  if (params.temporal) merge();
  run(MapLevel(), tiles());
  FloatChannels channels;
  for (int i = 0; i < channel_count_; i++) {
    const Channel& own = work_.channels[i];
    channels[i] = {
        params.temporal ? own.mean : own.input, own.estimate, {&own.noise->fine, own.levels}};
  }
  passes_.denoise_floats(channels, params.estimate, stream);
  if (work_.measures) remove_blotches(params.estimate);
  const int components = in.planes[Image::kAlpha].empty() ? channel_count_ : Image::kAlpha + 1;
  run(WriteTile(), {tiles().width, tiles().height, components});
}

void Cleaner::find_motion() {
  for (size_t i = 0; i < pyramid_.size(); i++) {
    run(FillPyramid{pyramid_[i], i > 0 ? pyramid_[i - 1] : PyramidLevel{}},
        {pyramid_[i].current.width / 4, pyramid_[i].current.height});
  }
  Table<Motion> coarser;
  for (size_t i = pyramid_.size(); i-- > 0; coarser = pyramid_[i].motion) {
    const Range vectors{pyramid_[i].motion.width, pyramid_[i].motion.height};
    if (vectors.width * vectors.height < kManyMotions) {
      run(FindFewMotions{pyramid_[i], coarser}, vectors);
    } else {
      run(FindManyMotions{pyramid_[i], coarser}, vectors);
    }
  }
}

void Cleaner::measure() {
  const Range probes{grid_.probes.width, grid_.probes.height};
  for (Channel& channel : work_.channels) std::swap(channel.tile_means, channel.last_tile_means);
  run(AverageTile(), tiles());
  run(TakeProbe{grid_}, probes);
  run(RankProbe{grid_}, probes);
  run(ChooseRank{grid_}, {kBrightnessBins});
  run(ChooseProbe{grid_}, probes);
  run(SampleProbe{grid_, tally_},
      {SampleProbe::kPerRow, ProbeGrid::kMostChosen / SampleProbe::kPerRow,
       channel_count_ * kScales * kSources});
  run(FitModel{tally_, fits_}, {1, 1, channel_count_});
  run(ClearTally{tally_}, {ClearTally::kWords});
  // The first frame has no difference to go by, so the second starts afresh too.
  run(SmoothModel{fits_, histories_, frames_measured_ < 2}, {kModelValues, 1, channel_count_});
  frames_measured_ = min(frames_measured_ + 1, 2);
}

void Cleaner::merge() {
  if (work_.has_past) {
    run(TransformChange(), tiles());
    run(WeighChange(), tiles());
  }
  run(MergeTile(), tiles());
  has_merged_ = true;
}

void Cleaner::remove_blotches(Estimate estimate) {
  const Table<float>& luma = work_.channels[0].coarse_noisy;
  run(FillCoarse(), {luma.width, luma.height, channel_count_});
  FloatChannels channels;
  for (int i = 0; i < channel_count_; i++) {
    const Channel& own = work_.channels[i];
    channels[i] = {own.coarse_noisy, own.coarse_estimate, {&own.noise->coarse, own.coarse_levels}};
  }
  coarse_passes_->denoise_floats(channels, estimate, backend_.stream);
}

float Cleaner::luma_sigma() const { return std::atomic_ref(*apply_model_.luma_sigma).load(); }

}  // namespace cudafilters::denoise::camera
