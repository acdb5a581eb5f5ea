"""A GPU peer: VapourSynth-BM3DCUDA, from the vapoursynth and vapoursynth-bm3dcuda wheels.

Run as a program, it denoises one frame a few times for ncu to profile.
"""

import csv
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pictures import Picture
from vapour import SIGMA_ARGUMENTS, as_clip, as_picture, core

REPEATS = 5


@dataclass(frozen=True)
class Bm3dCuda:
    plugin: str  # bm3dcuda, or bm3dcuda_rtc, which compiles for its settings
    step: int
    search_range: int

    def denoise(self, noisy: Picture, sigma: float) -> Picture:
        clip = as_clip(noisy)
        options = {"sigma": sigma, "block_step": self.step, "bm_range": self.search_range}
        bm3d = getattr(core(), self.plugin).BM3D
        final = bm3d(clip, ref=bm3d(clip, fast=False, **options), fast=False, **options)
        return as_picture(final)

    def milliseconds(self, noisy: Picture) -> float:
        """Times its two kernels, without transfers or the normalisation that it does on the CPU."""
        with tempfile.TemporaryDirectory() as folder:
            frame, log = Path(folder, "frame.npy"), Path(folder, "ncu.csv")
            np.save(frame, noisy)
            profiler = ["ncu", "--clock-control=none", "--cache-control=none", "--csv"]
            metric = ["--metrics=gpu__time_duration.sum", "--print-units=base", f"--log-file={log}"]
            settings = [self.plugin, str(self.step), str(self.search_range), str(frame)]
            subprocess.run([*profiler, *metric, sys.executable, __file__, *settings], check=True)
            rows = csv.DictReader(x for x in log.read_text().splitlines() if x.startswith('"'))
            times = [float(row["Metric Value"].replace(",", "")) / 1e6 for row in rows]
        if len(times) != 2 * REPEATS:
            raise RuntimeError(f"ncu saw {len(times)} kernels, not {2 * REPEATS}")
        return statistics.median(times[::2]) + statistics.median(times[1::2])


if __name__ == "__main__":
    peer = Bm3dCuda(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
    for _ in range(REPEATS):
        peer.denoise(np.load(sys.argv[4]), SIGMA_ARGUMENTS[2])
