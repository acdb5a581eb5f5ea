#!/usr/bin/env python3
"""Prints what cudabm3d gains from measuring noise and from earlier frames, and what that costs."""

import sys
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import clips
import numpy as np
import pictures
from clips import VTEST, changes, chroma, denoised, flicker, luma, psnr
from pictures import Picture, with_noise
from PIL import Image
from report import (
    least_in_turn,
    median_milliseconds,
    option_parser,
    print_parts,
    row,
    run_pipelines,
    table,
)

CLIPS = {"coastguard": (352, 288), "foreman": (352, 288), "walk": (720, 480)}
SPATIAL_ONLY = "temporal=false"
PEERS = {
    "hqdn3d": [f"hqdn3d={a}:{2 * a}:{b}:{b}" for a in (3, 6, 10) for b in (15, 22, 30, 40)],
    "nlmeans": [f"nlmeans=s={s}:r=11" for s in (3, 4.5, 6, 8)],
    "bm3d": [
        f"split[a][b];[a]bm3d=sigma={s}[r];[b][r]bm3d=sigma={1.8 * s}:estim=final:ref=1"
        for s in (25, 40, 60, 90)
    ],
}


def frame_scores(clip: Picture, clean: Picture) -> list[float]:
    return [psnr(a, b) for a, b in zip(luma(clip), luma(clean), strict=True)]


@dataclass
class Bench:
    programs: Path
    data: Path
    picture: Path | None

    def videos(self) -> dict[str, Picture]:
        found = {x: clips.load(self.data / f"video/{x}.mkv", *size) for x, size in CLIPS.items()}
        return found | {"vtest": clips.load(VTEST, 384, 288, 100, 21)}

    def white(self) -> None:
        table("White noise on Set12, dB", "sigma", "told", "measured")
        set12 = pictures.load(self.data / "set12", "L")

        def denoise(sigma: int, noisy: Picture) -> Picture:
            frame = np.vstack([noisy, np.full_like(noisy, 128)[::2]])
            return np.asarray(luma(denoised(frame[None], f"sigma={sigma}"))[0])

        for sigma in (10, 25):
            scores = (pictures.mean_psnr(set12, partial(denoise, x), 1, sigma) for x in (sigma, -1))
            row(sigma, *(f"{x:.2f}" for x in scores))

    def video(self) -> None:
        columns = ("alone", "temporal", "sigma=-1", "moving pixels", "flicker", "clean")
        table("Luma at sigma 20: dB, dB gained, share left, dB from a clean input", "", *columns)
        for name, clean in self.videos().items():
            noisy = with_noise(clean, 1, 20)
            results = [denoised(noisy, *x) for x in (("sigma=20", SPATIAL_ONLY), ("sigma=20",), ())]
            moves = np.abs(changes(clean)) > 10
            moving = [psnr(luma(x)[1:][moves], luma(clean)[1:][moves]) for x in results]
            row(
                name,
                *(f"{np.mean(frame_scores(x, clean)):.2f}" for x in results),
                f"{moving[1] - moving[0]:+.2f}",
                f"{flicker(results[1], clean) / flicker(results[0], clean):.2f}",
                f"{psnr(luma(denoised(clean)), luma(clean)):.1f}",
            )

    def events(self) -> None:
        table("The worst frame against temporal=false, dB", "", "sigma=20", "sigma=-1")
        coast, man = (self.videos()[x].astype(float) for x in ("coastguard", "foreman"))
        black = np.where(np.arange(man.shape[1]) < 288, 16, 128)[:, None]
        light = np.linspace(1, 0, len(man))[:, None, None]
        flash = np.where(np.arange(len(man)) == 9, 1.5, 1)[:, None, None]
        for name, scene in {
            "cut": np.concatenate([man[:9], coast[:9], man[12:]]),
            "fade": black + (man - black) * light,
            "cross-fade": coast + (man - coast) * light,
            "flash": black + (coast - black) * flash,
            "jump": np.concatenate([man[:9], man[16:], man[:4]]),
        }.items():
            clean = scene.round().clip(0, 255).astype(np.uint8)
            noisy = with_noise(clean, 1, 20)
            gains = (
                np.subtract(
                    frame_scores(denoised(noisy, sigma), clean),
                    frame_scores(denoised(noisy, sigma, SPATIAL_ONLY), clean),
                )
                for sigma in ("sigma=20", "sigma=-1")
            )
            row(name, *(f"{x.min():+.2f}" for x in gains))

    def night(self) -> None:
        clean, raw = clips.at_night(clips.load(VTEST, 768, 576, 150, 50), seed=2)

        def print_row(name: str, clip: Picture) -> None:
            rate = len(clips.encoded(clip, "-crf", 23)) * 8 * clips.RATE / len(clip) / 1000
            scores = (psnr(part(clip), part(clean)) for part in (luma, chroma))
            row(name, *(f"{x:.2f}" for x in (*scores, flicker(clip, clean))), f"{rate:.0f}")

        for rate in ("4M", "1M"):
            table(f"A night camera at {rate}bit/s", "", "luma dB", "chroma dB", "flicker", "kbit/s")
            noisy = clips.compressed(raw, rate)
            ours = denoised(noisy)
            print_row("the camera", noisy)
            print_row("cudabm3d", ours)
            if self.picture is not None and rate == "4M":
                halves = np.hstack([luma(x)[-1, 60:360, 260:700] for x in (noisy, ours)])
                Image.fromarray((2 * halves.clip(16, 143) - 32).astype(np.uint8)).save(self.picture)
            for name, graphs in PEERS.items():
                # Only hqdn3d is temporal, so the others can be tuned on a few frames.
                some = slice(None, None, 1 if name == "hqdn3d" else 13)
                scores = [
                    psnr(luma(clips.filtered(noisy[some], x)), luma(clean[some])) for x in graphs
                ]
                best = graphs[int(np.argmax(scores))]
                print_row(f"`{best}`", clips.filtered(noisy, best))

    def cpu(self) -> None:
        table("CPU, one thread, 1080p I420", "", "ms a frame")
        noisy = with_noise(clips.load(self.data / "video/walk.mkv", 1920, 1080, count=12), 1, 20)
        for settings in ((SPATIAL_ONLY, "sigma=20"), ("sigma=20",), (SPATIAL_ONLY,), ()):
            call = partial(denoised, noisy, "backend=cpu", "n-threads=1", *settings)
            row(
                " ".join(settings) or "defaults", f"{median_milliseconds(call, 3) / len(noisy):.0f}"
            )

    def nlmeans(self) -> None:
        table("CPU, one thread, 40 frames of vtest at sigma 8", "", "ms a frame", "luma dB")
        clean = clips.load(VTEST, 768, 576, count=40)
        noisy = with_noise(clean, 1, 8)
        graph = "nlmeans=s=4.5:r=11"
        ours = partial(denoised, noisy, "backend=cpu", "n-threads=1")
        theirs = partial(clips.filtered, noisy, threads=1)
        # The second call of each pair only passes the frames through.
        calls = [ours, partial(ours, "strength=0"), partial(theirs, graph), partial(theirs, "null")]
        times = least_in_turn([partial(median_milliseconds, x, 1) for x in calls], 7)
        for name, i in (("no settings", 0), (f"`{graph}`", 2)):
            score = np.mean(frame_scores(calls[i](), clean))
            row(name, f"{(times[i] - times[i + 1]) / len(noisy):.1f}", f"{score:.2f}")

    def gpu(self) -> None:
        columns = ("frames a second, still", "swaying", "vtest", "GPU bytes a pixel")
        table("GPU, 1080p NV12 on CUDAMemory", "", *columns)
        set12 = pictures.load(self.data / "set12", "L")
        scenes = [pictures.nv12_clip(set12, sway).tobytes() for sway in (0, 10)]
        footage = enumerate(clips.nv12_loop(17))
        scenes.append(b"".join(with_noise(frame, i, 8).tobytes() for i, frame in footage))
        for settings in ((SPATIAL_ONLY, "sigma=20"), ("sigma=20",), (SPATIAL_ONLY,), ()):
            words = ["cudabm3d", "NV12", 1920, 1080, *settings]
            runs = [run_pipelines(self.programs, words, scene) for scene in scenes]
            rates = (f"{x.rate:.0f}" for x in runs)
            row(" ".join(settings) or "defaults", *rates, f"{runs[0].gpu_bytes:.0f}")


def main() -> int:
    parser = option_parser(__doc__, ("white", "video", "events", "night", "cpu", "nlmeans", "gpu"))
    parser.add_argument("data", type=Path, help="holds set12/ and video/")
    parser.add_argument("--picture", type=Path, help="where to save a night before and after")
    options = parser.parse_args()
    return print_parts(Bench(options.programs, options.data, options.picture), options.only)


if __name__ == "__main__":
    sys.exit(main())
