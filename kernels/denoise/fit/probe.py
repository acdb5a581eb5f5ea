"""Runs the denoiser's own stages through probe.cpp."""

import ctypes
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from weights import NAMES, Floats, Weights

# These have the layouts of the structs in noise/summary.h.
STATISTICS = np.dtype(
    [
        ("spectrum", "f4", 64),
        ("bands", "f4", 4),
        ("level_function", "f4", 8),
        ("dispersions", "f4", 4),
        ("others", "f4", 5),
        ("repeats", "f4"),
    ]
)
SUMMARY = np.dtype([("of", STATISTICS, (3, 2)), ("flat_patches", "f4"), ("noise_free", "f4")])


class ArrayView(ctypes.Structure):
    _fields_ = (("data", ctypes.POINTER(ctypes.c_float)), ("shape", ctypes.c_int * 3))


class Frame(ctypes.Structure):
    _fields_ = (("data", ctypes.c_void_p), ("format", ctypes.c_int * 4))


@cache
def load(path: Path) -> ctypes.CDLL:
    library = ctypes.CDLL(str(path.resolve()))
    library.probe_sizes.restype = ctypes.POINTER(ctypes.c_int)
    library.probe_weights.restype = ctypes.POINTER(ctypes.c_float)
    library.probe_new.restype = ctypes.c_void_p
    library.probe_view.restype = ArrayView
    return library


def built_in_weights(path: Path) -> Weights:
    library = load(path)
    weights = Weights(np.ctypeslib.as_array(library.probe_sizes(), (len(NAMES), 4)).copy())
    weights.values[:] = np.ctypeslib.as_array(library.probe_weights(), weights.values.shape)
    return weights


class Probe:
    """A denoiser that reads `weights` anew at every step."""

    def __init__(
        self, path: Path, weights: Weights, shapes: list[tuple[int, ...]], is_rgb: bool
    ) -> None:
        self.library, self.weights = load(path), weights
        height, width = shapes[0]
        self.format = (width, height, shapes[1] != shapes[0], is_rgb)
        values = ctypes.c_void_p(weights.values.ctypes.data)
        self.handle = ctypes.c_void_p(self.library.probe_new(Frame(None, self.format), values))

    def __del__(self) -> None:
        self.library.probe_delete(self.handle)

    def measure(self, planes: list[NDArray[np.uint8]]) -> None:
        data = np.concatenate([plane.ravel() for plane in planes])
        self.library.probe_measure(self.handle, Frame(data.ctypes.data, self.format))

    def filter(self) -> None:
        self.library.probe_filter(self.handle)

    def finish(self) -> None:
        self.library.probe_finish(self.handle)

    def view(self, name: str, channel: int) -> Floats:
        found = self.library.probe_view(self.handle, name.encode(), channel)
        return np.ctypeslib.as_array(found.data, tuple(found.shape))

    def planes(self, name: str) -> list[Floats]:
        return [self.view(name, channel)[..., 0].copy() for channel in range(3)]

    def put_back(self, name: str, planes: list[Floats]) -> None:
        for channel, plane in enumerate(planes):
            self.view(name, channel)[..., 0] = plane
