// Every tuned constant that shapes the denoiser's output. Constants that only affect speed, and
// sizes that the kernels are built around, stand beside those kernels. docs/dev/denoiser.md lists
// the sizes.
//
// Each comment gives the effect, and ends in the source:
//   [derived]      follows from the arithmetic, for the reason given.
//   [published]    is from Dabov et al. 2007, which docs/cudabm3d.md cites.
//   [curves.py]    is fixed in the model that fit/curves.py fits. A change needs a new fit.
//   [defaults.py]  is fixed in the model that fit/defaults.py fits. A change needs a new fit.
//   [bm3d.py]      was chosen by trial, on the scores that tests/bench/bm3d.py prints.
//   [camera.py]    was chosen by trial, on the scores that tests/bench/camera.py prints.
//   [harm.py]      was chosen by trial, on the scores that tests/bench/harm.py prints.
//   [tests]        was chosen by trial, to pass denoise_noise.cpp and denoise_temporal.cpp in
//                  tests/kernels.
// The last four are not the result of a fit, and their pictures were not held out.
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

// Noise estimation: the patches

// About this many patches cover a frame, at least kMinPatchSpacing pixels apart. At most about
// kMaxSelectedPatches flat ones are measured, and as many typical ones. More give a steadier
// estimate, and take longer. [defaults.py]
constexpr int kWantedPatches = 16384;
constexpr int kMinPatchSpacing = 5;
constexpr int kMaxSelectedPatches = 1024;
// The patches with the least energy round them count as flat. More let texture in. [defaults.py]
constexpr int kFlatPercent = 10;
// Those between these percentiles count as typical. They lie clear of a banner that covers a third
// of the picture, and of the blocks that a codec has smoothed most. [defaults.py]
constexpr int kTypicalFromPercent = 35;
constexpr int kTypicalToPercent = 60;
// A patch is noise-free if it is within this many steps of a plane, as a root mean square. Rounding
// alone gives 0.29. [derived]
constexpr float kMaxRoundingSteps = 0.35F;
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

// Noise estimation: the statistics of the patches

// Each band starts where a frequency's horizontal and vertical indices add up to this.
// [defaults.py]
constexpr int kLowBandStart = 3;
constexpr int kMiddleBandStart = 5;
constexpr int kHighBandStart = 8;
// A lower sigma is raised to this before its log is taken. It is below kMinDeepSigma. [derived]
constexpr float kNoSigma = 1e-3F;
// The weight of a bin of brightness in the noise level function of the next one. More gives a
// smoother function. [camera.py]
constexpr float kNeighbourBinWeight = 0.15F;
// A bin with less than this share of the frame's noise holds only an overlay, and is ignored. It
// would hide the noise when the scene gets as bright. [tests]
constexpr float kOverlayShare = 0.15F;
// The noise level function stays within this factor of 1. A bin that is further off more likely
// holds texture, or an area that a codec has flattened. [camera.py]
constexpr float kMaxLevelFunction = 2.5F;
// A frame repeats the last one, and leaves the estimate alone, if more than this share of its
// selected patches are unchanged. [tests]
constexpr float kRepeatShare = 0.99F;

// Noise estimation: limits on the fitted functions, whose weights are in fitted.cpp

// They see a higher sigma as this one, which is the highest that they were fitted on. [defaults.py]
constexpr float kMaxFittedSigma = 64;
// They see the log of a ratio as at most this, either way. The fit has seen few beyond it.
// [defaults.py]
constexpr float kMaxLogRatio = 4;
// The logs of how much weaker and stronger the noise may be than the patches show. [defaults.py]
constexpr float kMinLogGain = -8;
constexpr float kMaxLogGain = 1.5F;
// A candidate for the noise's spectrum stays within this log ratio of the flat patches' spectrum,
// or it would outweigh the others. [defaults.py]
constexpr float kMaxCandidateLogRatio = 3;
// The log of the model's expected error stays between these. [defaults.py]
constexpr float kMinLogUncertainty = -4;
constexpr float kMaxLogUncertainty = 1;
// The running model moves at least this share of the way to each frame's, so that it cannot stay
// wrong for long. [defaults.py]
constexpr float kMinTrackingRate = 0.05F;
// BM3D is given at most these multiples of the noise, at full size and at the coarse scale.
// [defaults.py]
constexpr float kMaxBoost = 4;
constexpr float kMaxCoarseBoost = 1.5F;
// The log of the least such multiple at full size. [defaults.py]
constexpr float kMinLogBoost = -3;
// Noise is surely white if its expected error is below the first of these, and its lowest and
// highest bands differ by less than the second. Both are shares of sigma. [tests]
constexpr float kMaxWhiteUncertainty = 0.13F;
constexpr float kMaxWhiteTilt = 0.08F;
// The merge is given a level within this factor of the noise. [defaults.py]
constexpr float kMaxMergeFactor = 4;
// The sigma that is reported is the median of this many frames. That ignores three outliers: a key
// frame, the next one, which differs from it, and one in which the model settles. [derived]
constexpr int kMedianFrames = 7;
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

// The blend

// Half of a removed spot of 2x2 samples is put back when it is this many sigmas strong. Noise alone
// is that strong in one place in 4,600. [defaults.py]
constexpr float kSpotSigmas = 3.7F;
// These are added to the logits of two fitted weights. They keep more of small lights and faint
// objects than the least squared error would, because footage may be evidence. [harm.py]
constexpr float kSpotLean = 0.9F;
constexpr float kLowFrequencyLean = 0.8F;
// They fade out as the noise's uncertainty crosses these. Patchy noise has spots of its own.
// [harm.py]
constexpr float kLeanFadeFrom = 0.1F;
constexpr float kLeanFadeTo = 0.17F;
// The previous output's weight is halved where it is this many sigmas from the estimate, so a ghost
// is never stronger than half of that. [defaults.py]
constexpr float kGhostSigmas = 2;
// The most weight that the previous output gets. A change too faint to notice then takes 14 frames
// to come nine tenths through. [defaults.py]
constexpr float kMaxPreviousWeight = 0.85F;

// BM3D

// Each preset's pixels between reference blocks, and the side of its search area. The time goes
// with the inverse square of the step. docs/performance.md has what they gain. [bm3d.py]
constexpr int kFastStep = 7;
constexpr int kFastArea = 32;
constexpr int kBalancedStep = 4;
constexpr int kBalancedArea = 32;
constexpr int kBestStep = 4;   // [curves.py]
constexpr int kBestArea = 48;  // [curves.py]
// The first matching, which is on the noisy frame, searches at most this area. [curves.py]
constexpr int kMaxNoisyArea = 32;
// A block has settled once the merge leaves less than this share of the noise's variance, and a
// sigma of less than this many levels. There, `balanced` doubles its step and takes smaller groups.
// Higher values save more time, and leave more noise in still scenes. [camera.py]
constexpr float kSettledVariance = 0.25F;
constexpr float kSettledSigma = 4;
constexpr int kSettledGroupSize = 8;
// A block's mean squared difference from the previous frame is 2 variances of the noise if only the
// noise is new. Below this, a codec has repeated most of the noise. The merge cannot lower such
// noise, so the block settles at any variance, and the blend steadies it. [harm.py]
constexpr float kRepeatedDifference = 1;
// A settled block whose difference is below this counts as unchanged, and keeps its group.
// [camera.py]
constexpr float kUnchangedDifference = 4;
// Groups are still found again after this many frames, in bands that are this many blocks high. A
// band is as high as a GPU's tile, so the tiles of other bands can be skipped. [camera.py]
constexpr int kRematchFrames = 8;
constexpr int kRematchBandBlocks = 16;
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

// q is this times the residual, which keeps most of q^2 below 1. [curves.py]
constexpr float kResidualScale = 0.25F;
// Each group feature is 1 / (1 + scale * x), so it is most sensitive where x is 1 / scale.
// Here x is the mean of p^2 at one frequency, over all slots but the first. [curves.py]
constexpr float kStrongPilotScale = 4;
constexpr float kWeakPilotScale = 50;
// Here x is the same mean of q^2. [curves.py]
constexpr float kResidualPowerScale = 16;
// Here x is p^2 at that frequency in the first slot, or 0 for the group's mean. [curves.py]
constexpr float kFirstSlotScale = 1.0F / 8;
// Here x is the sum of (1 - r)^2 over all the coefficients that are shrunk. [curves.py]
constexpr float kKeptScale = 1.0F / 8;
// The feature for sigma is log(sigma / kCurveMidSigma), with sigma held within the range that the
// curves are valid for. [curves.py]
constexpr float kCurveMinSigma = 2;
constexpr float kCurveMidSigma = 25;
constexpr float kCurveMaxSigma = 100;

}  // namespace cudafilters::denoise::tuning
