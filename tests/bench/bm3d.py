#!/usr/bin/env python3
"""Prints cudabm3d's quality and speed beside its peers'. docs/performance.md gives the method."""

import io
import os
import shutil
import sys
from dataclasses import astuple, dataclass
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import ffmpeg_bm3d
import numpy as np
import pictures
from bm3dcpu import Bm3dCpu
from bm3dcuda import Bm3dCuda
from bm3dvk import Bm3dVk
from pictures import SIGMA, Picture, mean_psnr
from report import least_in_turn, option_parser, print_parts, row, run, run_pipelines, table
from torch_peers import Bm3dTriton, FfdNet, TorchPeer
from vapour import SIGMA_ARGUMENTS, core

AT_ONCE = min(os.cpu_count() or 1, 6)


@dataclass
class Method:
    preset: str = "balanced"
    transform: str = "auto"
    block_step: int = 0
    search_radius: int = 0
    group_size: int = 0

    def __str__(self) -> str:
        default = vars(Method())
        changed = [f"{key}={value}" for key, value in vars(self).items() if value != default[key]]
        return "`" + " ".join(changed or ["preset=balanced"]).replace("_", "-") + "`"


PRESETS = [Method(preset) for preset in ("fast", "balanced", "best")]
OPTIONS = [
    *(Method(transform=transform) for transform in ("dct", "haar", "bior", "fft")),
    *(Method(block_step=step) for step in range(1, 9)),
    *(Method(group_size=size) for size in (4, 8, 32)),
    *(Method(search_radius=radius) for radius in (2, 5, 13, 21, 22, 64, 16384)),
    Method("fast", "fft"),
    Method("best", "dct"),
    Method("best", block_step=3),
    Method("best", block_step=5),
    Method("best", group_size=32),
]


def by_authors(sigma: float, noisy: Picture) -> Picture:
    picture = io.BytesIO()
    np.save(picture, noisy)
    command = [sys.executable, "-P", Path(__file__).with_name("authors_bm3d.py"), sigma]
    return np.asarray(np.load(io.BytesIO(run(command, picture.getvalue()))))


@dataclass
class Bench:
    programs: Path
    set12: dict[int, Picture]
    kodak: dict[int, Picture]
    ffdnet: Path

    def kernels(self, backend: str, method: Method, noisy: Picture, *more: object) -> bytes:
        height, width = noisy.shape[:2]
        format_name = "RGB" if noisy.ndim == 3 else "GRAY8"
        rows = noisy.reshape(height, -1)
        padded = np.pad(rows, ((0, 0), (0, -rows.shape[1] % 4)))  # GStreamer's default stride
        command = [self.programs / "bench-bm3d", backend, *astuple(method), format_name]
        return run([*command, width, height, *more], padded.tobytes())

    def denoise(
        self, backend: str, method: Method, noisy: Picture, sigma: float = SIGMA
    ) -> Picture:
        rows = np.frombuffer(self.kernels(backend, method, noisy, sigma), np.uint8)
        return rows.reshape(len(noisy), -1)[:, : noisy[0].size].reshape(noisy.shape)

    def scores(self, backend: str, method: Method) -> list[str]:
        denoise = partial(self.denoise, backend, method)
        return [f"{mean_psnr(folder, denoise, AT_ONCE):.3f}" for folder in (self.set12, self.kodak)]

    def nv12_frame(self) -> bytes:
        luma = pictures.noisy_frame(self.set12)
        chroma = pictures.with_noise(np.repeat(luma[::2, ::2] // 4 + 96, 2, axis=1), 2)
        return luma.tobytes() + chroma.tobytes()

    def reference(self) -> None:
        table("The plain reference", "", "Set12 dB", "Kodak dB")
        for preset in PRESETS:
            row(preset, *self.scores("reference", preset))

    def gpu(self) -> None:
        frame = pictures.noisy_frame(self.set12)
        table("GPU", "", "1080p grey ms", "Set12 dB", "Kodak dB")
        for preset in PRESETS:
            milliseconds = float(self.kernels("cuda", preset, frame, SIGMA, 25).split()[0])
            row(preset, f"{milliseconds:.3f}", *self.scores("cuda", preset))
        plugins = core() if find_spec("vapoursynth") else None
        for plugin, print_peer in (("bm3dcuda", self.bm3dcuda), ("bm3dvk2", self.bm3dvk2)):
            if hasattr(plugins, plugin):
                print_peer(frame)
            else:
                print(f"{plugin} not measured: it needs the wheels in docs/performance.md")

    def torch_peers(self) -> None:
        table("GPU, on PyTorch", "", "1080p grey ms", "Set12 dB")

        def print_peer(name: str, peer: TorchPeer) -> None:
            milliseconds = peer.milliseconds(pictures.noisy_frame(self.set12))
            row(name, f"{milliseconds:.3f}", f"{mean_psnr(self.set12, peer.denoise):.3f}")

        if find_spec("torch") and find_spec("h5py") and self.ffdnet.exists():
            print_peer("FFDNet", FfdNet(self.ffdnet))
        else:
            print("FFDNet not measured: it needs the wheels and weights in docs/performance.md")
        if find_spec("bm3d_triton"):
            print_peer("bm3d-triton", Bm3dTriton())
        else:
            print("bm3d-triton not measured: it needs the wheels in docs/performance.md")

    def best_score(self, peer: Bm3dCpu | Bm3dCuda | Bm3dVk) -> float:
        return max(mean_psnr(self.set12, partial(peer.denoise, sigma=x)) for x in SIGMA_ARGUMENTS)

    def bm3dvk2(self, frame: Picture) -> None:
        for profile in ("fast", "lc", "np", "high"):
            peers = [Bm3dVk(profile, samples) for samples in ("GRAYS", "GRAYH")]
            milliseconds = min(peer.milliseconds(frame) for peer in peers)
            row(
                f"bm3dvk2, {profile}", f"{milliseconds:.3f}", f"{self.best_score(peers[0]):.3f}", ""
            )

    def bm3dcuda(self, frame: Picture) -> None:
        if not shutil.which("ncu"):
            print("bm3dcuda not measured: it is timed by ncu, which is not installed")
            return
        for step, search_range in ((8, 9), (4, 12), (3, 19)):
            peers = [Bm3dCuda(name, step, search_range) for name in ("bm3dcuda", "bm3dcuda_rtc")]
            milliseconds = min(peer.milliseconds(frame) for peer in peers)
            name = f"BM3DCUDA, step {step}, range {search_range}"
            row(name, f"{milliseconds:.3f}", f"{self.best_score(peers[0]):.3f}", "")

    def formats(self) -> None:
        table("GPU, 1080p", "", "ms", "with sigma=-1", "working bytes a pixel", "`best` ms")
        frame = self.nv12_frame() * 4  # enough bytes for any format

        def measure(method: Method, name: str, sigma: float) -> list[float]:
            command = [self.programs / "bench-bm3d", "cuda", *astuple(method), name, 1920, 1080]
            return [float(word) for word in run([*command, sigma, 5], frame).split()]

        for name in ("GRAY8", "NV12", "I420", "YUY2", "Y444", "RGBA", "GRAY16_LE", "P010_10LE"):
            given, memory = measure(Method(), name, SIGMA)
            measured, best = measure(Method(), name, -1)[0], measure(Method("best"), name, SIGMA)[0]
            row(name, f"{given:.3f}", f"{measured:.3f}", f"{memory:.0f}", f"{best:.2f}")

    def options(self) -> None:
        frame = pictures.noisy_frame(self.set12)
        table("GPU, by option", "", "1080p grey ms", "working bytes a pixel")
        for method in OPTIONS:
            milliseconds, memory = self.kernels("cuda", method, frame, SIGMA, 3).split()
            row(method, f"{float(milliseconds):.3f}", f"{float(memory):.0f}")

    def cpu_options(self) -> None:
        frame = pictures.noisy_frame(self.set12)
        table("CPU, by option", "", "1080p grey ms, one thread", "Set12 dB")
        for method in OPTIONS:
            milliseconds = float(self.kernels("cpu", method, frame, SIGMA, 1))
            score = mean_psnr(self.set12, partial(self.denoise, "cpu", method))
            row(method, f"{milliseconds:.0f}", f"{score:.3f}")

    def levels(self) -> None:
        sigmas = (2, 5, 15, 25, 50, 75, 100)
        methods: list[Method | str] = [*PRESETS, "authors"]
        for title, folder in (("Set12", self.set12), ("Kodak", self.kodak)):
            table(f"{title} dB, by the noise's sigma", "", *map(str, sigmas))
            for method in methods:
                scores = (self.score_at(folder, method, sigma) for sigma in sigmas)
                try:
                    row(method, *(f"{score:.2f}" for score in scores))
                except RuntimeError as error:
                    row(method, "not measured: " + " ".join(str(error).split()))

    def score_at(self, folder: dict[int, Picture], method: Method | str, sigma: float) -> float:
        if isinstance(method, str):
            return mean_psnr(folder, partial(by_authors, sigma), AT_ONCE, sigma)
        return mean_psnr(folder, partial(self.denoise, "cpu", method, sigma=sigma), AT_ONCE, sigma)

    def pipeline(self) -> None:
        table("In a pipeline: 1080p NV12, `balanced`", "", "frames a second", "GPU bytes a pixel")
        for memory in ("cuda", "system"):
            words = ["cudabm3d", "NV12", 1920, 1080, "sigma=25", "temporal=false"]
            result = run_pipelines(self.programs, words, self.nv12_frame(), memory)
            row(f"{memory} memory", f"{result.rate:.0f}", f"{result.gpu_bytes:.0f}")

    def cpu(self) -> None:
        frame = pictures.noisy_frame(self.set12)
        table("CPU, one thread", "", "1080p grey ms", "Set12 dB", "Kodak dB")
        has_peer = find_spec("vapoursynth") and hasattr(core(), "bm3dcpu")
        peers = [Bm3dCpu(8, 9), Bm3dCpu(4, 12)] if has_peer else []

        def ours(preset: Method) -> float:
            return float(self.kernels("cpu", preset, frame, SIGMA, 3))

        timers = [partial(ours, x) for x in PRESETS]
        times = iter(least_in_turn(timers + [partial(x.milliseconds, frame) for x in peers], 7))
        for preset in PRESETS:
            row(preset, f"{next(times):.0f}", *self.scores("cpu", preset))
        for peer in peers:
            name = f"BM3DCPU, step {peer.step}, range {peer.search_range}"
            row(name, f"{next(times):.0f}", f"{self.best_score(peer):.3f}", "")
        if not peers:
            print("bm3dcpu not measured: it needs the wheels in docs/performance.md")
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
            row(preset, *(f"{mean_psnr(self.set12, x):.2f}" for x in denoisers))


def main() -> int:
    on_gpu = ("gpu", "torch_peers", "formats", "options", "pipeline")
    parser = option_parser(__doc__, (*on_gpu, "cpu", "cpu_options", "levels", "sweep", "reference"))
    parser.add_argument("data", type=Path, help="a folder that holds set12/ and kodak/")
    options = parser.parse_args()
    set12 = pictures.load(options.data / "set12", "L")
    kodak = pictures.load(options.data / "kodak", "RGB")
    bench = Bench(options.programs, set12, kodak, options.data / "FFDNet_Clip_gray.mat")
    return print_parts(bench, options.only)


if __name__ == "__main__":
    sys.exit(main())
