"""Fits one or more perceptrons to a loss, by AdamW."""

import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from weights import Layers, Weights

Array = Any
Batch = dict[str, Array]
Functions = dict[str, Callable[[Array], Array]]


def perceptron(layers: Layers, values: Array) -> Array:
    for weights, biases in layers[:-1]:
        values = jax.nn.relu(jnp.dot(values, weights, precision="highest") + biases)
    return jnp.dot(values, layers[-1][0], precision="highest") + layers[-1][1]


def for_inputs(layers: Layers, mean: Array, deviation: Array) -> Layers:
    """Takes layers that want (x - mean) / deviation, and returns the same function of x."""
    weights, biases = layers[0]
    weights = weights / deviation[:, None]
    return [(weights, biases - jnp.dot(mean, weights, precision="highest")), *layers[1:]]


def starting_point(layers: Layers, mean: Array, deviation: Array) -> Layers:
    """The layers for standardised inputs. Those that have never been fitted start at random."""
    if layers[0][0].any():
        return for_inputs(layers, -mean / deviation, 1 / deviation)
    random = np.random.default_rng(0)
    return [
        (random.normal(size=w.shape).astype(np.float32) * gain / len(w) ** 0.5, b)
        for (w, b), gain in zip(layers, (1, 1.4, 0.1), strict=True)
    ]


def train(
    weights: Weights,
    inputs: Batch,
    loss: Callable[[Functions, Batch], Array],
    data: Batch,
    batch_size: int,
    steps: int,
    decay: float = 0.02,
) -> None:
    """`inputs` has typical inputs for each perceptron that is to change.

    The last tenth of `data` is held out, and the weights stay as they were if that gets worse.
    """
    scales = {}
    for name, values in inputs.items():
        flat = np.asarray(values, np.float32).reshape(-1, values.shape[-1])
        scales[name] = (
            flat.mean(0, float).astype(np.float32),
            flat.std(0, float).astype(np.float32) + 0.1,
        )
    parameters = {name: starting_point(weights[name], *scales[name]) for name in inputs}
    # Fitted weights hold more than one round's samples can teach, so they move slowly.
    rate = 1e-3 if all(weights[name][0][0].any() for name in inputs) else 6e-3
    optimiser = optax.chain(
        optax.clip_by_global_norm(1),
        optax.adamw(
            optax.warmup_cosine_decay_schedule(0, rate, steps // 20, steps), weight_decay=decay
        ),
    )
    data = {name: jnp.asarray(values) for name, values in data.items()}
    count = len(next(iter(data.values())))
    fitted = count - count // 10

    def loss_at(parameters: dict[str, Layers], data: Batch, indices: Array) -> Array:
        def call(name: str, values: Array) -> Array:
            return perceptron(parameters[name], (values - scales[name][0]) / scales[name][1])

        functions: Functions = {name: partial(call, name) for name in parameters}
        return loss(
            functions, {name: values[indices].astype(jnp.float32) for name, values in data.items()}
        )

    def run(parameters: dict[str, Layers], data: Batch) -> Any:
        def step(state: Any, key: Array) -> Any:
            parameters, moments = state
            indices = jax.random.randint(key, (batch_size,), 0, fitted)
            changes, moments = optimiser.update(
                jax.grad(loss_at)(parameters, data, indices), moments, parameters
            )
            return (optax.apply_updates(parameters, changes), moments), None

        def both_losses(parameters: dict[str, Layers]) -> Array:
            return jax.lax.map(
                lambda first: loss_at(parameters, data, first + jnp.arange(count - fitted)),
                jnp.array([0, fitted]),
            )

        keys = jax.random.split(jax.random.key(0), steps)
        after = jax.lax.scan(step, (parameters, optimiser.init(parameters)), keys)[0][0]
        return after, both_losses(parameters), both_losses(after)

    parameters, before, after = jax.jit(run)(parameters, data)
    print(
        f"{' and '.join(inputs)}: {count} samples; loss {before[0]:.4f} to {after[0]:.4f},",
        f"held out {before[1]:.4f} to {after[1]:.4f}",
        file=sys.stderr,
    )
    if after[1] < before[1]:
        for name, layers in parameters.items():
            weights[name] = for_inputs(layers, *scales[name])
