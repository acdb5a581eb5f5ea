#!/usr/bin/env python3
"""Prints what cudabm3d does with no settings to the footage that a careless denoiser harms."""

import sys
from dataclasses import dataclass
from pathlib import Path

import clips
import hard_cases
import numpy as np
import skimage.data
from clips import SETTLED, denoised, denoised_photo, luma, psnr
from pictures import Picture
from PIL import Image
from report import option_parser, print_parts, row, table

WIDTH, HEIGHT = 352, 288
QUALITIES = (22, 28)  # x264's CRF
TEXTURED = ("gravel", "grass", "brick", "coins", "moon", "camera", "astronaut", "chelsea", "coffee")


def there_and_back(path: Path) -> Picture:
    """The middle of a clip's first 20 frames, and then 11 of them backwards."""
    clip = clips.cropped(path, WIDTH, HEIGHT, count=20)
    return np.concatenate([clip, clip[-2:7:-1]])


@dataclass
class Bench:
    data: Path

    def night(self) -> None:
        columns = [
            f"CRF {x}: {y}" for x in QUALITIES for y in ("all", "moving", "edges", "flicker")
        ]
        title = "Night cameras after x264: dB gained, and the share of flicker left"
        table(title, "", *columns, "the clean clip, dB")
        results = []
        for path in sorted((self.data / "video").glob("*.mkv")):
            clip = there_and_back(path)
            clean, noisy = clips.at_night(clip, seed=3)
            for quality in QUALITIES:
                sent = clips.decoded(clips.encoded(noisy, "-crf", quality), noisy)
                before, after = clips.scores(sent, clean), clips.scores(denoised(sent), clean)
                results.append([*(after - before)[:3], after[3] / before[3]])
            unchanged = psnr(luma(denoised(clip))[SETTLED:], luma(clip)[SETTLED:])
            row(path.stem, *(f"{x:.2f}" for x in np.ravel(results[-2:])), f"{unchanged:.1f}")
        means, least = np.mean(results, axis=0), np.min(results, axis=0)
        print(f"\nThe mean gain is {means[0]:.2f} dB, and the mean flicker {means[3]:.2f}.")
        print(f"The least gain is {least[1]:.2f} dB where it moves, and {least[2]:.2f} on edges.")

    def photos(self) -> None:
        table("Photographs with real noise, RGB dB", "", "noisy", "denoised", "the least gain")
        for folder in ("real-noise", "polyu"):
            scores = []
            for path in sorted((self.data / folder).glob("*_real.*")):
                pair = (path, path.with_name(path.name.replace("_real", "_mean")))
                noisy, clean = (np.array(Image.open(x).convert("RGB")) for x in pair)
                scores.append((psnr(noisy, clean), psnr(denoised_photo(noisy), clean)))
            row(folder, *(f"{x:.2f}" for x in (*np.mean(scores, axis=0), np.diff(scores).min())))

    def cctv(self) -> None:
        """There is no truth, so the mean of the last three frames stands in, less its own noise."""
        clip = clips.cropped(self.data / "real-video/cctv.mkv", 640, 640).copy()
        means = luma(clip).mean(axis=(1, 2), keepdims=True)
        luma(clip)[:] = (luma(clip) * (means.mean() / means)).round().clip(0, 255)
        last = luma(clip)[-3:].astype(float)
        own_noise = last.var(axis=0, ddof=1).mean() / len(last)
        table("A real camera's fourth frame, luma dB", "noisy", "denoised")
        errors = (
            np.mean((luma(x)[3] - last.mean(axis=0)) ** 2) for x in (clip, denoised(clip[:4]))
        )
        row(*(f"{10 * np.log10(255**2 / (x - own_noise)):.2f}" for x in errors))

    def clean(self) -> None:
        photos = {x: getattr(skimage.data, x)() for x in TEXTURED}
        for folder in ("set12", "kodak"):
            photos |= {x.stem: np.array(Image.open(x)) for x in (self.data / folder).glob("*.png")}
        scores = {name: psnr(denoised_photo(x), x) for name, x in photos.items()}
        table(f"The six of {len(scores)} clean photographs that change most", "", "dB")
        for name in sorted(scores, key=scores.__getitem__)[:6]:
            row(name, f"{scores[name]:.1f}")

    def cases(self) -> None:
        table("Hard cases", "", "")
        for case in hard_cases.CASES:
            row(case.__doc__, f"{case():.2f}")


def main() -> int:
    parser = option_parser(__doc__, ("night", "photos", "cctv", "clean", "cases"))
    parser.add_argument("data", type=Path, help="holds the folders in docs/performance.md")
    options = parser.parse_args()
    return print_parts(Bench(options.data), options.only)


if __name__ == "__main__":
    sys.exit(main())
