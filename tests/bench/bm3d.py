#!/usr/bin/env python3
"""Prints cudabm3d's quality and speed beside its peers'. docs/performance.md gives the method."""

import importlib.util
import shutil
import sys
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import ffmpeg_bm3d
import numpy as np
import pictures
from bm3dcuda import SIGMA_ARGUMENTS, Bm3dCuda
from pictures import SIGMA, Picture, mean_psnr
from report import option_parser, print_parts, row, run, table

PRESETS = ("fast", "balanced")


@dataclass
class Bench:
    programs: Path
    set12: dict[int, Picture]
    kodak: dict[int, Picture]

    def kernels(self, backend: str, preset: str, noisy: Picture, *more: object) -> bytes:
        height, width = noisy.shape[:2]
        format_name = "RGB" if noisy.ndim == 3 else "GRAY8"
        rows = noisy.reshape(height, -1)
        padded = np.pad(rows, ((0, 0), (0, -rows.shape[1] % 4)))  # GStreamer's default stride
        command = [self.programs / "bench-bm3d", backend, preset, format_name, width, height]
        return run([*command, *more], padded.tobytes())

    def denoise(self, backend: str, preset: str, noisy: Picture, sigma: float = SIGMA) -> Picture:
        rows = np.frombuffer(self.kernels(backend, preset, noisy, sigma), np.uint8)
        return rows.reshape(len(noisy), -1)[:, : noisy[0].size].reshape(noisy.shape)

    def scores(self, backend: str, preset: str) -> list[str]:
        denoise = partial(self.denoise, backend, preset)
        return [
            f"{mean_psnr(folder, denoise, at_once=6):.3f}" for folder in (self.set12, self.kodak)
        ]

    def nv12_frame(self) -> bytes:
        luma = pictures.noisy_frame(self.set12)
        chroma = pictures.with_noise(np.repeat(luma[::2, ::2] // 4 + 96, 2, axis=1), 2)
        return luma.tobytes() + chroma.tobytes()

    def reference(self) -> None:
        table("The plain reference", "", "Set12 dB", "Kodak dB")
        for preset in PRESETS:
            row(f"`{preset}`", *self.scores("reference", preset))

    def gpu(self) -> None:
        frame = pictures.noisy_frame(self.set12)
        table("GPU, both passes", "", "1080p grey ms", "Set12 dB", "Kodak dB")
        for preset in PRESETS:
            milliseconds = float(self.kernels("cuda", preset, frame, SIGMA, 25).split()[0])
            row(f"`{preset}`", f"{milliseconds:.3f}", *self.scores("cuda", preset))
        if not (importlib.util.find_spec("vapoursynth") and shutil.which("ncu")):
            print("BM3DCUDA not measured: it needs ncu and the wheels in docs/performance.md")
            return
        for step, search_range in ((8, 9), (4, 12), (3, 19)):
            peers = [Bm3dCuda(name, step, search_range) for name in ("bm3dcuda", "bm3dcuda_rtc")]
            best = max(
                mean_psnr(self.set12, partial(peers[0].denoise, sigma=sigma))
                for sigma in SIGMA_ARGUMENTS
            )
            milliseconds = min(peer.milliseconds(frame) for peer in peers)
            name = f"BM3DCUDA, step {step}, range {search_range}"
            row(name, f"{milliseconds:.3f}", f"{best:.3f}", "")

    def formats(self) -> None:
        table("GPU, `balanced`, 1080p", "", "ms", "ms with sigma=-1", "working bytes a pixel")
        frame = self.nv12_frame() * 3  # enough bytes for any format
        for name in ("GRAY8", "NV12", "I420", "YUY2", "Y444", "RGBA"):
            command = [self.programs / "bench-bm3d", "cuda", "balanced", name, 1920, 1080]
            given, measured = (run([*command, sigma, 15], frame).split() for sigma in (SIGMA, -1))
            row(
                name,
                f"{float(given[0]):.3f}",
                f"{float(measured[0]):.3f}",
                f"{float(given[1]):.0f}",
            )

    def pipeline(self) -> None:
        table("In a pipeline: 1080p NV12, `balanced`", "", "frames a second", "GPU bytes a pixel")
        for memory in ("cuda", "system"):
            command = [self.programs / "bench-pipeline", memory, "cudabm3d", "NV12", 1920, 1080]
            rate, used = run([*command, "sigma=25"], self.nv12_frame()).split()
            row(f"{memory} memory", f"{float(rate):.0f}", f"{float(used):.0f}")

    def cpu(self) -> None:
        frame = pictures.noisy_frame(self.set12)
        table("CPU, one thread, both passes", "", "1080p grey ms", "Set12 dB", "Kodak dB")
        for preset in PRESETS:
            milliseconds = float(self.kernels("cpu", preset, frame, SIGMA, 9))
            row(f"`{preset}`", f"{milliseconds:.0f}", *self.scores("cpu", preset))
        if not shutil.which("ffmpeg"):
            print("FFmpeg not measured: it is not installed")
            return
        score = mean_psnr(self.set12, ffmpeg_bm3d.denoise)
        row("FFmpeg bm3d", f"{ffmpeg_bm3d.milliseconds(frame):.0f}", f"{score:.3f}", "")

    def sweep(self) -> None:
        sigmas = (-1, 20, 22.5, 25, 27.5, 30)
        table("Set12 dB with true noise 25, by `sigma`", "", *map(str, sigmas))
        for preset in PRESETS:
            denoisers = (partial(self.denoise, "cpu", preset, sigma=sigma) for sigma in sigmas)
            row(f"`{preset}`", *(f"{mean_psnr(self.set12, x):.2f}" for x in denoisers))


def main() -> int:
    parser = option_parser(__doc__, ("gpu", "formats", "pipeline", "cpu", "sweep", "reference"))
    parser.add_argument("data", type=Path, help="a folder that holds set12/ and kodak/")
    options = parser.parse_args()
    set12 = pictures.load(options.data / "set12", "L")
    bench = Bench(options.programs, set12, pictures.load(options.data / "kodak", "RGB"))
    return print_parts(bench, options.only)


if __name__ == "__main__":
    sys.exit(main())
