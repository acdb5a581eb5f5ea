#!/usr/bin/env python3
"""Fits the bases and curves of preset=best, and prints kernels/bm3d/fitted.cpp.

It needs jax, optax and pillow, and takes a minute on a GPU. Pass the output through
clang-format.
"""

import argparse
import sys
from pathlib import Path

import jax
import jax.numpy as jnp
import model
import numpy as np
import optax
from model import Array, Constants
from PIL import Image

# Samples of scikit-image and OpenCV, with their scales: shrinking takes out JPEG's blocks.
PICTURES = [
    *((name + ".png", 1.0) for name in ("astronaut", "brick", "chelsea", "coffee", "coins", "ihc")),
    *((name + ".png", 1.0) for name in ("motorcycle_left", "rubberwhale1")),
    *((name + ".png", 0.6) for name in ("astronaut", "basketball1", "graf1", "motorcycle_right")),
    *((name + ".jpg", 0.6) for name in ("aloeL", "building", "leuvenA")),
    *((name + ".jpg", 0.75) for name in ("aero1", "baboon", "board", "fruits", "squirrel_cls")),
]
CROP, BATCH = 104, 6
LEAST_SIGMA, MOST_SIGMA = 3, 100

DCT = np.cos(np.pi * np.outer(np.arange(8), np.arange(8) + 0.5) / 8)
BIOR = model.wavelet(8, [3, -3, -22, 22, 128, 128, 22, -22, -3, 3])
# What each feature is centred on and stretched by while fitting, so that one step size suits all.
CENTRES = np.array([0.5, 0.5, 0.06, 0.5, 0.5, 0.5, 0.5, 0.5, 0.5, 0, 0, 0])
STRETCHES = np.array([2, 4, 4, 2, 2, 4, 2, 2, 2, 1, 1, 1])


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


def first_guess(random: np.random.Generator) -> Constants:
    """The Wiener gain, on the basis that the pass starts from."""
    return {
        "basis": np.zeros((7, 8)),
        "inputs": random.normal(0, 0.35, (2, model.UNITS, len(CENTRES))),
        "outputs": np.zeros((2, model.UNITS, 2)),
        "base": np.zeros((2, 2)),
    }


def constants_of(variables: list[Constants]) -> list[Constants]:
    passes = []
    for i, own in enumerate(variables):
        # Unlike bases in turn leave unlike errors, which the next pass can tell from the picture.
        start = BIOR if i == 0 or (len(variables) - i) % 2 == 0 else DCT
        change = own["basis"] - own["basis"].mean(1, keepdims=True)
        basis = start / np.linalg.norm(start, axis=1, keepdims=True)
        basis = basis + 0.05 * jnp.pad(change, ((1, 0), (0, 0)))
        inputs = own["inputs"] * STRETCHES / 4
        passes.append(
            {
                "basis": basis / jnp.linalg.norm(basis, axis=1, keepdims=True),
                "inputs": inputs.at[..., -1].add(-inputs @ CENTRES),
                "outputs": own["outputs"] * np.array([16, 4]),
                "base": (1 + own["base"]) * np.array([4, 1]),
            }
        )
    return passes


def fit(pictures: list[Array], matches: list[bool], steps: int) -> list[Constants]:
    def error(
        passes: list[Constants], faint: Array, clean: Array, noisy: Array, sigma: Array
    ) -> Array:
        results = model.estimates(passes, matches, noisy, sigma)
        first, last = (((results[i] - clean) ** 2).mean() for i in (0, -1))
        leaks = sum(leak(constants, faint[0], faint[1], sigma) for constants in passes[1:])
        # The first pass counts a little, being the result of estimate=basic.
        return (last + 0.05 * first) / sigma**1.2 + 0.1 * leaks

    def loss(variables: list[Constants], *batch: Array) -> Array:
        return jax.vmap(error, (None, None, 0, 0, 0))(constants_of(variables), *batch).mean()

    rate = optax.warmup_cosine_decay_schedule(0, 0.025, steps // 20 + 1, steps + 1)
    optimiser = optax.chain(optax.clip_by_global_norm(0.3), optax.adam(rate, b2=0.98))
    gradient = jax.jit(jax.grad(loss))
    update = jax.jit(optimiser.update)
    apply = jax.jit(optax.apply_updates)
    random = np.random.default_rng(0)
    variables = jax.tree.map(jnp.asarray, [first_guess(random) for _ in matches])
    state = optimiser.init(variables)
    for _ in range(steps):
        batch = (draw_faint_groups(random), *draw_batch(pictures, random))
        change, state = update(gradient(variables, *batch), state)
        variables = apply(variables, change)
    return constants_of(variables)


def braced(value: Array) -> str:
    if isinstance(value, list) or np.ndim(value) > 0:
        return "{" + ", ".join(braced(item) for item in value) + "}"
    return f"{float(value):.4f}"


def print_source(passes: list[Constants], matches: list[bool]) -> None:
    print('// Written by tests/bench/fit/fit.py.\n#include "kernels/bm3d/fitted.h"\n')
    print("namespace cudafilters::bm3d {\n\nstd::span<const FittedPass> fitted_passes() {")
    print("static constexpr FittedPass kPasses[] = {")
    ends = np.cumsum([model.OWN_FEATURES, model.GROUP_FEATURES])
    for i, (own, again) in enumerate(zip(passes, matches, strict=True)):
        fields = [f".matches = {str(again).lower()}", f".basis = {braced(own['basis'])}"]
        curves = [
            [[[*np.split(x, ends), y] for x, y in zip(inputs, outputs, strict=True)], base]
            for inputs, outputs, base in zip(
                own["inputs"], own["outputs"], own["base"], strict=True
            )
        ]
        fields.append(f".curves = {braced(curves if i > 0 else [])}")
        print("{" + ", ".join(fields) + "},")
    print("};\nreturn kPasses;\n}\n\n}  // namespace cudafilters::bm3d")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path, help="that hold the pictures")
    parser.add_argument("--matches", default="10100", help="for each pass, 1 if it matches anew")
    parser.add_argument("--steps", type=int, default=2300)
    options = parser.parse_args()
    matches = [digit == "1" for digit in options.matches]
    try:
        pictures = load_pictures(options.folders)
    except KeyError as name:
        sys.exit(f"{name} is in none of the folders; see docs/performance.md")
    print_source(fit(pictures, matches, options.steps), matches)


if __name__ == "__main__":
    main()
