"""Fits the perceptrons that steer the filters and the blend, to the errors of trials.py."""

import jax
import jax.numpy as jnp
import numpy as np
from training import Array, Batch, Functions, train
from trials import COARSE_SHARES, FINE_FACTORS, FLATTENINGS, LOG_MERGE_FACTORS, MAX_BOOST
from weights import Weights

CONTEXT_FEATURES = 17  # They come first. The last two are 1 within a shot, and 1 for chroma.
# The weights of the errors over all samples, moving ones, edges and small things.
IMPORTANCE = np.array([1, 0.16, 0.02, 0.45])
# Each has this much more weight where it is worse than the input's.
HARM = np.array([1.5, 1.8, 0.3, 0.2])
FLICKER_IMPORTANCE = 0.25
CHROMA_IMPORTANCE = 0.3
USUAL_FLATTENING = 0.65
# A squared error below this cannot be seen.
INVISIBLE = 1.5
# The products of the blend's five terms are symmetric, so these are enough.
PAIRS = np.triu_indices(5)


def picture_loss(errors: Array, noisy: Array) -> Array:
    """The arguments end in the four mean squared errors of a frame."""
    change = jnp.log((errors.clip(0) + INVISIBLE) / (noisy + INVISIBLE))
    return (IMPORTANCE * change + HARM * jax.nn.softplus(change * 40) / 40).sum(-1)


def weighted_mean(losses: Array, features: Array) -> Array:
    return (losses * jnp.where(features[:, 0, CONTEXT_FEATURES - 1], CHROMA_IMPORTANCE, 1)).mean()


def interpolated(errors: Array, grid: Array, values: Array) -> Array:
    """Sums a frame's errors, each at its region's value on a Catmull-Rom spline."""
    place = jnp.interp(values, grid, jnp.arange(1.0, len(grid) + 1))
    errors = jnp.pad(errors, [(0, 0)] * 3 + [(1, 1)], "reflect", reflect_type="odd")
    gap = jnp.abs(place[..., None] - jnp.arange(len(grid) + 2))
    taps = jnp.where(
        gap < 1,
        (1.5 * gap - 2.5) * gap**2 + 1,
        jnp.where(gap < 2, -0.5 * (gap - 1) * (gap - 2) ** 2, 0),
    )
    return (errors * taps[:, :, None]).sum((1, 3))


def levels_loss(functions: Functions, batch: Batch) -> Array:
    shape = functions["shape"](batch["features"][:, :1, :CONTEXT_FEATURES])
    levels = functions["levels"](batch["features"])
    boost = shape[..., 0].clip(-3, np.log(MAX_BOOST))
    chosen = {
        "fine": (FINE_FACTORS, jnp.exp(boost) * jax.nn.sigmoid(levels[..., 1])),
        "coarse": (COARSE_SHARES, jax.nn.sigmoid(levels[..., 2])),
        "merge": (LOG_MERGE_FACTORS, levels[..., 0]),
        "flattening": (FLATTENINGS, jax.nn.sigmoid(shape[..., 1])),
    }
    losses = sum(
        picture_loss(interpolated(batch[name], *x), batch["noisy"]) for name, x in chosen.items()
    )
    # Each trial moves one output alone, but the flattening and the fine factor both add strength.
    # In video they would overshoot together, so the flattening is held near one value.
    continues = batch["features"][:, 0, CONTEXT_FEATURES - 2]
    losses += continues * (chosen["flattening"][1][:, 0] - USUAL_FLATTENING) ** 2
    # The boost should be no higher than its regions need, because it lowers BM3D's precision. The
    # other terms keep outputs from straying to where they have no gradient.
    strays = jax.nn.relu(jnp.abs(levels[..., 0]) - LOG_MERGE_FACTORS[-1]).mean(1) + jax.nn.relu(
        jnp.abs(shape[:, 0, 0] + 0.8) - 2.2
    )
    return weighted_mean(
        losses + 0.004 * boost[:, 0] + 0.05 * strays + 1e-4 * (levels**2).mean((1, 2)),
        batch["features"],
    )


def blend_loss(functions: Functions, batch: Batch) -> Array:
    logits = functions["blend"](batch["features"])
    shares = jax.nn.sigmoid(logits)
    removed = shares[..., :1]
    factors = jnp.concatenate(
        [jnp.ones_like(removed), removed, (1 - removed) * shares[..., 1:]], -1
    )
    pairs = factors[..., PAIRS[0]] * factors[..., PAIRS[1]] * np.where(PAIRS[0] == PAIRS[1], 1, 2)
    errors = jnp.einsum("fmp,fp->fm", batch["products"], pairs.reshape(len(pairs), -1))
    flicker = jnp.log(errors[:, 4].clip(0) + INVISIBLE / 3)
    losses = picture_loss(errors[:, :4], batch["noisy"]) + FLICKER_IMPORTANCE * flicker
    return weighted_mean(losses + 1e-4 * (logits**2).mean((1, 2)), batch["features"])


def fields(records: Batch, group: str) -> Batch:
    return {name.split()[1]: x for name, x in records.items() if name.startswith(group)}


def fit_levels(weights: Weights, records: Batch, steps: int) -> None:
    data = fields(records, "levels")
    inputs = {"shape": data["features"][:, 0, :CONTEXT_FEATURES], "levels": data["features"][:, :8]}
    # The shape has only one sample a frame to learn from, so it needs a stronger decay.
    train(weights, inputs, levels_loss, data, 96, steps, decay=0.12)


def fit_blend(weights: Weights, records: Batch, steps: int) -> None:
    data = fields(records, "blend")
    products = data["products"][..., PAIRS[0], PAIRS[1]].swapaxes(1, 2)
    data["products"] = products.reshape(*products.shape[:2], -1)
    train(weights, {"blend": data["features"][:, :8]}, blend_loss, data, 96, steps, decay=0.04)
