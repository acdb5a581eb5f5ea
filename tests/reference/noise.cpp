// The second half of the reference noise estimator: from patch statistics to a steady model.
#include <cmath>

#include "tests/reference/noise_patches.h"

namespace cudafilters::reference {
namespace {

constexpr int kTile = 4;

double ramp(double value, double from, double to) {
  return std::clamp((value - from) / (to - from), 0.0, 1.0);
}

Matrix tile_means(const Matrix& plane) {
  return {plane.width() / kTile, plane.height() / kTile,
          [&](int x, int y) { return plane.mean(x * kTile, y * kTile, kTile); }};
}

// `scale` is 1 for the fine spectra, and kTile for the coarse. `previous` may be null.
PatchSpectra spectra_of(const Image& in, int channel, int scale, const std::vector<Patch>& patches,
                        const Matrix* previous, const MotionField& motion) {
  const Matrix samples = padded_channel(in, channel);
  const Matrix means = tile_means(samples);
  const Matrix previous_means = previous != nullptr ? tile_means(*previous) : means;
  const Matrix& now = scale == 1 ? samples : means;
  const Point step{subsampling_of(in, channel).x * scale, subsampling_of(in, channel).y * scale};
  const Point last{in.planes[channel].width / scale - kBlock,
                   in.planes[channel].height / scale - kBlock};
  PatchSpectra spectra;
  if (last.x < 0 || last.y < 0) return spectra;
  for (const Patch& patch : patches) {
    const Point corner{std::clamp(patch.centre.x / step.x - 4, 0, last.x),
                       std::clamp(patch.centre.y / step.y - 4, 0, last.y)};
    const double gain = channel == 0 || in.colour == Colour::kRgb ? patch.clipping_gain : 1;
    const Matrix block(kBlock, kBlock,
                       [&](int x, int y) { return gain * now(corner.x + x, corner.y + y); });
    const Matrix difference(kBlock, kBlock, [&](int x, int y) {
      if (previous == nullptr) return 0.0;
      const Point vector{(patch.centre.x + 4) / 8, (patch.centre.y + 4) / 8};
      const double before = cubic(scale == 1 ? *previous : previous_means,
                                  corner.x + x + motion[0].nearest(vector.x, vector.y) / step.x,
                                  corner.y + y + motion[1].nearest(vector.x, vector.y) / step.y);
      return (block(x, y) - gain * before) / std::sqrt(2);
    });
    const Point tile{corner.x * scale / kTile, corner.y * scale / kTile};
    spectra.add(patch.bin, block, difference,
                previous != nullptr && means(tile.x, tile.y) == previous_means(tile.x, tile.y));
  }
  return spectra;
}

double colouredness(const std::function<double(int, int)>& sigma) {
  const double high = band_mean(kHigh, sigma) + 1e-6;
  return std::max(ramp(band_mean(kMiddle, sigma) / high, 1.2, 1.7),
                  ramp(band_mean(kLow, sigma) / high, 2.5, 4));
}

double colouredness(const PatchSpectra& spectra) {
  return colouredness([&](int u, int v) { return spectra.frame_sigma(u, v); });
}

double confidence_in_frame(const PatchSpectra& spectra) {
  if (spectra.is_empty()) return 0;
  const double low = spectra.dispersion(kFrame, kLow);
  const double score =
      std::min(low, spectra.dispersion(kFrame, kMiddle)) + spectra.anisotropy() / 2;
  return 1 - std::max(ramp(score, 0.2, 0.4), ramp(low, 0.3, 0.45));
}

double confidence_in_blotches(const PatchSpectra& spectra) {
  const double score = spectra.dispersion(kFrame, kLow) + spectra.anisotropy() / 2;
  return 1 - std::max(ramp(score, 0.15, 0.3), ramp(spectra.band_sigma(kFrame, kLow), 18, 24));
}

void extrapolate_to_mean(Matrix& spectrum) {
  spectrum(0, 0) = spectrum(1, 0) * std::clamp(spectrum(1, 0) / (spectrum(2, 0) + 1e-6), 1.0, 2.0);
}

Matrix fit_fine(const PatchSpectra& own, const PatchSpectra& luma, double patchiness) {
  const double white = own.band_sigma(kFrame, kHigh);
  const double coloured = colouredness(own);
  const double luma_confidence = confidence_in_frame(luma);
  const double confidence =
      std::max(confidence_in_frame(own), luma_confidence * colouredness(luma));
  const double texture =
      std::min(coloured * (1 - confidence), colouredness(luma) * (1 - luma_confidence));
  const Matrix measured(kBlock, kBlock, [&](int u, int v) {
    const double bound = own.frame_sigma(u, v);
    const double floor = std::lerp(white, std::min(bound, white), coloured) * (1 - texture / 2);
    return std::max(std::lerp(floor, bound, coloured * confidence),
                    std::min(bound, own.difference_sigma(u, v)) * (1 + 2 * patchiness));
  });
  const double low = band_mean(kLow, measured);
  Matrix spectrum(kBlock, kBlock, [&](int u, int v) {
    return std::max(measured(u, v), patchiness * low * std::pow(0.85, u + v - 2));
  });
  extrapolate_to_mean(spectrum);
  return spectrum;
}

// Fills `coarse`, and adds the blotches to the fine spectrum's mean.
void fit_coarse(const PatchSpectra& own, double confidence, NoiseModel& model) {
  const Matrix explained(kBlock, kBlock, [&](int u, int v) {
    const auto weight = [](int coarse, int fine) {
      return std::max(1 - std::abs(coarse / 4.0 - fine), 0.0) * (1 - 0.011 * coarse * coarse) / 4;
    };
    double variance = 0;
    for (int i = 0; i < 9; i++)
      variance += weight(u, i % 3) * weight(v, i / 3) * std::pow(model.fine(i % 3, i / 3), 2);
    return variance;
  });
  Matrix blotches(kBlock, kBlock, [&](int u, int v) {
    const double bound = own.frame_sigma(u, v);
    const double sigma = std::max(confidence * bound, std::min(bound, own.difference_sigma(u, v)));
    return std::sqrt(std::max(sigma * sigma - 2 * explained(u, v), 0.0));
  });
  extrapolate_to_mean(blotches);
  const double residue = 0.6 * (1 - model.patchiness / 2) * colouredness(model.fine);
  model.coarse = Matrix(kBlock, kBlock, [&](int u, int v) {
    return std::hypot(blotches(u, v), residue * std::sqrt(explained(u, v)));
  });
  const Matrix basis = dct();
  for (int i = 0; i < kBlock * kBlock; i++) {
    const int u = i % kBlock;
    const int v = i / kBlock;
    model.fine(0, 0) = std::hypot(model.fine(0, 0), 4 * blotches(u, v) * basis(0, u) * basis(0, v));
  }
}

// Moves each value of the model towards the median of its recent fits.
void smooth(const std::vector<NoiseModel>& recent, NoiseModel& model) {
  const auto follow = [&](double& value, const std::function<double(const NoiseModel&)>& of) {
    std::vector<double> values(recent.size());
    std::transform(recent.begin(), recent.end(), values.begin(), of);
    std::sort(values.begin(), values.end());
    value = std::lerp(value, values[values.size() / 2], 0.3);
  };
  follow(model.patchiness, [](const NoiseModel& fit) { return fit.patchiness; });
  for (Matrix NoiseModel::*part :
       {&NoiseModel::fine, &NoiseModel::coarse, &NoiseModel::level_function}) {
    for (int i = 0; i < kBlock * (model.*part).height(); i++) {
      follow((model.*part)(i % kBlock, i / kBlock),
             [&](const NoiseModel& fit) { return (fit.*part)(i % kBlock, i / kBlock); });
    }
  }
}

}  // namespace

Matrix padded_channel(const Image& in, int channel) {
  const Matrix plane = read_channel(in, channel, {}, {.sigma = 0}).noisy;
  const Plane& own = in.planes[channel];
  const auto mirrored = [](int at, int size) { return at < size ? at : 2 * size - 1 - at; };
  return {(plane.width() + 3) / 4 * 4, (plane.height() + 3) / 4 * 4,
          [&](int x, int y) { return plane(mirrored(x, own.width), mirrored(y, own.height)); }};
}

std::vector<NoiseModel> NoiseEstimator::estimate(const Image& in, const MotionField& motion) {
  const int channels = in.planes[1].empty() ? 1 : 3;
  const std::vector<Patch> patches = flat_patches(in, frames_ > 0 ? models_[0].patchiness : 0);
  std::vector<PatchSpectra> fine;
  std::vector<PatchSpectra> coarse;
  for (int i = 0; i < channels; i++) {
    const Matrix* previous = frames_ > 0 ? &previous_[i] : nullptr;
    fine.push_back(spectra_of(in, i, 1, patches, previous, motion));
    coarse.push_back(spectra_of(in, i, kTile, patches, previous, motion));
  }
  const PatchSpectra& luma = fine[0];
  const double patchiness =
      ramp(luma.band_sigma(kDifference, kLow) / (luma.band_sigma(kFrame, kLow) + 1e-6), 0.3, 0.5) *
      ramp(luma.dispersion(kDifference, kMiddle), 0.3, 0.7);

  previous_.clear();
  recent_.resize(channels);
  models_.resize(channels);
  for (int i = 0; i < channels; i++) {
    previous_.push_back(padded_channel(in, i));
    NoiseModel fit;
    fit.patchiness = patchiness;
    fit.fine = fit_fine(fine[i], luma, patchiness);
    fit_coarse(
        coarse[i],
        i == 0 ? 0 : std::min(confidence_in_blotches(coarse[1]), confidence_in_blotches(coarse[2])),
        fit);
    fit.level_function = Matrix(
        kBins, 1, [&](int bin, int) { return std::clamp(fine[i].level_function(bin), 0.4, 2.5); });
    if (frames_ < 2) {
      recent_[i].assign(5, fit);
      models_[i] = fit;
    } else if (!luma.is_repeat()) {
      recent_[i].pop_back();
      recent_[i].insert(recent_[i].begin(), fit);
      smooth(recent_[i], models_[i]);
    }
  }
  frames_++;
  return models_;
}

}  // namespace cudafilters::reference
