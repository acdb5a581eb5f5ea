"""Runs the denoiser on simulated footage, and records what the perceptrons are fitted to.

The noise is fitted to the truth. The other functions have no truth, so each output is held at
several values in turn, and the error that results is recorded for each region.
"""

from collections import defaultdict
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from cameras import Planes
from footage import BURST_FRAMES, CLIP_FRAMES, Footage, Frame
from numpy.typing import NDArray
from probe import Probe
from scenes import Random, floats
from weights import Floats, Weights

# Lists of samples, by the name of a field. Fields with the same first word belong together.
Records = dict[str, list[NDArray[Any]]]
# A perceptron, one of its outputs, and the value that it is held at.
Pin = tuple[str, int, float]

# These repeat tuning.h.
MAX_BOOST, MAX_MERGE_FACTOR = 4, 4

# The values that are tried. The error of white noise turns sharply near a factor of 1.
FINE_FACTORS = np.array([0, 0.25, 0.5, 0.72, 0.87, 1, 1.17, 1.45, 1.95, 2.8, MAX_BOOST])
COARSE_SHARES = np.array([0, 0.15, 0.35, 0.65, 1])
LOG_MERGE_FACTORS = np.linspace(-1, 1, 5) * np.log(MAX_MERGE_FACTOR)
FLATTENINGS = np.linspace(0, 1, 4)

REGIONS = 128  # sampled from each frame
# A sample has moved if it changes by more than this many levels, and is still up to the second.
MOVING, STILL = 8, 2
DCT = floats(np.cos(np.pi * np.outer(np.arange(8), np.arange(8) + 0.5) / 8) / 2)
DCT[0] /= np.sqrt(2)


def logit(share: float) -> float:
    return float(np.log((share + 1e-9) / (1 - share + 1e-9)))


def blend_of(term: int | None) -> list[Pin]:
    """Gives one of the blend's terms all its weight, and the others none."""
    return [("blend", i, logit(i == term)) for i in range(4)]


def blocks(plane: Floats, offset: int = 0) -> Floats:
    """The plane's whole blocks of 8x8 samples from `offset` on, each as a row."""
    rows, columns = (np.array(plane.shape) - offset) // 8
    part = plane[offset : offset + 8 * rows, offset : offset + 8 * columns]
    return part.reshape(rows, 8, columns, 8).swapaxes(1, 2).reshape(-1, 64)


def spectra(plane: Floats, offset: int) -> Floats:
    return floats(blocks(plane, offset) @ np.kron(DCT, DCT).T)


def true_noise(footage: Footage, frame: Frame) -> list[Floats]:
    """For each channel: both spectra, the level function, and each bin's share of the picture."""
    cleans, noisies = (footage.format.channels(x) for x in (frame.clean, frame.noisy))
    brightness = cleans[0] / (3**0.5 if footage.format.is_rgb else 1) + 128
    result = []
    for clean, noisy, uncovered in zip(cleans, noisies, frame.uncovered, strict=True):
        # The blocks are off the codec's grid, as most of the denoiser's are.
        error, signal = spectra(noisy - clean, 3), spectra(clean, 3)
        weights = floats(blocks(uncovered, 3).min(1) > 0.99) + 1e-6
        power = error**2
        if footage.is_coded:
            # Detail that the codec has lost is an error too, but no filter can remove it. What can
            # be removed is the error's covariance with the picture, which flat blocks show best.
            weights /= (1 + 0.3 * np.square(signal[:, 1:]).mean(1) / (power.mean() + 0.01)) ** 2
            power[:, 1:] += (error * signal)[:, 1:]
        fine = np.maximum(weights @ power, 0.1 * weights @ error**2) / weights.sum()
        small = [
            floats(cv2.resize(x, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA))
            for x in (noisy - clean, uncovered)
        ]
        coarse = (
            np.concatenate([spectra(small[0], x) ** 2 for x in (0, 4)]).mean(0) / small[1].mean()
        )
        bins = (
            (blocks(floats(cv2.resize(brightness, clean.shape[::-1])), 3).mean(1) // 32)
            .clip(0, 7)
            .astype(int)
        )
        shares = np.bincount(bins, weights, 8) / weights.sum()
        by_bin = np.bincount(bins, weights * power.mean(1), 8).clip(0) / weights.sum()
        level = (by_bin + 1e-6) / (shares * by_bin.sum() + 1e-6)
        symmetric = [((x.reshape(8, 8) + x.reshape(8, 8).T) / 2).ravel() for x in (fine, coarse)]
        result.append(floats(np.concatenate([*np.sqrt(symmetric), np.sqrt(level), shares])))
    return result


class Scorer:
    """Sums squared errors in a sample of one channel's regions.

    There are four sums: over all samples, those that move, the twentieth on the steepest edges, and
    those of small things.
    Each is weighted so that adding up the regions gives the mean over the whole frame.
    """

    def __init__(self, random: Random, clean: Floats, before: Floats | None, marks: Floats) -> None:
        change = np.abs(clean - (clean if before is None else before))
        slope = np.hypot(*np.gradient(clean))
        masks = np.stack(
            [
                blocks(floats(x))
                for x in (change >= 0, change > MOVING, slope > np.quantile(slope, 0.95), marks)
            ],
            1,
        )
        shares = masks.sum(2) / masks.sum((0, 2)).clip(1)
        odds = shares @ np.array([1, 0.4, 0.15, 0.3])
        odds /= odds.sum()
        self.regions = random.choice(len(odds), REGIONS, p=odds)
        scale = 1 / (REGIONS * odds[self.regions, None, None])
        self.masks = floats(masks[self.regions] / masks.sum((0, 2)).clip(1)[:, None] * scale)
        self.still = self.masks[:, 0] * (self.sampled(change) <= STILL) * (before is not None)
        self.clean = self.sampled(clean)

    def sampled(self, plane: Floats) -> Floats:
        return blocks(plane)[self.regions]

    def features(self, by_region: Floats) -> NDArray[np.float16]:
        return by_region.reshape(-1, by_region.shape[-1])[self.regions].astype(np.float16)

    def errors(self, plane: Floats) -> Floats:
        return floats(np.einsum("rms,rs->rm", self.masks, (self.sampled(plane) - self.clean) ** 2))

    def products(self, estimate: Floats, terms: Planes, previous_error: Floats) -> Floats:
        """The error of a blend is quadratic in its weights. These are the coefficients of the four
        sums, and of a fifth for flicker, the change of the error where the scene is still."""
        error = self.sampled(estimate) - self.clean
        plain = np.stack([error, *(self.sampled(x) for x in terms)], 1)
        flicker = plain.copy()
        flicker[:, 0] -= self.sampled(previous_error)
        sums = [
            (x * mask[:, None]) @ x.swapaxes(1, 2)
            for x, mask in [*((plain, self.masks[:, i]) for i in range(4)), (flicker, self.still)]
        ]
        return floats(np.stack(sums, 1))


class Session:
    """One run of the denoiser over one piece of footage."""

    def __init__(self, library: Path, weights: Weights, footage: Footage, random: Random) -> None:
        shapes = [plane.shape for plane in footage.frames[0].clean]
        self.probe = Probe(library, weights, shapes, footage.format.is_rgb)
        self.weights, self.footage, self.random = weights, footage, random
        self.records: Records = defaultdict(list)
        # These are of the previous frame.
        self.output: Planes = []
        self.clean: Planes = []

    def record(self, group: str, **fields: Any) -> None:
        for name, value in fields.items():
            self.records[f"{group} {name}"].append(np.asarray(value))

    def record_noise(self, frame: Frame) -> None:
        group = {1: "photo", BURST_FRAMES: "burst", CLIP_FRAMES: "clip"}[len(self.footage.frames)]
        self.record(
            group,
            summary=[self.probe.view("summary", i).ravel().copy() for i in range(3)],
            features=[self.probe.view("frame features", i)[0].copy() for i in range(3)],
            truth=true_noise(self.footage, frame),
            is_cut=frame.is_cut,
            is_white=frame.kind == "white" and not self.footage.is_coded,
        )

    def output_with(self, *pins: Pin, filters: bool = False) -> Planes:
        """`filters` is whether the pins can change the merge or BM3D at full size."""
        with self.weights.pinned(*pins):
            if filters:
                self.probe.filter()
            if self.output:
                self.probe.put_back("output", self.output)
            self.probe.finish()
        return self.probe.planes("output")

    def try_levels(self, scorers: dict[int, Scorer], noisy: Planes) -> None:
        def estimate_with(*pins: Pin, filters: bool = True) -> Planes:
            return self.output_with(*pins, *blend_of(None), filters=filters)

        trials = {
            "coarse": [
                estimate_with(("levels", 2, logit(x)), filters=False) for x in COARSE_SHARES
            ],
            "merge": [
                estimate_with(("levels", 0, x), filters=bool(self.output))
                for x in LOG_MERGE_FACTORS
            ],
            "fine": [
                estimate_with(("shape", 0, np.log(x + 1e-9)), ("levels", 1, logit(x > 0)))
                for x in FINE_FACTORS
            ],
            "flattening": [estimate_with(("shape", 1, logit(x))) for x in FLATTENINGS],
        }
        self.probe.filter()
        for i, scorer in scorers.items():
            self.record(
                "levels",
                features=scorer.features(self.probe.view("level features", i)),
                noisy=scorer.errors(noisy[i]).sum(0),
                **{
                    name: np.stack([scorer.errors(x[i]) for x in planes], -1)
                    for name, planes in trials.items()
                },
            )

    def try_blends(self, scorers: dict[int, Scorer], noisy: Planes) -> None:
        estimate, *blends = (self.output_with(*blend_of(x)) for x in (None, 0, 1, 2, 3))
        for i, scorer in scorers.items():
            previous_error = self.output[i] - self.clean[i] if self.output else 0 * estimate[i]
            self.record(
                "blend",
                features=scorer.features(self.probe.view("blend features", i)),
                noisy=scorer.errors(noisy[i]).sum(0),
                products=scorer.products(
                    estimate[i], [x[i] - estimate[i] for x in blends], previous_error
                ),
            )

    def denoise(self, frame: Frame, tries_levels: bool, tries_blends: bool) -> None:
        clean, noisy = (self.footage.format.channels(x) for x in (frame.clean, frame.stored()))
        self.probe.filter()
        if tries_blends:
            # Grey has no chroma to measure.
            channels = [
                i for i in (0, 1 + self.random.below(2)) if self.probe.view("is measured", i).item()
            ]
            scorers = {
                i: Scorer(
                    self.random,
                    clean[i],
                    None if frame.is_cut else self.clean[i],
                    frame.marks if i == 0 else 0 * clean[i],
                )
                for i in channels
            }
            if tries_levels:
                self.try_levels(scorers, noisy)
            self.try_blends(scorers, noisy)
        self.output, self.clean = self.output_with(), clean

    def run(self, level_trials: int, blend_trials: int) -> Records:
        """The trials are made on this many frames. A photograph with none is only measured."""
        frames = self.footage.frames
        order = self.random.permutation(len(frames))
        for frame, rank in zip(frames, order, strict=True):
            self.probe.measure(frame.stored())
            self.record_noise(frame)
            if len(frames) > 1 or blend_trials > 0:
                self.denoise(frame, rank < level_trials, rank < blend_trials)
        return dict(self.records)
