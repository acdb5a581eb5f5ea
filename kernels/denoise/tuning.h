// Every tuned constant that shapes the denoiser's output. Constants that only affect speed, and
// sizes that the kernels are built around, stand beside those kernels. docs/dev/denoiser.md lists
// the sizes.
//
// Each comment gives the effect, and ends in the source:
//   [derived]    follows from the arithmetic, for the reason given.
//   [published]  is from Dabov et al. 2007, which docs/cudabm3d.md cites.
//   [fit.py]     is a part of the model that fit/fit.py fits. A change needs a new fit.
//   [bm3d.py]    was chosen by trial, on the scores that tests/bench/bm3d.py prints.
//   [camera.py]  was chosen by trial, on the scores that tests/bench/camera.py prints.
//   [tests]      was chosen by trial, to pass denoise_noise.cpp and denoise_temporal.cpp in
//                tests/kernels.
// The last three are not the result of a fit, and their pictures were not held out.
//
// A level is one step of an 8-bit sample. A pair that ends in From and To is the two ends of a
// ramp(). tests/reference states the values again, so a change has to be made in both.
#pragma once

namespace cudafilters::denoise::tuning {

// Conversion

// A sample at either end of the range has most likely been clipped, and is moved this many sigmas
// past it. Less lets strong noise grey the shadows and highlights. [bm3d.py]
constexpr float kOvershootPerSigma = 0.5F;
// It is moved at most this many levels, which the GPU's 16-bit samples have room for. [derived]
constexpr float kMaxOvershoot = 64;
// A lower sigma counts as 0. It cannot change a byte, or is lost in the GPU's 16-bit copy of a
// deeper sample. [derived]
constexpr float kMinByteSigma = 1.0F / 16;
constexpr float kMinDeepSigma = 1.0F / 128;
// A higher sigma counts as this one, which already leaves only each group's mean. [derived]
constexpr float kMaxSigma = 1024;

// Noise estimation: the flat patches

// About this many patches cover a frame, at least kMinPatchSpacing pixels apart, and at most about
// kMaxFlatPatches of them are measured. More give a steadier estimate, and take longer. [camera.py]
constexpr int kWantedPatches = 16384;
constexpr int kMinPatchSpacing = 5;
constexpr int kMaxFlatPatches = 2048;
// The share of the patches that counts as flat. More lets texture raise the estimate. [camera.py]
constexpr float kUsualFlatFraction = 0.1F;
// The same where the noise is patchy. There the flattest patches are those that a codec has
// emptied, and they would read too low. [camera.py]
constexpr float kPatchyFlatFraction = 0.5F;
// At least this many count as flat, or half of all. They measure a frequency to 5%. [derived]
constexpr int kMinFlatPatches = 256;
// A bin of brightness is left out if it has fewer than kMinPatchesInBin patches, and also less than
// one in kRareBinRatio of all. Its flattest would be too few to go by. [tests]
constexpr int kMinPatchesInBin = 16;
constexpr int kRareBinRatio = 16;
// A bin's flat patches may have this many octaves more energy than the frame's. A bin with none
// below that holds only texture. [camera.py]
constexpr float kMaxBinExcessOctaves = 2;
// A flat patch may have this many octaves more energy than its surroundings are allowed. With more,
// it holds a lone detail. [camera.py]
constexpr float kMaxOwnExcessOctaves = 1.5F;
// A frame counts as a clean drawing if no more than one in this many patches is usable. [tests]
constexpr int kPatchesPerUsable = 16;
// A patch outside these levels, with a variance below kMaxBarVariance, is a black bar or a
// burnt-out highlight. What a codec leaves there is not the camera's noise. [tests]
constexpr float kBarBlack = 20;
constexpr float kBarWhite = 232;
constexpr float kMaxBarVariance = 0.5F;
// A patch with a larger share of clipped samples is not used. [tests]
constexpr float kMaxClippedShare = 0.5F;
// Normal noise keeps 0.584 of its sigma when half of it is clipped. The loss is taken to be this
// times the clipped share, and is made up for. [derived]
constexpr float kSigmaLossPerClipped = 0.83F;

// Noise estimation: the statistics of the flat patches

// A frequency is in the low band while its horizontal and vertical indices add up to less than the
// first of these, and in the high band from the second on. [camera.py]
constexpr int kMiddleBandStart = 4;
constexpr int kHighBandStart = 8;
// The weight of a bin of brightness in the noise level function of the next one. More gives a
// smoother function. [camera.py]
constexpr float kNeighbourBinWeight = 0.15F;
// A bin with less than this share of the frame's noise holds only an overlay, and is ignored. It
// would hide the noise when the scene gets as bright. [tests]
constexpr float kOverlayShare = 0.15F;
// The noise level function stays within this factor of 1. A bin that is further off more likely
// holds texture, or an area that a codec has flattened. [camera.py]
constexpr float kMaxLevelFunction = 2.5F;
// A frame repeats the last one, and leaves the estimate alone, if more than this share of its flat
// patches are unchanged. [tests]
constexpr float kRepeatShare = 0.99F;

// Noise estimation: the model of one frame

// Noise goes from white to coloured as the ratio of its middle band to its high band, or that of
// its low band, crosses these. Lower values take more texture for coloured noise. [camera.py]
constexpr float kColouredMiddleFrom = 1.2F;
constexpr float kColouredMiddleTo = 1.7F;
constexpr float kColouredLowFrom = 2.5F;
constexpr float kColouredLowTo = 4;
// The texture score is the dispersion plus this much of the anisotropy. [camera.py]
constexpr float kAnisotropyWeight = 0.5F;
// One frame's spectrum stops counting as noise as its texture score crosses these. Noise mostly
// scores under 0.2, and the flat patches of clean photographs over 0.4. [camera.py]
constexpr float kTextureScoreFrom = 0.2F;
constexpr float kTextureScoreTo = 0.4F;
// It also stops counting as the dispersion of its low band alone crosses these. [camera.py]
constexpr float kLowDispersionFrom = 0.3F;
constexpr float kLowDispersionTo = 0.45F;
// Where the spectrum looks like texture, this share of the high band is still taken for white
// noise. More softens clean pictures. [camera.py]
constexpr float kSureFloorShare = 0.5F;
// Noise counts as patchy when the frame difference is both strong and dispersed. These are for its
// low band relative to the frame's, and for the dispersion of its middle band. Lower values take
// clean moving video for patchy noise. [camera.py]
constexpr float kPatchyDifferenceFrom = 0.3F;
constexpr float kPatchyDifferenceTo = 0.5F;
constexpr float kPatchyDispersionFrom = 0.3F;
constexpr float kPatchyDispersionTo = 0.7F;
// Where patchy noise is present, it is this many times its mean over all patches. [camera.py]
constexpr float kPatchyPeak = 3;
// Patchy noise falls by no more than this factor from one frequency to the next. [camera.py]
constexpr float kPatchyFalloff = 0.85F;
// The noise in a block's mean is at most this many times that in its lowest frequency. [camera.py]
constexpr float kMaxMeanSlope = 2;

// Noise estimation: blotches, which are measured among the means of tiles

// Averaging 4 samples keeps about 1 - this * k^2 of the variance at the coarse frequency k. That is
// a parabola through the squared response of the average. [derived]
constexpr float kTileMeanRolloff = 0.011F;
// Only variance beyond this many times what the fine noise explains is a blotch. [camera.py]
constexpr float kBlotchMargin = 2;
// One frame's coarse chroma stops counting as blotches as its texture score crosses the first pair,
// or the sigma of its low band the second. That is a swing of about 7 levels. [camera.py]
constexpr float kBlotchScoreFrom = 0.15F;
constexpr float kBlotchScoreTo = 0.3F;
constexpr float kBlotchSigmaFrom = 18;
constexpr float kBlotchSigmaTo = 24;
// The share of coloured noise that BM3D leaves at full size, for the coarse scale to remove, and
// how much of that share is dropped if the noise is patchy. [camera.py]
constexpr float kColouredResidue = 0.6F;
constexpr float kPatchyResidueCut = 0.5F;

// Noise estimation: from frame to frame

// The length of the running median. A key frame and the frame after it both differ from the one
// before them, and a median of five ignores two outliers. [derived]
constexpr int kMedianFrames = 5;
// The estimate moves this share of the way to the median in each frame. With the median's delay,
// it follows nine tenths of a step in nine frames. [tests]
constexpr float kSmoothingRate = 0.3F;
// Blocks that overlap or match share coloured noise, so a group holds more of it than its spectrum
// says. BM3D gets a sigma that is up to this many times higher. [camera.py]
constexpr float kColouredLumaBoost = 1.3F;
constexpr float kColouredChromaBoost = 1.5F;
// No frequency has less than this share of sigma, or dividing by it would overflow the GPU's half
// precision. [derived]
constexpr float kMinRelativeSigma = 1.0F / 64;

// Motion estimation

// The pyramid has at most this many levels, and none with a side under kMinPyramidSide. Each level
// doubles the speed that can be followed. [camera.py]
constexpr int kMaxPyramidLevels = 5;
constexpr int kMinPyramidSide = 32;
// The coarsest level is searched in full, this many pixels each way. [camera.py]
constexpr int kCoarsestSearchRadius = 3;
// Noise alone makes some wrong vector look a little better than the true one. The zero vector has
// its cost lowered by this share, which keeps a fixed camera still. [camera.py]
constexpr float kZeroVectorBonus = 0.02F;
// The zero vector is refined to a fraction of a pixel only if that saves this share. [camera.py]
constexpr float kMinSubpixelGain = 0.008F;
// A vector's cost rises by this share for each pixel between it and the coarser level's vector, up
// to kMaxPenalisedDistance pixels. More gives a smoother field. [camera.py]
constexpr float kPredictorPenalty = 0.004F;
constexpr int kMaxPenalisedDistance = 4;
// The parameter of Keys' cubic interpolation. At his -0.5, a mean that is moved in frame after
// frame would grow softer. [camera.py]
constexpr float kCubicSharpness = -0.75F;

// The Kalman merge. Variances are relative to that of one frame's noise.

// The mean never counts as more than this many frames, so that it follows slow changes. [camera.py]
constexpr float kMaxFrames = 16;
// Three tests add to the process noise. In each, the residual's power counts once it is a margin
// times what noise would give, and the excess is multiplied by a weight. A lower margin or a higher
// weight lets the new frame in faster, which leaves more noise and fewer ghosts.
// The first test is of each frequency, over the block and its neighbours. [camera.py]
constexpr float kFrequencyMargin = 1.1F;
constexpr float kFrequencyWeight = 0.5F;
// A block with a zero vector has no error of alignment, so it gets a wider margin. [camera.py]
constexpr float kStillFrequencyMargin = 1.4F;
// The second is of all the block's frequencies together. [camera.py]
constexpr float kBlockMargin = 1.3F;
constexpr float kBlockWeight = 3;
// The third is of the mean brightness of the block and its neighbours. It weighs the most, because
// BM3D can remove noise but not a bias. [camera.py]
constexpr float kBrightnessMargin = 6;
constexpr float kBrightnessWeight = 10;
// A change in brightness of this many levels adds a process noise of 1 to every frequency, since
// the detail has probably changed too. [camera.py]
constexpr float kLevelsPerProcessNoise = 3;
// Patchy noise often exceeds its mean, so it widens all margins by up to this factor. [camera.py]
constexpr float kPatchyMargin = 2.2F;
// Two frames' noise counts as independent from this mean squared difference on. Truly independent
// noise gives 2. Below this, a codec has repeated the block, and merging gains less. [camera.py]
constexpr float kIndependentDifference = 0.4F;

// Scene changes

// One block in this many, each way, has a vote. Fewer votes are faster and less certain. [tests]
constexpr int kSceneVoteStep = 4;
// It votes for a change if its brightness has changed by more than this many levels. [tests]
constexpr float kSceneVoteLevels = 1;
// The running mean is dropped as the share of such votes crosses these. Lower values drop it for
// large moving objects too, and higher ones leave ghosts after a cut. [tests]
constexpr float kSceneChangeFrom = 0.25F;
constexpr float kSceneChangeTo = 0.45F;

// BM3D

// Each preset's pixels between reference blocks, and the side of its search area. The time goes
// with the inverse square of the step. docs/performance.md has what they gain. [bm3d.py]
constexpr int kFastStep = 7;
constexpr int kFastArea = 32;
constexpr int kBalancedStep = 4;
constexpr int kBalancedArea = 32;
constexpr int kBestStep = 3;   // [fit.py]
constexpr int kBestArea = 48;  // [fit.py]
// Blocks in a group. Fewer leave more noise, and more gain little. [published]
constexpr int kGroupSize = 16;
// A pass with a pilot aggregates only the nearer half of a group that is larger than this. The
// farther half would gain 0.01 dB, for half as much work again. [bm3d.py]
constexpr int kMaxWhollyAggregated = 8;
// The first pass removes coefficients up to this many sigmas. The published value is 2.7. [bm3d.py]
constexpr float kHardThreshold = 2.8F;
// The same in the Fourier basis. The magnitude of complex noise has a shorter tail. [bm3d.py]
constexpr float kFourierThreshold = 2.3F;
// The Wiener pass takes the noise's variance to be sigma^2 / (1 + sigma / this). That makes up for
// the first pass, which smooths too much under strong noise. [bm3d.py]
constexpr float kWienerHalvingSigma = 60;
// A Kaiser window with beta 2. It fades each block out towards its edges when blocks are
// aggregated, which hides their grid. [published]
struct KaiserWindow {
  float at[8] = {0.43867628F, 0.68132426F, 0.87683991F, 0.98582251F,
                 0.98582251F, 0.87683991F, 0.68132426F, 0.43867628F};
};

// The features of the learned curves, in the terms of bm3d/curves.h. Their weights are in
// bm3d/curves.cpp.

// q is this times the residual, which keeps most of q^2 below 1. [fit.py]
constexpr float kResidualScale = 0.25F;
// Each group feature is 1 / (1 + scale * x), so it is most sensitive where x is 1 / scale.
// Here x is the mean of p^2 at one frequency, over all slots but the first. [fit.py]
constexpr float kStrongPilotScale = 4;
constexpr float kWeakPilotScale = 50;
// Here x is the same mean of q^2. [fit.py]
constexpr float kResidualPowerScale = 16;
// Here x is p^2 at that frequency in the first slot, or 0 for the group's mean. [fit.py]
constexpr float kFirstSlotScale = 1.0F / 8;
// Here x is the sum of (1 - r)^2 over all the coefficients that are shrunk. [fit.py]
constexpr float kKeptScale = 1.0F / 8;
// The feature for sigma is log(sigma / kCurveMidSigma), with sigma held within the range that the
// curves are valid for. [fit.py]
constexpr float kCurveMinSigma = 2;
constexpr float kCurveMidSigma = 25;
constexpr float kCurveMaxSigma = 100;

}  // namespace cudafilters::denoise::tuning
