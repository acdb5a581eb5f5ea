#!/usr/bin/env python3
"""Fits the bases and curves of preset=best, and prints kernels/denoise/bm3d/curves.cpp.

It needs requirements.txt. A step takes 20 ms on a GPU, and seconds on a CPU. --resume
goes on from an earlier fit. Pass the output through clang-format.
"""

import argparse
import re
import sys
from functools import partial
from pathlib import Path
from typing import NamedTuple

import best_model as model
import jax
import jax.numpy as jnp
import numpy as np
import optax
from best_model import Array, Constants
from PIL import Image

# Samples of scikit-image and OpenCV, with their scales: shrinking takes out JPEG's blocks.
PICTURES = [
    *((name + ".png", 1.0) for name in ("astronaut", "brick", "chelsea", "coffee", "coins", "ihc")),
    *((name + ".png", 1.0) for name in ("motorcycle_left", "rubberwhale1")),
    *((name + ".png", 0.6) for name in ("astronaut", "basketball1", "graf1", "motorcycle_right")),
    *((name + ".jpg", 0.6) for name in ("aloeL", "building", "leuvenA")),
    *((name + ".jpg", 0.75) for name in ("aero1", "baboon", "board", "fruits", "squirrel_cls")),
]
CROP, BATCH = 104, 12
LEAST_SIGMA, MOST_SIGMA = 3, 100
STAR_WEIGHT, WALL_WEIGHT = 0.3, 1

DCT = np.cos(np.pi * np.outer(np.arange(8), np.arange(8) + 0.5) / 8)
BIOR = model.wavelet(8, [3, -3, -22, 22, 128, 128, 22, -22, -3, 3])
# What each feature is centred on and stretched by while fitting, so that one step size suits all.
OWN_CENTRES, OWN_STRETCHES = np.array([0.5, 0.5, 0.06]), np.array([0.5, 1, 1])
GROUP_CENTRE, GROUP_STRETCHES = 0.5, np.array([0.5, 0.5, 1, 0.5, 0.5])
# The same for the other weights. The carry is the last of the sums, and each output's bias is last.
BASIS_SCALE, BIAS_SCALE, TABLE_SCALE = 0.05, 0.25, 0.1
SUM_SCALES = np.array([1] * model.UNITS + [3])[:, None]
OUTPUT_SCALES = np.array([[16, 4]] * model.UNITS + [[4, 1]])
WIENER_OUTPUTS = np.array([[0, 0]] * model.UNITS + [[4, 1]])
# A bias is the same at frequency (u, v) as at (v, u), so the source lists one triangle.
TRIANGLE = np.tril_indices(8)


def load_pictures(folders: list[Path]) -> list[Array]:
    files = {path.name: path for folder in folders for path in folder.iterdir()}
    pictures = []
    for name, scale in PICTURES:
        image = Image.open(files[name]).convert("L")
        size = (round(image.width * scale), round(image.height * scale))
        pictures.append(np.array(image.resize(size, Image.Resampling.LANCZOS), np.float32))
    return pictures


def draw_batch(pictures: list[Array], random: np.random.Generator) -> tuple[Array, Array, Array]:
    """The noise is always sigma. Shown weaker noise too, the curves learn to ignore sigma."""
    crops = []
    for i in random.integers(len(pictures), size=BATCH):
        y, x = random.integers(np.array(pictures[i].shape) - CROP)
        crops.append(np.rot90(pictures[i][y : y + CROP, x : x + CROP], int(random.integers(4))))
    clean = np.array(crops)
    spread = (np.arange(BATCH) + random.random(BATCH)) / BATCH
    sigma = LEAST_SIGMA * (MOST_SIGMA / LEAST_SIGMA) ** spread
    noisy = clean + random.normal(size=clean.shape) * sigma[:, None, None]
    return clean, noisy.round().clip(0, 255), sigma


def draw_faint_groups(random: np.random.Generator) -> tuple[Array, Array]:
    """Noisy spectra and their pilots, in sigmas, from a flat area that is nearly clean."""
    count = 32
    noisy, pilot = (
        np.exp(random.uniform(np.log(0.003), np.log(most), (count, 1, 1)))
        * random.normal(size=(count, model.GROUP, 64))
        for most in (0.5, 0.05)
    )
    return noisy, pilot


def leak(constants: Constants, noisy: Array, pilot: Array, sigma: Array) -> Array:
    """The share of faint groups that a pass lets through. Unchecked, it grows from pass to pass."""
    removed, _ = model.follow_curves(constants, noisy, pilot, sigma)
    slots = removed.shape[1]
    left = (noisy[:, :slots] - removed) * (1 - model.IS_MEAN[:slots])
    return ((left**2).mean((1, 2)) / (noisy**2 + pilot**2).mean((1, 2))).mean()


class Drawing(NamedTuple):
    """A picture whose faults would stand out, but are too rare in photographs to count there."""

    clean: Array
    noisy: Array
    sigma: float
    weights: Array  # of each pixel's squared error, beyond the tolerance
    tolerance: float  # in sigmas


def draw_star(random: np.random.Generator) -> Drawing:
    """A point with no match, on a dark ground. What counts is the error round it, not its own."""
    sky = np.ones((64, 64))
    sky[*random.integers(24, 40, size=2)] = random.uniform(180, 254)
    weights = STAR_WEIGHT * np.where(sky > 1, 0.0005, 1)
    return Drawing(sky, sky, random.uniform(6, 14), weights, 0.3)


def draw_wall(random: np.random.Generator) -> Drawing:
    """A flat picture whose noise is a little too strong, so that it often has a blotch.

    The edges count most, because the fewest blocks cover them.
    """
    wall, sigma = np.full((64, 64), 128.0), random.uniform(8, 30)
    noisy = wall + 1.15 * sigma * random.normal(size=wall.shape)
    weights = WALL_WEIGHT * np.pad(np.ones((60, 60)), 2, constant_values=10) / wall.size
    return Drawing(wall, noisy.round().clip(0, 255), sigma, weights, 0.25)


def faults_in(passes: list[Constants], matches: list[bool], drawing: Drawing) -> Array:
    result = model.estimates(passes, matches, drawing.noisy, drawing.sigma)[-1]
    error = jnp.abs(result - drawing.clean) / drawing.sigma
    return (drawing.weights * jnp.maximum(error - drawing.tolerance, 0) ** 2).sum()


def first_guess(random: np.random.Generator) -> Constants:
    """The Wiener gain, on the basis that the pass starts from.

    What slots or frequencies have in common has variables of its own, and so is fitted sooner.
    """
    sums = (2, model.UNITS + 1)
    is_unit = (np.arange(model.UNITS + 1) < model.UNITS)[:, None]
    return {
        "basis": np.zeros((7, 8)),
        "synthesis": np.zeros((7, 8)),
        "own": random.normal(0, 0.35, (2, model.UNITS, model.OWN_FEATURES)),
        "group": random.normal(0, 0.35, (*sums, model.GROUP_FEATURES)) * is_unit,
        "bias": random.normal(0, 0.35, (*sums, 1)) * is_unit,
        "by_frequency": np.zeros((*sums, 8, 8)),
        "per_log_sigma": np.zeros(sums),
        "outputs": np.zeros((model.UNITS + 1, 2)),
        "slot_outputs": np.zeros((model.SHRUNK, model.UNITS + 1, 2)),
    }


def plain_basis(index: int, count: int) -> Array:
    # Unlike bases in turn leave unlike errors, which the next pass can tell from the picture.
    basis = BIOR if index == 0 or (count - index) % 2 == 0 else DCT
    return basis / np.linalg.norm(basis, axis=1, keepdims=True)


def changed(rows: Array, change: Array) -> Array:
    """The first row stays flat, and the others go on summing to zero."""
    return rows + BASIS_SCALE * jnp.pad(change - change.mean(1, keepdims=True), ((1, 0), (0, 0)))


def centring(own: Array, group: Array) -> Array:
    """What each sum's bias takes away to centre its features."""
    return (jnp.pad(own @ OWN_CENTRES, ((0, 0), (0, 1))) + GROUP_CENTRE * group.sum(-1))[..., None]


def constants_of(variables: list[Constants]) -> list[Constants]:
    passes = []
    for i, of in enumerate(variables):
        basis = changed(plain_basis(i, len(variables)), of["basis"])
        basis /= jnp.linalg.norm(basis, axis=1, keepdims=True)
        own, group = of["own"] * OWN_STRETCHES, of["group"] * GROUP_STRETCHES * SUM_SCALES
        table = (of["by_frequency"] + of["by_frequency"].mT).reshape(2, -1, 64)
        biases = (TABLE_SCALE * table + BIAS_SCALE * of["bias"]) * SUM_SCALES
        passes.append(
            {
                "basis": basis,
                "synthesis": changed(jnp.linalg.inv(basis).T, of["synthesis"]),
                "own": own,
                "group": group,
                "outputs": (of["outputs"] + of["slot_outputs"] / 2) * OUTPUT_SCALES
                + WIENER_OUTPUTS,
                "by_frequency": biases - centring(own, group),
                "per_log_sigma": of["per_log_sigma"] * BIAS_SCALE * SUM_SCALES.T,
            }
        )
    return passes


def read_curves(numbers: Array) -> Constants:
    """The variables of one pass's curves."""
    guess = first_guess(np.random.default_rng(0))
    shapes = [guess[name].shape for name in ("own", "group", "slot_outputs")]
    *parts, rest = np.split(numbers, np.cumsum([np.prod(shape) for shape in shapes]))
    own, group, outputs = (part.reshape(shape) for part, shape in zip(parts, shapes, strict=True))
    biases = rest.reshape(2, model.UNITS + 1, -1)
    triangle = (biases[..., :-1] + centring(own, group)) / (2 * TABLE_SCALE * SUM_SCALES)
    table = np.zeros_like(guess["by_frequency"])
    table[..., *TRIANGLE] = table[..., *TRIANGLE[::-1]] = triangle
    return guess | {
        "own": own / OWN_STRETCHES,
        "group": group / (GROUP_STRETCHES * SUM_SCALES),
        "bias": np.zeros_like(guess["bias"]),
        "by_frequency": table,
        "per_log_sigma": biases[..., -1] / (BIAS_SCALE * SUM_SCALES.T),
        "slot_outputs": 2 * (outputs - WIENER_OUTPUTS) / OUTPUT_SCALES,
    }


def read_variables(source: Path) -> list[Constants]:
    """Undoes print_source() and constants_of()."""
    texts = source.read_text().split(".matches")[1:]
    variables = []
    for i, text in enumerate(texts):
        numbers = np.array(re.findall(r"-?\d+\.\d+", text), float)
        basis, synthesis = numbers[:128].reshape(2, 8, 8)
        own = read_curves(numbers[128:]) if i > 0 else first_guess(np.random.default_rng(0))
        own["basis"] = (basis - plain_basis(i, len(texts)))[1:] / BASIS_SCALE
        own["synthesis"] = (synthesis - np.linalg.inv(basis).T)[1:] / BASIS_SCALE
        variables.append(own)
    return variables


def fit(
    pictures: list[Array], matches: list[bool], steps: int, earlier: list[Constants] | None
) -> list[Constants]:
    def error(
        passes: list[Constants], faint: Array, clean: Array, noisy: Array, sigma: Array
    ) -> Array:
        results = model.estimates(passes, matches, noisy, sigma)
        first, last = (((results[i] - clean) ** 2).mean() for i in (0, -1))
        leaks = sum(leak(constants, faint[0], faint[1], sigma) for constants in passes[1:])
        # The first pass counts a little, being the result of estimate=basic.
        return (last + 0.05 * first) / sigma**1.2 + 0.1 * leaks

    def loss(variables: list[Constants], drawn: Drawing, *batch: Array) -> Array:
        passes = constants_of(variables)
        errors = jax.vmap(error, (None, None, 0, 0, 0))(passes, *batch)
        faults = jax.vmap(partial(faults_in, passes, matches))(drawn)
        return errors.mean() + faults.sum()

    peak = 0.005 if earlier else 0.025
    rate = optax.warmup_cosine_decay_schedule(0, peak, steps // 20 + 1, steps + 1)
    optimiser = optax.chain(optax.clip_by_global_norm(0.3), optax.adam(rate, b2=0.98))

    def step(variables: list[Constants], state: Array, *batch: Array) -> tuple[Array, Array]:
        change, state = optimiser.update(jax.grad(loss)(variables, *batch), state)
        return optax.apply_updates(variables, change), state

    compiled_step = jax.jit(step)
    random = np.random.default_rng(0)
    variables = jax.tree.map(jnp.asarray, earlier or [first_guess(random) for _ in matches])
    state = optimiser.init(variables)
    for _ in range(steps):
        drawings = [draw(random) for draw in (draw_star, draw_star, draw_wall)]
        drawn = jax.tree.map(lambda *parts: np.array(parts), *drawings)
        batch = (drawn, draw_faint_groups(random), *draw_batch(pictures, random))
        variables, state = compiled_step(variables, state, *batch)
    return constants_of(variables)


def braced(value: Array) -> str:
    if isinstance(value, list) or np.ndim(value) > 0:
        return "{" + ", ".join(braced(item) for item in value) + "}"
    return f"{float(value):.4f}"


def print_source(passes: list[Constants], matches: list[bool]) -> None:
    print(
        '// Written by kernels/denoise/fit/curves.py.\n#include "kernels/denoise/bm3d/curves.h"\n'
    )
    print("namespace cudafilters::denoise::bm3d {\n")
    print("std::span<const LearnedPass, kMaxPasses> learned_passes() {")
    print("static constexpr LearnedPass kPasses[] = {")
    for i, (own, again) in enumerate(zip(passes, matches, strict=True)):
        fields = [f".matches = {str(again).lower()}"]
        fields += [f".{name} = {braced(own[name])}" for name in ("basis", "synthesis")]
        triangles = own["by_frequency"].reshape(2, -1, 8, 8)[..., *TRIANGLE]
        biases = [
            [list(bias) for bias in zip(*curve, strict=True)]
            for curve in zip(triangles, own["per_log_sigma"], strict=True)
        ]
        curves = [[own["own"], own["group"], own["outputs"]], biases]
        fields.append(f".curves = {braced(curves if i > 0 else [])}")
        print("{" + ", ".join(fields) + "},")
    print("};\nreturn kPasses;\n}\n\n}  // namespace cudafilters::denoise::bm3d")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path, help="that hold the pictures")
    parser.add_argument("--matches", default="10100", help="for each pass, 1 if it matches anew")
    parser.add_argument("--steps", type=int, default=2300)
    parser.add_argument("--resume", type=Path, help="a curves.cpp with the same passes")
    options = parser.parse_args()
    matches = [digit == "1" for digit in options.matches]
    try:
        pictures = load_pictures(options.folders)
    except KeyError as name:
        sys.exit(f"{name} is in none of the folders; see docs/performance.md")
    earlier = read_variables(options.resume) if options.resume else None
    print_source(fit(pictures, matches, options.steps, earlier), matches)


if __name__ == "__main__":
    main()
