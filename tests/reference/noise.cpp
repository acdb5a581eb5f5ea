// The second half of the reference noise estimator: from patch statistics to a running model.
#include <cmath>

#include "tests/reference/noise_patches.h"

namespace cudafilters::reference {
namespace {

using denoise::kFitted;

constexpr int kTile = 4;

double bounded(double log_ratio) { return std::clamp(log_ratio, -4.0, 4.0); }

Matrix tile_means(const Matrix& plane) {
  return {plane.width() / kTile, plane.height() / kTile,
          [&](int x, int y) { return plane.mean(x * kTile, y * kTile, kTile); }};
}

struct Set {
  Statistics frame, difference;
  double patches = 0;
  double repeats = 0;  // as a share
};

struct Summary {
  Set flat, typical, coarse;

  [[nodiscard]] double base() const { return flat.frame.bands[1]; }
};

// `scale` is 1 for the fine spectra, and kTile for the coarse. `previous` may be null.
Set measure(const Image& in, int channel, int scale, const std::vector<Patch>& patches,
            const Matrix* previous, const MotionField& motion) {
  const Matrix samples = padded_channel(in, channel);
  const Matrix means = tile_means(samples);
  const Matrix previous_means = previous != nullptr ? tile_means(*previous) : means;
  const Matrix& now = scale == 1 ? samples : means;
  const Point step{subsampling_of(in, channel).x * scale, subsampling_of(in, channel).y * scale};
  const Point last{in.planes[channel].width / scale - kBlock,
                   in.planes[channel].height / scale - kBlock};
  std::vector<Sample> frames;
  std::vector<Sample> differences;
  double repeats = 0;
  for (Patch patch : last.x < 0 || last.y < 0 ? std::vector<Patch>() : patches) {
    const Point corner{std::clamp(patch.centre.x / step.x - 4, 0, last.x),
                       std::clamp(patch.centre.y / step.y - 4, 0, last.y)};
    if (channel > 0 && in.colour != Colour::kRgb) patch.clipping_gain = 1;
    const Matrix block(kBlock, kBlock,
                       [&](int x, int y) { return now(corner.x + x, corner.y + y); });
    frames.push_back({block, corner, patch});
    if (previous == nullptr) continue;

    const Matrix difference(kBlock, kBlock, [&](int x, int y) {
      const Point vector{(patch.centre.x + 4) / 8, (patch.centre.y + 4) / 8};
      return block(x, y) - cubic(scale == 1 ? *previous : previous_means,
                                 corner.x + x + motion[0].nearest(vector.x, vector.y) / step.x,
                                 corner.y + y + motion[1].nearest(vector.x, vector.y) / step.y);
    });
    patch.clipping_gain /= std::sqrt(2);
    differences.push_back({difference, corner, patch});
    const Point tile{corner.x * scale / kTile, corner.y * scale / kTile};
    repeats += std::abs(means(tile.x, tile.y) - previous_means(tile.x, tile.y)) < 1e-4 ? 1 : 0;
  }
  const auto count = static_cast<double>(frames.size());
  return {statistics_of(frames, false), statistics_of(differences, true), count,
          repeats / std::max(count, 1.0)};
}

struct FrameSummary {
  std::vector<Summary> channels;
  double noise_free_share;
  bool is_rgb, is_subsampled;

  [[nodiscard]] Vector features(int channel, bool continues) const {
    const Summary& own = channels[channel];
    Vector all;
    for (const Set* set : {&own.flat, &own.typical, &own.coarse}) {
      append(all, features_of(set->frame, own.base(), {}));
      Vector difference =
          features_of(set->difference, own.base(),
                      {bounded(set->difference.spectrum(0, 0) - own.base()), set->repeats});
      if (!continues) std::fill(difference.begin(), difference.end(), 0);
      append(all, difference);
    }
    const Vector first = beside(channel == 0 ? 1 : 0, own.base(), continues);
    const Vector second = beside(channel == 0 ? 2 : 0, own.base(), continues);
    for (size_t i = 0; i < first.size(); i++) all.push_back((first[i] + second[i]) / 2);
    append(all, {std::clamp(own.base(), 0.0, std::log(64)), noise_free_share,
                 std::log(std::clamp(own.flat.patches, 32.0, 512.0))});
    for (const bool flag : {continues, channel > 0, channel > 0 && is_subsampled, is_rgb})
      all.push_back(flag ? 1 : 0);
    return all;
  }

 private:
  static Vector features_of(const Statistics& of, double base, const Vector& more) {
    Vector all;
    for (int band = 0; band < kBands; band++)
      append(all, {bounded(of.bands[band] - base), of.dispersions[band]});
    append(all, {bounded(of.spectrum(1, 0) - of.bands[0]), of.anisotropy, of.mean_gradient,
                 of.winsorised_gradient});
    append(all, more);
    append(all, {bounded(of.blockiness), of.skewness});
    return all;
  }

  [[nodiscard]] Vector beside(size_t other, double base, bool continues) const {
    if (other >= channels.size() || channels[other].base() < std::log(0.002)) return Vector(12);
    const Summary& of = channels[other];
    const auto relative = [&](const Statistics& statistics, int band) {
      return bounded(statistics.bands[band] - of.base());
    };
    return {1,
            bounded(of.base() - base),
            relative(of.flat.frame, 0),
            relative(of.flat.frame, 2),
            relative(of.flat.frame, 3),
            of.flat.frame.dispersions[0],
            of.flat.frame.dispersions[2],
            relative(of.typical.frame, 1),
            relative(of.coarse.frame, 0),
            of.coarse.frame.dispersions[0],
            continues ? relative(of.flat.difference, 1) : 0,
            continues ? relative(of.typical.difference, 1) : 0};
  }
};

// A weighted mean of the candidates, each held within 3 of the first, plus a gain.
double mixture(const double* outputs, int diagonal, const Vector& candidates) {
  constexpr std::array kKnots = {0.0, 1.0, 3.0, 7.0, 15.0};
  const size_t knot = std::upper_bound(kKnots.begin(), kKnots.end(), diagonal) - kKnots.begin() - 1;
  const size_t count = candidates.size() + 1;
  const auto output = [&](size_t i) {
    return std::lerp(outputs[knot * count + i], outputs[(knot + 1) * count + i],
                     (diagonal - kKnots[knot]) / (kKnots[knot + 1] - kKnots[knot]));
  };
  double sum = 0;
  double weights = 0;
  for (size_t i = 0; i < candidates.size(); i++) {
    const double weight = std::exp(std::clamp(output(i), -20.0, 20.0));
    sum += weight * std::clamp(candidates[i], candidates[0] - 3, candidates[0] + 3);
    weights += weight;
  }
  return sum / weights + std::clamp(output(count - 1), -8.0, 1.5);
}

NoiseModel fit(Summary of, bool continues, const Vector& outputs) {
  for (Set* set : {&of.flat, &of.typical, &of.coarse}) {
    if (!continues) set->difference = set->frame;
  }
  const auto at = [](const Statistics& statistics, int u, int v) {
    return statistics.spectrum(u + v == 0 ? 1 : u, v);
  };
  NoiseModel model;
  model.fine = Matrix(kBlock, kBlock, [&](int u, int v) {
    return mixture(
        outputs.data(), u + v,
        {at(of.flat.frame, u, v), at(of.flat.difference, u, v), at(of.typical.frame, u, v),
         at(of.typical.difference, u, v), of.flat.frame.bands[3]});
  });
  model.coarse = Matrix(kBlock, kBlock, [&](int u, int v) {
    return mixture(&outputs[30], u + v,
                   {model.fine(1, 0) - std::log(4), at(of.coarse.frame, u, v),
                    at(of.coarse.difference, u, v)});
  });
  model.level_function = Matrix(kBins, 1, [&](int bin, int) {
    return std::clamp(outputs[50] * of.flat.frame.level_function[bin] +
                          outputs[51] * of.flat.difference.level_function[bin] +
                          outputs[52] * of.typical.frame.level_function[bin] +
                          outputs[53] * of.typical.difference.level_function[bin],
                      -std::log(2.5), std::log(2.5));
  });
  model.uncertainty = std::clamp(outputs[54], -4.0, 1.0);
  return model;
}

double rate_of(const TrackedNoise& track, const NoiseModel& latest, const Summary& of,
               int channel) {
  Vector features;
  for (int band = 0; band < kBands; band++)
    features.push_back(bounded(band_mean(band, latest.fine) - band_mean(band, track.model.fine)));
  for (const Statistics* statistics : {&of.flat.frame, &of.flat.difference, &of.typical.difference})
    features.push_back(bounded(statistics->bands[1] - band_mean(1, track.model.fine)));
  append(features,
         {of.typical.repeats, of.typical.difference.dispersions[1], channel > 0 ? 1.0 : 0.0,
          latest.uncertainty, track.model.uncertainty, track.rate});
  return 0.05 + 0.95 * sigmoid(evaluate(kFitted.rate, features)[0]);
}

void move_towards(NoiseModel& model, const NoiseModel& latest, double rate) {
  for (Matrix NoiseModel::*part :
       {&NoiseModel::fine, &NoiseModel::coarse, &NoiseModel::level_function}) {
    model.*part = Matrix(kBlock, (model.*part).height(), [&](int x, int y) {
      return std::lerp((model.*part)(x, y), (latest.*part)(x, y), rate);
    });
  }
  model.uncertainty = std::lerp(model.uncertainty, latest.uncertainty, rate);
}

Vector context_of(const NoiseModel& model, const FrameSummary& frame, bool continues, int channel) {
  const Summary& of = frame.channels[channel];
  const double lowest = band_mean(0, model.fine);
  const double low = band_mean(1, model.fine);
  return {std::clamp(std::log(overall_sigma(model.fine)), -1.0, std::log(64)),
          bounded(lowest - low),
          bounded(band_mean(3, model.fine) - low),
          bounded(band_mean(0, model.coarse) - lowest),
          model.uncertainty,
          bounded(of.base() - low),
          bounded(of.typical.frame.bands[0] - lowest),
          of.flat.frame.dispersions[2],
          bounded(of.flat.frame.blockiness),
          of.flat.frame.skewness,
          frame.noise_free_share,
          (continues ? of.flat.difference : of.flat.frame).winsorised_gradient,
          continues ? of.flat.difference.dispersions[1] : 0,
          continues ? bounded(of.typical.difference.bands[1] - low) : 0,
          continues ? of.typical.repeats : 0,
          continues ? 1.0 : 0.0,
          channel > 0 ? 1.0 : 0.0};
}

}  // namespace

double overall_sigma(const Matrix& spectrum) {
  const Matrix power(kBlock, kBlock, [&](int u, int v) { return std::exp(2 * spectrum(u, v)); });
  return std::sqrt(power.mean(0, 0, kBlock));
}

Matrix padded_channel(const Image& in, int channel) {
  const Matrix plane = read_channel(in, channel, {}, {.sigma = 0}).noisy;
  const Plane& own = in.planes[channel];
  const auto mirrored = [](int at, int size) { return at < size ? at : 2 * size - 1 - at; };
  return {(plane.width() + 3) / 4 * 4, (plane.height() + 3) / 4 * 4,
          [&](int x, int y) { return plane(mirrored(x, own.width), mirrored(y, own.height)); }};
}

std::vector<TrackedNoise> NoiseEstimator::estimate(const Image& in, const MotionField& motion) {
  const int channels = in.planes[1].empty() ? 1 : 3;
  const Patches patches = select_patches(in);
  FrameSummary frame{
      {}, patches.noise_free_share, in.colour == Colour::kRgb, in.chroma_shift_x > 0};
  for (int i = 0; i < channels; i++) {
    const Matrix* previous = previous_.empty() ? nullptr : &previous_[i];
    frame.channels.push_back({measure(in, i, 1, patches.flat, previous, motion),
                              measure(in, i, 1, patches.typical, previous, motion),
                              measure(in, i, kTile, patches.flat, previous, motion)});
  }
  const bool is_repeat =
      std::min(frame.channels[0].flat.repeats, frame.channels[0].typical.repeats) > 0.99;
  const bool continues =
      !previous_.empty() && (is_repeat || evaluate(kFitted.cut, frame.features(0, true))[0] < 0);

  previous_.clear();
  tracks_.resize(channels);
  for (int i = 0; i < channels; i++) {
    previous_.push_back(padded_channel(in, i));
    TrackedNoise& track = tracks_[i];
    const Summary& own = frame.channels[i];
    const bool restarts = !continues || !track.is_noisy;
    track.continues = continues;
    track.is_noisy = own.flat.patches > 0;
    if (!track.is_noisy || (is_repeat && !restarts)) continue;
    const NoiseModel latest =
        fit(own, continues, evaluate(kFitted.noise, frame.features(i, continues)));
    track.rate = restarts ? 1 : rate_of(track, latest, own, i);
    move_towards(track.model, latest, track.rate);
    track.context = context_of(track.model, frame, continues, i);
  }
  return tracks_;
}

}  // namespace cudafilters::reference
