"""The CPU peer: FFmpeg's bm3d filter, both passes, on one thread."""

import subprocess
import time

import numpy as np
from pictures import Picture

# These settings score best on noise of sigma 25. FFmpeg's own sigma is on another scale.
FILTERS = (
    "split[a][b];[a]bm3d=sigma=100:bstep=2:estim=basic[r];"
    "[b][r]bm3d=sigma=180:bstep=2:estim=final:ref=1"
)


def denoise(noisy: Picture, filters: str = FILTERS) -> Picture:
    height, width = noisy.shape
    raw = ["-f", "rawvideo", "-pix_fmt", "gray"]
    command = ["ffmpeg", "-v", "error", "-filter_complex_threads", "1"]
    command += [*raw, "-s", f"{width}x{height}", "-i", "-", "-filter_complex", filters, *raw, "-"]
    output = subprocess.run(command, input=noisy.tobytes(), stdout=subprocess.PIPE, check=True)
    return np.frombuffer(output.stdout, np.uint8).reshape(noisy.shape)


def milliseconds(noisy: Picture) -> float:
    """Times the filter, less what FFmpeg takes to start and to pass the frame through."""

    def run(filters: str) -> float:
        start = time.perf_counter()
        denoise(noisy, filters)
        return 1000 * (time.perf_counter() - start)

    return run(FILTERS) - run("null")
