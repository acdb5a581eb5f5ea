"""GPU denoisers that run on PyTorch: the network FFDNet, and the bm3d-triton wheel."""

import importlib
import statistics
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any

import numpy as np
from pictures import SIGMA, Picture

CALLS = 10
# Tensor cores take channels in multiples of this.
CHANNEL_UNIT = 8


class TorchPeer(ABC):
    def __init__(self) -> None:
        self.torch = importlib.import_module("torch")

    @abstractmethod
    def run(self, picture: Any) -> Any:
        """Both tensors are 1 x 1 x height x width, with values from 0 to 1."""

    def upload(self, noisy: Picture) -> Any:
        return self.torch.from_numpy(noisy).cuda()[None, None] / 255

    def denoise(self, noisy: Picture) -> Picture:
        result = 255 * self.run(self.upload(noisy))[0, 0].float()
        return np.asarray(result.round().clip(0, 255).cpu(), np.uint8)

    def milliseconds(self, noisy: Picture) -> float:
        """The median time between CUDA events. Converting from and to bytes is left out."""
        picture = self.upload(noisy)

        def measure() -> float:
            start, end = (self.torch.cuda.Event(enable_timing=True) for _ in range(2))
            start.record()
            for _ in range(CALLS):
                self.run(picture)
            end.record()
            end.synchronize()
            return float(start.elapsed_time(end) / CALLS)

        return statistics.median(measure() for _ in range(3))


class Bm3dTriton(TorchPeer):
    def run(self, picture: Any) -> Any:
        return importlib.import_module("bm3d_triton").denoise(picture, SIGMA / 255, two_step=True)


class FfdNet(TorchPeer):
    """The layers of K. Zhang, W. Zuo and L. Zhang (2018) on cuDNN, in half precision."""

    def __init__(self, weights: Path) -> None:
        super().__init__()
        self.torch.backends.cudnn.benchmark = True
        with importlib.import_module("h5py").File(weights) as file:
            layers = (file[reference] for reference in file["net/layers"][:, 0])
            self.layers = [
                self.convolution(*(file[part][:] for part in layer["weights"][:].ravel()))
                for layer in layers
                if "stride" in layer
            ]

    def convolution(self, kernel: Any, bias: Any) -> tuple[Any, Any]:
        padding = [(0, -size % CHANNEL_UNIT) for size in kernel.shape[:2]]
        arrays = (np.pad(kernel, [*padding, (0, 0), (0, 0)]), np.pad(bias.ravel(), padding[0]))
        kernel, bias = (self.torch.from_numpy(array).cuda().half() for array in arrays)
        return kernel.contiguous(memory_format=self.torch.channels_last), bias

    def run(self, picture: Any) -> Any:
        functional = self.torch.nn.functional
        # The weights are MATLAB's, which stores columns first.
        quarters = functional.pixel_unshuffle(picture.half().mT, 2)
        # The fifth channel is sigma, and the weights of the rest are 0.
        values = functional.pad(quarters, (0, 0, 0, 0, 0, CHANNEL_UNIT - 4), value=SIGMA / 255)
        values = values.contiguous(memory_format=self.torch.channels_last)
        for layer in self.layers[:-1]:
            values = self.torch.cudnn_convolution_relu(values, *layer, (1, 1), (1, 1), (1, 1), 1)
        values = functional.conv2d(values, *self.layers[-1], padding=1)
        return functional.pixel_shuffle(values[:, :4], 2).mT
