"""A GPU peer on Vulkan: bm3dvk2, from the vapoursynth and vapoursynth-bm3dvk2 wheels."""

import time
from dataclasses import dataclass
from typing import Any

from pictures import Picture
from vapour import SIGMA_ARGUMENTS, as_clip, as_picture, core

# With this matrix it scales its sigma by 3/4, as BM3DCUDA does.
BT709 = 1
FRAMES = 200


@dataclass(frozen=True)
class Bm3dVk:
    profile: str
    samples: str  # GRAYS, or GRAYH for half precision

    def clip(self, noisy: Picture, sigma: float, frames: int) -> Any:
        """Returns a denoised clip that stays on the GPU. The picture is uploaded once."""
        picture = core().std.GPUUpload(as_clip(noisy, self.samples))
        core().std.SetVideoCache(picture, mode=1)
        clip = core().std.Loop(picture, frames)
        options = {"profile": self.profile, "sigma": sigma, "radius": 0, "matrix": BT709}
        return core().bm3dvk2.BM3D(clip, ref=core().bm3dvk2.BM3D(clip, **options), **options)

    def denoise(self, noisy: Picture, sigma: float) -> Picture:
        return as_picture(self.clip(noisy, sigma, 1).std.GPUDownload())

    def milliseconds(self, noisy: Picture) -> float:
        """Takes wall time with several frames in flight. Only the last frame is downloaded."""
        clip = self.clip(noisy, SIGMA_ARGUMENTS[2], 3 * FRAMES)

        def run(first: int) -> float:
            start = time.perf_counter()
            for _ in clip[first : first + FRAMES - 1].frames(close=True):
                pass
            clip.std.GPUDownload().get_frame(first + FRAMES - 1)
            return 1000 * (time.perf_counter() - start) / FRAMES

        return min(run(first) for first in range(0, 3 * FRAMES, FRAMES))
