#!/usr/bin/env python3
"""Fits the functions that steer the default path, and rewrites kernels/denoise/fitted.cpp.

Each round simulates new footage from the photographs, runs the denoiser on it with the weights so
far, and fits the named functions. The first round starts from the weights in the probe.
docs/dev/fitting.md has the method and the commands.
"""

import argparse
import multiprocessing
import os
import sys
from functools import partial
from pathlib import Path

import cv2
import footage
import numpy as np
import probe
from scenes import Random
from trials import Records, Session
from weights import Weights

PARTS = ("estimator", "levels", "blend")


def run_one(
    options: argparse.Namespace, weights: Weights, parts: list[str], job: tuple[int, int, str]
) -> Records:
    cv2.setNumThreads(1)
    random, kind = Random(*job[:2]), job[2]
    photos = sorted(options.photos.iterdir())
    level_trials, blend_trials = ("levels" in parts), ("levels" in parts or "blend" in parts)
    size = (288, 384) if random.chance(0.2) else (192, 256)
    if kind == "clip":
        session = Session(
            options.probe, weights, footage.clip(random, photos, footage.CLIP_FRAMES, *size), random
        )
        return session.run(2 * level_trials, 5 * blend_trials)
    if kind == "burst":
        return Session(
            options.probe,
            weights,
            footage.clip(random, photos, footage.BURST_FRAMES, *size),
            random,
        ).run(0, 0)
    if kind == "photo":
        session = Session(options.probe, weights, footage.photo(random, photos, 256), random)
        return session.run(level_trials, blend_trials)
    side = 32 * int(random.log_between(5, 17))
    return Session(options.probe, weights, footage.photo(random, photos, side), random).run(0, 0)


def collect(
    options: argparse.Namespace, weights: Weights, parts: list[str], seed: int
) -> dict[str, np.typing.NDArray[np.generic]]:
    # The estimator learns one thing from each camera, so it needs many more. They need no trials.
    kinds = ["clip", "photo", "photo"] + (["burst"] * 3 + ["measured photo"] * 9) * (
        "estimator" in parts
    )
    jobs = [(seed, i, kind) for i, kind in enumerate(kinds * options.clips)]
    records: Records = {}
    # Each worker has one core. JAX has threads, so this process must not fork.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    with multiprocessing.get_context("spawn").Pool() as pool:
        for some in pool.imap(partial(run_one, options, weights, parts), jobs, len(kinds)):
            for name, samples in some.items():
                records.setdefault(name, []).extend(samples)
    return {name: np.stack(samples) for name, samples in records.items()}


def main() -> int:
    # The workers load this file too, and do not need JAX.
    from filter_losses import fit_blend, fit_levels
    from noise_losses import fit_estimator

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("probe", type=Path, help="build/kernels/libprobe.so")
    parser.add_argument("photos", type=Path, help="a folder of clean photographs")
    parser.add_argument("rounds", nargs="+", help=f"for each round, some of {','.join(PARTS)}")
    parser.add_argument("--clips", type=int, default=1500, help="in each round")
    parser.add_argument("--steps", type=int, default=6000, help="of the optimiser")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--output", type=Path, default=Path(__file__).parent.parent / "fitted.cpp")
    options = parser.parse_args()
    rounds = [x.split(",") for x in options.rounds]
    if unknown := {part for parts in rounds for part in parts} - set(PARTS):
        parser.error(f"{', '.join(unknown)} is not one of {', '.join(PARTS)}")

    weights = probe.built_in_weights(options.probe)
    measured: dict[str, np.typing.NDArray[np.generic]] = {}
    for seed, parts in enumerate(rounds, options.seed):
        records = collect(options, weights, parts, seed)
        # What the estimator sees hardly depends on the weights, so earlier rounds count too.
        for name in [x for x in records if x.startswith(("photo", "burst", "clip"))]:
            measured[name] = np.concatenate([measured.get(name, records[name][:0]), records[name]])
        if "estimator" in parts:
            fit_estimator(weights, measured, options.steps)
        if "levels" in parts:
            before, is_new = weights.values.copy(), not weights["levels"][0][0].any()
            fit_levels(weights, records, options.steps)
            # Each output is fitted with the others held, so a whole step overshoots.
            if not is_new:
                weights.values[:] = (before + weights.values) / 2
        if "blend" in parts:
            fit_blend(weights, records, options.steps)
        options.output.write_text(weights.source())
    return 0


if __name__ == "__main__":
    sys.exit(main())
