#!/usr/bin/env python3
"""Prints how the elements fare on a GPU with large frames, many pipelines and a cold start."""

import sys
from dataclasses import dataclass
from pathlib import Path

import pictures
from pictures import Picture
from report import PipelineRun, option_parser, print_parts, row, run_pipelines, table

ELEMENTS = (("cudabm3d",), ("cudagaussianblur",), ("cudahog",), ("cudahog", "model=people"))
# Width, height and frame count. Large sizes get fewer frames to save memory, but at least two.
SIZES = ((1920, 1080, 16), (3840, 2160, 16), (7680, 4320, 4), (16384, 16384, 2))


@dataclass
class Bench:
    programs: Path
    clip: Picture

    def measure(
        self, element: tuple[str, ...], width: int, height: int, frames: bytes, count: int = 1
    ) -> PipelineRun:
        words = [element[0], "NV12", width, height, *element[1:]]
        return run_pipelines(self.programs, words, frames, count=count)

    def sizes(self) -> None:
        columns = ("frames a second", "ps a pixel", "GPU bytes a pixel", "ms to the first frame")
        table("NV12 on CUDAMemory", "", "", *columns)
        for width, height, count in SIZES:
            frames = pictures.tiled_nv12(self.clip[:count], width, height)
            for element in ELEMENTS:
                rate, used, start = self.measure(element, width, height, frames)
                figures = (f"{x:.1f}" for x in (rate, 1e12 / (rate * width * height), used, start))
                row(" ".join(element), f"{width}x{height}", *figures)

    def pipelines(self) -> None:
        counts = (1, 16)
        table("1080p pipelines in one process, frames a second together", "", *map(str, counts))
        for element in ELEMENTS:
            runs = (self.measure(element, 1920, 1080, self.clip.tobytes(), x) for x in counts)
            row(" ".join(element), *(f"{x.rate:.0f}" for x in runs))


def main() -> int:
    parser = option_parser(__doc__, ("sizes", "pipelines"))
    parser.add_argument("data", type=Path, help="holds set12/")
    options = parser.parse_args()
    clip = pictures.nv12_clip(pictures.load(options.data / "set12", "L"), sway=10)
    return print_parts(Bench(options.programs, clip), options.only)


if __name__ == "__main__":
    sys.exit(main())
