"""A CPU peer: VapourSynth-BM3DCPU, from the vapoursynth and vapoursynth-bm3dcpu wheels."""

from dataclasses import dataclass
from typing import Any

from pictures import Picture
from report import median_milliseconds
from vapour import SIGMA_ARGUMENTS, as_clip, as_picture, core


@dataclass(frozen=True)
class Bm3dCpu:
    step: int
    search_range: int

    def both_passes(self, clip: Any, sigma: float) -> Any:
        core().num_threads = 1
        options = {"sigma": sigma, "block_step": self.step, "bm_range": self.search_range}
        return core().bm3dcpu.BM3D(clip, ref=core().bm3dcpu.BM3D(clip, **options), **options)

    def denoise(self, noisy: Picture, sigma: float) -> Picture:
        return as_picture(self.both_passes(as_clip(noisy), sigma))

    def milliseconds(self, noisy: Picture) -> float:
        """Times its two passes, on a frame that is already in floats."""
        clip = as_clip(noisy)
        frame = clip.get_frame(0)
        blank = clip.std.BlankClip(keep=True)
        resident = core().std.ModifyFrame(blank, blank, lambda n, f: frame)
        return median_milliseconds(
            lambda: self.both_passes(resident, SIGMA_ARGUMENTS[2]).get_frame(0), 3
        )
