"""preset=best on one square grey picture, written so that JAX can differentiate it.

tests/reference is the specification. This leaves out what does not move the fit: how ties between
matches fall, and the rounding of weights.
"""

from typing import Any, TypeAlias

import jax
import jax.numpy as jnp
import numpy as np

Array: TypeAlias = Any
Constants: TypeAlias = dict[str, Array]

STEP, GROUP = 4, 16
# The side of the search area and the shift of the grid, in the first matching and in later ones.
FIRST_SEARCH, LATER_SEARCH = (32, 0), (48, 2)
RETURNED = GROUP // 2
SHRUNK = RETURNED + 1
UNITS, OWN_FEATURES, GROUP_FEATURES = 4, 3, 5
IS_FLAT = 1.0 * (np.arange(64) == 0)
IS_MEAN = np.outer(np.arange(GROUP) == 0, IS_FLAT)
KAISER = np.outer(np.kaiser(8, 2), np.kaiser(8, 2)).ravel()


def wavelet(size: int, low_pass: list[int]) -> Array:
    details: list[Array] = []
    means = np.eye(size)
    while len(means) > 1:
        details.insert(0, means[0::2] - means[1::2])
        lead = len(low_pass) // 2 - 1
        shifted = [np.roll(means, lead - i, 0)[::2] for i in range(len(low_pass))]
        means = np.tensordot(low_pass, shifted, 1)
    matrix = np.vstack([means, *details])
    return matrix / np.linalg.norm(matrix, axis=1, keepdims=True)


HAAR = wavelet(GROUP, [1, 1])


def blocks_of(picture: Array) -> Array:
    count = len(picture) - 7
    runs = jnp.stack([picture[:, x : x + count] for x in range(8)], -1)
    return jnp.stack([runs[y : y + count] for y in range(8)], -2).reshape(-1, 64)


def overlap(blocks: Array, side: int) -> Array:
    blocks = blocks.reshape(side - 7, side - 7, 8, 8)
    runs: Array = sum(jnp.pad(blocks[:, :, y], ((y, 7 - y), (0, 0), (0, 0))) for y in range(8))
    return sum(jnp.pad(runs[..., x], ((0, 0), (x, 7 - x))) for x in range(8))


def find_groups(picture: Array, area: int, shift: int) -> Array:
    """Each group's blocks, as indices into blocks_of()."""
    positions = len(picture) - 7
    count = -(-(positions - 1) // STEP) + 1
    index = np.arange(-(-count // 4) * 4).reshape(-1, 4)
    along = np.minimum(index * STEP + shift * (index > 0), positions - 1)
    starts = np.clip(index[:, 0] * STEP - ((area - 3 * STEP) // 2 & ~1), 0, positions - area)
    u, v = np.meshgrid(np.arange(area), np.arange(area))
    classes = (v + u // 8) % 4 * 8 + (u + v // 8 * 2) % 8
    by_class = (v * positions + u).ravel()[np.argsort(classes.ravel())]
    candidates = jnp.asarray(np.add.outer(starts * positions, starts).reshape(-1, 1)) + by_class
    references = (along[:, None, :, None] * positions + along[None, :, None, :]).reshape(-1, 16)

    guide = blocks_of(jnp.floor(jnp.clip(jax.lax.stop_gradient(picture), 0, 255) / 2) - 64)
    correlation = jnp.einsum("crk,cnk->crn", guide[references], guide[candidates])
    distance = (guide**2).sum(1)[candidates][:, None] - 2 * correlation
    distance = jnp.where(candidates[:, None] == references[..., None], -1e9, distance)
    distance = distance.reshape(len(references), 16, 32, -1)
    places = jnp.broadcast_to(candidates.reshape(len(references), 1, 32, -1), distance.shape)
    winners = jnp.take_along_axis(places, distance.argmin(-1)[..., None], -1)[..., 0]
    groups = jnp.take_along_axis(winners, jnp.argsort(distance.min(-1))[..., :GROUP], -1)
    exists = (index < count)[:, None, :, None] & (index < count)[None, :, None, :]
    return groups.reshape(-1, GROUP)[np.flatnonzero(exists)]


def threshold(noisy: Array) -> tuple[Array, Array]:
    """The removed noise, and the sum of the squared gains. A smooth step lends its gradient."""
    smooth = jax.nn.sigmoid(6 * (jnp.abs(noisy) - 2.8))
    gain = smooth + jax.lax.stop_gradient((jnp.abs(noisy) > 2.8) - smooth)
    gain = gain * (1 - IS_MEAN) + IS_MEAN
    return noisy * (1 - gain), (gain**2).sum((1, 2))


def follow_curves(
    constants: Constants, noisy: Array, pilot: Array, sigma: Array
) -> tuple[Array, Array]:
    """kernels/denoise/bm3d/curves.h explains the features."""
    residual = (noisy - pilot) / 4
    pilot = pilot * (1 - IS_MEAN)
    p, q = pilot[:, :SHRUNK], residual[:, :SHRUNK]
    r = 1 / (1 + p**2) * (1 - IS_MEAN[:SHRUNK])
    kept = ((1 - r) ** 2).sum((1, 2))
    pilot_power, residual_power = ((x[:, 1:] ** 2).mean(1)[:, None] for x in (pilot, residual))
    ratios = (4 * pilot_power, 50 * pilot_power, 16 * residual_power, pilot[:, :1] ** 2 / 8)
    group = [1 / (1 + ratio) for ratio in (*ratios, kept[:, None, None] / 8)]
    own = [r, jnp.clip(q * p * r + 0.5, 0, 1), jnp.minimum(q * q, 1)]
    curve = np.minimum(np.arange(SHRUNK), 1)

    def weighted(weights: Array, features: list[Array]) -> Array:
        return sum(weights[curve, i, None] * feature for i, feature in enumerate(features))

    log_sigma = jnp.log(jnp.clip(sigma, 2, 100) / 25)
    biases = constants["by_frequency"] + constants["per_log_sigma"][..., None] * log_sigma
    *sums, carry = (
        biases[curve, i] + weighted(constants["group"][:, i], group) for i in range(UNITS + 1)
    )
    units = [jnp.clip(x + weighted(constants["own"][:, i], own), 0, 1) for i, x in enumerate(sums)]
    a, b = (
        sum(constants["outputs"][:, i, which, None] * unit for i, unit in enumerate([*units, 1]))
        for which in (0, 1)
    )
    return r * (a * q + b * p) + carry * q, kept


# The kernels' Haar transform works in place. These are their slots' rows of HAAR.
SLOTS = [0] + [(GROUP + i) // (2 * (i & -i)) for i in range(1, GROUP)]


def run_pass(
    constants: Constants, noisy: Array, pilot: Array, groups: Array, sigma: Array
) -> Array:
    """Pictures are in units of sigma. The first pass has no pilot."""
    across, basis = HAAR[SLOTS], constants["basis"]

    def spectrum(picture: Array) -> Array:
        flat = jnp.dot(blocks_of(picture), jnp.kron(basis, basis).T, precision="highest")
        return jnp.einsum("sb,gbk->gsk", across, flat[groups], precision="highest")

    if pilot is None:
        removed, kept = threshold(spectrum(noisy))
    else:
        removed, kept = follow_curves(constants, spectrum(noisy), spectrum(pilot), sigma)
    returned = groups if pilot is None else groups[:, :RETURNED]
    weight = kept[:, None] ** -0.5
    back = across[: removed.shape[1], : returned.shape[1]]
    blocks = jnp.einsum("sb,gsk->gbk", back, removed) * weight[..., None]
    synthesis = constants["synthesis"].T
    sums = jnp.zeros(((len(noisy) - 7) ** 2, 64)).at[returned].add(blocks)
    weights = jnp.zeros(len(sums)).at[returned].add(weight)[:, None]
    sums = sums @ jnp.kron(synthesis, synthesis).T
    return noisy - overlap(sums * KAISER, len(noisy)) / overlap(weights * KAISER, len(noisy))


def estimates(
    passes: list[Constants], matches: list[bool], noisy: Array, sigma: Array
) -> list[Array]:
    """The picture after each pass."""
    overshoot = jnp.minimum(0.5 * sigma, 64) * (1.0 * (noisy == 255) - (noisy == 0))
    scaled = (noisy + overshoot - 128) / sigma
    pictures, pilot, groups = [noisy], None, None
    for constants, again in zip(passes, matches, strict=True):
        if again:
            groups = find_groups(pictures[-1], *(FIRST_SEARCH if pilot is None else LATER_SEARCH))
        pilot = run_pass(constants, scaled, pilot, groups, sigma)
        pictures.append(pilot * sigma + 128)
    return pictures[1:]
