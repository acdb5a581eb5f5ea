"""Fits the estimator's perceptrons to the true noise. The formulas are those of noise/fit.h and
noise/track.h."""

import jax
import jax.numpy as jnp
import numpy as np
import optax
from footage import BURST_FRAMES, CLIP_FRAMES
from probe import SUMMARY
from training import Array, Batch, Functions, perceptron, train
from weights import Weights

# These repeat tuning.h.
MAX_LOG_GAIN, MAX_LEVEL_FUNCTION, MIN_TRACKING_RATE, REPEAT_SHARE = 1.5, 2.5, 0.05, 0.99

DIAGONALS = np.add.outer(np.arange(8), np.arange(8)).ravel()
FROM_KNOTS = np.stack([np.interp(DIAGONALS, [0, 1, 3, 7, 15], x) for x in np.eye(5)], 1)
BANDS = np.stack([np.digitize(DIAGONALS, [1, 3, 5, 8]) == x for x in range(1, 5)], 1)
BANDS = BANDS / BANDS.sum(0)
# Each diagonal counts the same, but for the highest, which hold little of any picture.
IMPORTANCE = np.where(DIAGONALS > 8, 0.4, 1) / np.bincount(DIAGONALS)[DIAGONALS]
IMPORTANCE /= IMPORTANCE.sum()
# An error matters little where sigma is below this many levels.
NEGLIGIBLE = 0.3
# Too high a level loses detail for good, and too low a one only leaves noise.
EXCESS_COST = 1.4


def evidence(records: Batch, group: str, frames: int) -> Batch:
    """Arrays by footage, frame and channel."""
    summary = records[f"{group} summary"].view(SUMMARY)[..., 0]
    of, is_cut = summary["of"], records[f"{group} is_cut"]
    by_channel = np.ones(3, bool)
    continues = ~is_cut[:, None] & by_channel

    def with_difference(field: str) -> Array:
        """At a cut, the frame stands in for the difference."""
        values = of[field]
        return np.where(continues[..., None, None, None], values, values[..., :1, :])

    features = records[f"{group} features"]
    arrays = {
        "features": np.where(continues[..., None], features[:, :, 1], features[:, :, 0]),
        "cut features": features[:, 0, 1],
        "spectra": with_difference("spectrum").astype(np.float16),
        "levels": with_difference("level_function")[:, :, :2].reshape(-1, 3, 4, 8),
        "white": of["bands"][..., 0, 0, 3],
        "lows": of["bands"][..., :2, :, 1].reshape(-1, 3, 4)[..., [0, 1, 3]],
        "changes": np.stack(
            [
                of["repeats"][..., 1, 1],
                of["dispersions"][..., 1, 1, 1],
                0 * continues + np.array([0, 1, 1]),
            ],
            -1,
        ),
        "truth": records[f"{group} truth"],
        "continues": continues,
        "is_repeat": (of["repeats"][:, :1, :2, 1] > REPEAT_SHARE).all(-1) & by_channel,
        "weight": (summary["flat_patches"] > 0)
        * (of["bands"][..., 0, 0, 1] > np.log(0.002))
        * np.array([1, 0.4, 0.4])
        * np.where(records[f"{group} is_white"], 2.5, 1)[:, None],
    }
    return {name: x.reshape(-1, frames, *x.shape[1:]) for name, x in arrays.items()}


def mixture(outputs: Array, candidates: list[Array]) -> Array:
    at = jnp.einsum("fk,...kc->...cf", FROM_KNOTS, outputs.reshape(*outputs.shape[:-1], 5, -1))
    mean = (jax.nn.softmax(at[..., :-1, :], -2) * jnp.stack(candidates, -2)).sum(-2)
    return mean + at[..., -1, :].clip(-8, MAX_LOG_GAIN)


def model_of(outputs: Array, batch: Batch) -> Array:
    """The values of a NoiseModel."""
    spectra = batch["spectra"][..., np.arange(64).clip(1)].astype(jnp.float32)
    flat = spectra[..., 0, 0, :]
    others = [
        spectra[..., 0, 1, :],
        spectra[..., 1, 0, :],
        spectra[..., 1, 1, :],
        batch["white"][..., None],
    ]
    fine = mixture(outputs[..., :30], [flat, *(jnp.clip(x, flat - 3, flat + 3) for x in others)])
    base = jnp.broadcast_to(fine[..., 1:2] - np.log(4), fine.shape)
    coarse = mixture(
        outputs[..., 30:50],
        [base, *(spectra[..., 2, i, :].clip(base - 3, base + 3) for i in range(2))],
    )
    limit = np.log(MAX_LEVEL_FUNCTION)
    level = (outputs[..., 50:54, None] * batch["levels"]).sum(-2).clip(-limit, limit)
    return jnp.concatenate([fine, coarse, level, outputs[..., 54:55].clip(-4, 1)], -1)


def spectrum_error(logs: Array, truth: Array, negligible: float) -> Array:
    gap = jnp.log(jnp.exp(logs) + negligible) - jnp.log(truth + negligible)
    return (jnp.maximum(EXCESS_COST * gap, -gap) * IMPORTANCE).sum(-1)


def model_errors(model: Array, truth: Array) -> tuple[Array, Array]:
    """That of the fine spectrum, and that of the whole model."""
    fine = spectrum_error(model[..., :64], truth[..., :64], NEGLIGIBLE)
    coarse = spectrum_error(model[..., 64:128], truth[..., 64:128], NEGLIGIBLE / 2)
    level = (
        jnp.abs(model[..., 128:136] - jnp.log(truth[..., 128:136].clip(0.3, 3))) * truth[..., 136:]
    ).sum(-1)
    return fine, fine + 0.3 * coarse + 0.5 * level * (truth[..., 1] > 1)


def noise_loss(functions: Functions, batch: Batch) -> Array:
    outputs = functions["noise"](batch["features"])
    fine, whole = model_errors(model_of(outputs, batch), batch["truth"])
    # This is least where the uncertainty is the log of the mean error.
    uncertainty = outputs[..., 54]
    doubt = uncertainty + jax.lax.stop_gradient(fine + 0.02) * jnp.exp(-uncertainty)
    return ((whole + 0.03 * doubt) * batch["weight"]).mean()


def rate_features(running: Array, rate: Array, frame: Batch) -> Array:
    before, now = running[..., :64] @ BANDS, frame["model"][..., :64] @ BANDS
    logs = jnp.concatenate([now - before, frame["lows"] - before[..., 1:2]], -1).clip(-4, 4)
    return jnp.concatenate(
        [logs, frame["changes"], frame["model"][..., -1:], running[..., -1:], rate], -1
    )


def tracked(functions: Functions, batch: Batch) -> tuple[Array, Array]:
    """The running model after each frame, and the features that its rate came from."""

    def step(
        state: tuple[Array, Array], frame: Batch
    ) -> tuple[tuple[Array, Array], tuple[Array, Array]]:
        features = rate_features(*state, frame)
        rate = MIN_TRACKING_RATE + (1 - MIN_TRACKING_RATE) * jax.nn.sigmoid(
            functions["rate"](features)[..., :1]
        )
        rate = jnp.where(frame["continues"][..., None], rate, 1)
        stays = (frame["is_repeat"] * frame["continues"])[..., None]
        running = jnp.where(stays, state[0], state[0] + rate * (frame["model"] - state[0]))
        return (running, jnp.where(stays, state[1], rate)), (running, features)

    frames = {name: x.swapaxes(0, 1) for name, x in batch.items()}
    first = frames["model"][0]
    models, features = jax.lax.scan(step, (first, jnp.ones_like(first[..., :1])), frames)[1]
    return models.swapaxes(0, 1), features


def rate_loss(functions: Functions, batch: Batch) -> Array:
    fine = model_errors(tracked(functions, batch)[0], batch["truth"])[0]
    return ((fine + fine**2) * batch["weight"]).mean()


def cut_loss(functions: Functions, batch: Batch) -> Array:
    is_cut = 1 - batch["continues"][:, 0]
    losses = optax.sigmoid_binary_cross_entropy(
        functions["cut"](batch["cut features"])[:, 0], is_cut
    )
    return (losses * (1 + 2 * is_cut) * (batch["weight"][:, 0] > 0)).mean()


def interleaved(parts: list[Batch], names: tuple[str, ...]) -> Batch:
    """Single frames. Each part is spread evenly and in order, so whole clips are held out."""
    order = np.concatenate([np.linspace(0, 1, x["weight"][..., 0].size) for x in parts]).argsort()
    return {
        name: np.concatenate([x[name].reshape(-1, *x[name].shape[2:]) for x in parts])[order]
        for name in names
    }


def fit_estimator(weights: Weights, records: Batch, steps: int) -> None:
    photos, bursts, clips = (
        evidence(records, *x)
        for x in (("photo", 1), ("burst", BURST_FRAMES), ("clip", CLIP_FRAMES))
    )
    # The frames of a clip are alike, so a photograph counts as three of them.
    photos["weight"] = photos["weight"] * 3
    frames = interleaved(
        [photos, bursts, clips], ("features", "spectra", "levels", "white", "truth", "weight")
    )
    train(weights, {"noise": frames["features"]}, noise_loss, frames, 256, 4 * steps)

    later = interleaved(
        [{name: x[:, 1:] for name, x in part.items()} for part in (bursts, clips)],
        ("cut features", "continues", "weight"),
    )
    train(weights, {"cut": later["cut features"]}, cut_loss, later, 512, steps)

    clips["model"] = model_of(perceptron(weights["noise"], clips["features"]), clips)
    clips = {
        name: clips[name]
        for name in ("model", "lows", "changes", "truth", "continues", "is_repeat", "weight")
    }
    typical = tracked({"rate": lambda x: x[..., :1] * 0}, clips)[1]
    train(weights, {"rate": typical}, rate_loss, clips, 16, steps // 2)
