// Every tuned constant of mode=cover. Unless its comment says otherwise, each was chosen by trial,
// on what tests/bench/cover.py prints for the clip pets-a and its variations.
//
// Times are in seconds. A level is one step of an 8-bit sample. A cell is one sample of the
// thumbnail.
#pragma once

namespace cudafilters::hog::cover::tuning {

// The search

// The frame is enlarged this much, so that people of half the window's size are found.
constexpr double kZoom = 2;
// People are larger in a larger frame. One with more pixels than 720p is enlarged less, which saves
// a third of the time. One with more than 4K is not enlarged, which bounds the memory.
constexpr int kMaxSmallFrame = 1280 * 720;
constexpr double kLargeFrameZoom = 1.65;
constexpr int kMaxLargeFrame = 4096 * 2304;
// From one scale to the next. Each frame takes every second scale, and the next frame the others.
constexpr double kScaleStep = 1.1025;
// Each level is extended by this many repeats of its edge, so that windows reach past the frame.
constexpr int kPadding = 32;
// Windows count from this far below hit-threshold. Each weighs its score's excess over that.
constexpr float kThresholdMargin = 0.5F;
// In the first frame of a shot, which has no tracks and no background, they count from this far.
constexpr float kFirstFrameMargin = 0.7F;
// Only the best hits are grouped, which bounds the time.
constexpr int kMaxGroupedHits = 4096;
// A hit joins a better one if their intersection over union is at least this.
constexpr float kGroupOverlap = 0.52F;
// A box is this share of its window's width and height. A person takes about 0.45 and 0.75.
constexpr float kBoxWidth = 0.73F;
constexpr float kBoxHeight = 0.92F;
// It is raised by this share of the height, because a head matters more than feet.
constexpr float kBoxLift = 0.04F;

// The tracks. A candidate's confidence is the sum of its hits' weights.

// A candidate continues a track if their intersection over union is at least this.
constexpr float kMatchOverlap = 0.35F;
// A track moves this share of the way to its candidate, and its velocity takes this share of the
// error.
constexpr float kPositionGain = 0.45F;
constexpr float kSizeGain = 0.4F;
constexpr float kVelocityGain = 0.2F;
// An error is spread over at least this time, since a window's position is only good to a stride.
constexpr float kMinVelocityTime = 0.1F;
// A weaker candidate is ignored.
constexpr float kMinConfidence = 0.05F;
// A track's evidence is the sum of its candidates' confidences, each of which fades with this time
// constant, in frames.
constexpr float kEvidenceFrames = 2;
// A track is shown once its evidence has reached one of these: in a frame with no earlier one,
// without a background, and with a settled one.
constexpr float kFirstFrameEvidence = 0.3F;
constexpr float kUnsettledEvidence = 1;
constexpr float kSettledEvidence = 7;
// It needs only this much if it holds at least kMinSupport of foreground.
constexpr float kSupportedEvidence = 1;
constexpr float kMinSupport = 0.15F;
// A shown track goes on this long after its evidence was last this share of what would show it.
constexpr float kHoldTime = 0.6F;
constexpr float kKeepShare = 0.4F;
// That falls to kMinHoldTime for a track whose evidence has stayed far below kSureEvidence.
constexpr float kMinHoldTime = 0.15F;
constexpr float kSureEvidence = 16;
// While it has no candidate, its box grows by this share of its height a second on each side.
constexpr float kGrowthRate = 0.2F;
// A track is not yet shown while this share of it lies in a surer one. The detector also fires on a
// person's legs.
constexpr float kRepeatShare = 0.7F;
// Nor while it holds that share of one with this many times its evidence. The detector also fires
// on windows that are too large.
constexpr float kRepeatEvidence = 1.5F;
// There are at most this many tracks, shown or not, which bounds the time.
constexpr int kMaxTracks = 512;

// The foreground

// The thumbnail has at most about this many cells, each of at least kMinCellSide pixels.
constexpr int kMaxCells = 33'000;
constexpr int kMinCellSide = 2;
// A cell differs if its luma is this share of the background's standard deviation away from the
// background, within these limits. Chroma needs kChromaShare of that.
constexpr float kContrastShare = 0.24F;
constexpr float kMinDifference = 7;
constexpr float kMaxDifference = 12;
constexpr float kChromaShare = 0.6F;
// It must also be this many sigmas of the noise away, but never more than kMaxNoisyDifference.
constexpr float kNoiseSigmas = 3.5F;
constexpr float kMaxNoisyDifference = 24;
// While the camera moves, it must exceed those by this share of the step to its neighbours. Half a
// cell of interpolation is wrong by up to a quarter of an edge.
constexpr float kEdgeShare = 0.25F;
// A cell that differs is foreground if at least this many of the 3x3 round it differ.
constexpr int kMinNeighbours = 4;
// It is covered for this long afterwards.
constexpr float kForegroundHoldTime = 0.1F;
// Foreground is grown by this many cells up and down. That joins the parts of a person whose
// clothes match the background in places.
constexpr int kVerticalGrowth = 2;
// A smaller blob is ignored, counting that growth.
constexpr int kMinBlobCells = 18;
// A blob is boxed in strips of about this many cells across, with this margin in cells.
constexpr int kStripCells = 12;
constexpr float kBlobMargin = 0.75F;
// A strip joins a track's box if that adds at most this share to the area that the two cover.
constexpr float kMaxJoinWaste = 0.05F;
// The background learns with this time constant, except under the foreground.
constexpr float kLearningTime = 3;
// Foreground that has not changed for this long, and is not tracked, becomes background if its
// outline is weaker than the background's there by kMinOutline times the least difference.
constexpr float kStillTime = 0.3F;
constexpr float kMinOutline = 0.25F;
// Foreground whose outline is about the same as the background's is light, and waits this long.
constexpr float kLightTime = 2;
// So is a blob of more than this share of the frame, where the background was darker than this.
constexpr float kMinLitShare = 0.15F;
constexpr float kDarkLevel = 40;
// Any foreground that is not tracked becomes background after this long, as a parked car should.
constexpr float kMaxForegroundTime = 180;

// The light

// A cell fits if it is within this many levels of the background. If fewer than kMinFitShare do,
// and a gain and an offset make that many fit, the light has changed.
constexpr float kFitLevels = 4;
constexpr float kMinFitShare = 0.6F;
// The gain stays within this factor of 1. A gain near 0 would fit the scene to any plain object.
constexpr float kMaxLightGain = 5;

// The camera's motion

// It is measured in tiles of this many cells on a side.
constexpr int kTileSide = 12;
// A tile has texture if its root mean square gradient is this many levels a cell.
constexpr float kMinGradient = 3;
// If a smaller share of the tiles has texture, it could all be people, and the camera counts as
// still.
constexpr float kMinTexturedShare = 0.3F;
// A tile agrees by half if it differs from the background as a shift of this many cells would.
constexpr float kAgreementShift = 0.35F;
// A smaller shift of the whole picture is ignored, in cells.
constexpr float kMinShift = 0.04F;
// The background is lost if the mean agreement is below the first while the camera is still, or
// below the second while it moves. A crowd lowers the agreement too.
constexpr float kMinStillAgreement = 0.15F;
constexpr float kMinMovingAgreement = 0.4F;
// It is also lost if more than this share of the frame differs from it.
constexpr float kMaxForegroundShare = 0.75F;
// A background is settled at this age. Losing a younger one means that the camera is moving.
constexpr float kSettlingTime = 2;
// A settled background is kept for this long after it is lost, since someone may be at the lens.
constexpr float kLostTime = 1;

}  // namespace cudafilters::hog::cover::tuning
