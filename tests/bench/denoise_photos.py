#!/usr/bin/env python3
"""Prints what the filters add to the time that cudafilters-denoise takes for a folder of JPEGs.

With --pairs, it prints the quality of its results instead.
"""

import argparse
import os
import statistics
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image
from report import ROOT, row, run, table

PROGRAM = os.environ.get("DENOISE", ROOT / "build/tools/denoise/cudafilters-denoise")
DIFFERENT_PICTURES = 4
WITHOUT_FILTERS = ("--set=cudabm3d.strength=0", "--set=gpu=none")


def make_photographs(folder: Path, count: int, width: int, height: int) -> None:
    """Blotches and grain, coded as a phone does. Every fourth is a portrait."""
    rng = np.random.default_rng(1)
    folder.mkdir()
    for i in range(count):
        path = folder / f"{i}.jpg"
        if i >= DIFFERENT_PICTURES:
            path.hardlink_to(folder / f"{i % DIFFERENT_PICTURES}.jpg")
            continue
        size = (height, width) if i == 3 else (width, height)
        blotches = Image.fromarray(rng.integers(30, 226, (96, 96, 3), np.uint8))
        noisy = np.asarray(blotches.resize(size)) + rng.normal(0, 5, (size[1], size[0], 3))
        Image.fromarray(noisy.clip(0, 255).astype(np.uint8)).save(path, quality=95, subsampling=2)


def seconds_for(source: Path, *flags: str) -> float:
    with tempfile.TemporaryDirectory() as output:
        start = time.perf_counter()
        run([PROGRAM, *flags, source, output])
        return time.perf_counter() - start


def print_speed(count: int, size: str, repeats: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        source = Path(scratch, "photographs")
        make_photographs(source, count, *map(int, size.split("x")))
        # The two alternate, so that a change in the machine's load reaches both.
        times = [
            (seconds_for(source, *WITHOUT_FILTERS), seconds_for(source)) for _ in range(repeats)
        ]
    unfiltered, filtered = map(statistics.median, zip(*times, strict=True))
    title = f"{count} JPEGs of {size} on {len(os.sched_getaffinity(0))} cores"
    table(title, "decoding and encoding, s", "with the filters, s", "ratio; the target is 1.10")
    row(f"{unfiltered:.2f}", f"{filtered:.2f}", f"{filtered / unfiltered:.2f}")


def psnr_of(path: Path, truth: Path) -> float:
    one, other = (np.asarray(Image.open(x).convert("RGB"), float) for x in (path, truth))
    return float(10 * np.log10(255**2 / np.mean((one - other) ** 2)))


def print_quality(folders: list[Path]) -> None:
    table("PSNR in RGB, dB", "", "pictures", "noisy", "denoised")
    for folder in folders:
        scores = []
        with tempfile.TemporaryDirectory() as output:
            for noisy in sorted(folder.glob("*_real.*")):
                run([PROGRAM, noisy, output])
                truth = noisy.with_name(noisy.name.replace("_real", "_mean"))
                scores.append([psnr_of(x, truth) for x in (noisy, Path(output, noisy.name))])
        row(folder.name, len(scores), *(f"{x:.2f}" for x in np.mean(scores, axis=0)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("--size", default="4000x3000")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--pairs", type=Path, nargs="+", help="folders of *_real.* and *_mean.*")
    options = parser.parse_args()
    if options.pairs:
        print_quality(options.pairs)
    else:
        print_speed(options.count, options.size, options.repeats)


if __name__ == "__main__":
    main()
