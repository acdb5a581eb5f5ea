"""The BM3D authors' package, which is measured for quality alone.

This takes a sigma, and turns one .npy picture into another. It runs as a separate
program because the authors' package is named bm3d, and bm3d.py in this folder would shadow it.
"""

import importlib
import io
import sys

import numpy as np
from numpy.typing import NDArray


def denoise(noisy: NDArray[np.uint8], sigma: float) -> NDArray[np.uint8]:
    package = importlib.import_module("bm3d")
    result = (package.bm3d_rgb if noisy.ndim == 3 else package.bm3d)(noisy / 255, sigma / 255)
    return np.asarray((result * 255).round().clip(0, 255), np.uint8)


if __name__ == "__main__":
    output = io.BytesIO()
    try:
        picture = np.load(io.BytesIO(sys.stdin.buffer.read()))
        np.save(output, denoise(picture, float(sys.argv[1])))
    except Exception as error:  # the package is missing, or cannot load its library
        sys.exit(str(error))
    sys.stdout.buffer.write(output.getvalue())
