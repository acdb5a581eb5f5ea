"""The weights of the perceptrons in fitted.h, as one array and as fitted.cpp."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Layers = list[tuple[Floats, Floats]]

NAMES = ("cut", "noise", "rate", "shape", "levels", "blend")

SOURCE = """\
// Written by fit/defaults.py. For each layer of each perceptron in fitted.h, these are its weights,
// input by input, and then its biases.
#include "kernels/denoise/fitted.h"

#include <bit>

namespace cudafilters::denoise {{
namespace {{

// NOLINTBEGIN(modernize-use-std-numbers)
// clang-format off
constexpr Values<{count}> kValues = {{
{values}
}};
// clang-format on
// NOLINTEND(modernize-use-std-numbers)

}}  // namespace

constexpr Fitted kFitted = std::bit_cast<Fitted>(kValues);

}}  // namespace cudafilters::denoise
"""


class Weights:
    """`values` has the layout of the struct Fitted, and each layer is a view of it."""

    def __init__(self, sizes: NDArray[np.int32]) -> None:
        self.sizes = sizes
        self.values = np.zeros(int(((sizes[:, :-1] + 1) * sizes[:, 1:]).sum()), np.float32)

    def __getitem__(self, name: str) -> Layers:
        index = NAMES.index(name)
        first = int(((self.sizes[:index, :-1] + 1) * self.sizes[:index, 1:]).sum())
        layers = []
        for inputs, outputs in zip(self.sizes[index, :-1], self.sizes[index, 1:], strict=True):
            both = self.values[first : first + (inputs + 1) * outputs].reshape(-1, outputs)
            layers.append((both[:-1], both[-1]))
            first += both.size
        return layers

    def __setitem__(self, name: str, layers: Layers) -> None:
        for (weights, biases), new in zip(self[name], layers, strict=True):
            weights[:], biases[:] = new

    @contextmanager
    def pinned(self, *outputs: tuple[str, int, float]) -> Iterator[None]:
        """Holds some outputs constant. Each is given by its perceptron, its index and its value."""
        before = self.values.copy()
        for name, index, value in outputs:
            weights, biases = self[name][-1]
            weights[:, index], biases[index] = 0, value
        yield
        self.values[:] = before

    def source(self) -> str:
        lines = []
        for name in NAMES:
            lines.append(f"    // {name}")
            values = np.concatenate([part.ravel() for layer in self[name] for part in layer])
            for row in np.split(values.round(4) + 0, range(10, len(values), 10)):
                lines.append("    " + " ".join(f"{x:.5g}," for x in row))
        return SOURCE.format(count=len(self.values), values="\n".join(lines))
