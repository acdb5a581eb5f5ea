#!/usr/bin/env python3
"""Prints how well cudahog keeps people hidden, and what that costs."""

import sys
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import clips
import people
from people import Scene
from report import median_milliseconds, option_parser, print_parts, row, run, run_pipelines, table

COLUMNS = ("exposed, %", "head exposed, %", "blinks", "background masked, %")
MODES = ("mode=detect", "mode=cover")
VARIATIONS = (
    people.at_night,
    people.at_1080p,
    people.with_a_stop,
    people.with_steps_in_light,
    people.panned,
    people.shaken,
    people.with_jumps,
    people.close_up,
    people.carried,
)


def print_score(name: str, scene: Scene, mode: str) -> None:
    score = people.score(people.masks(scene, mode), scene.boxes)
    row(name, f"`{mode}`", *(f"{x:.1f}" if isinstance(x, float) else x for x in score))


@dataclass
class Bench:
    programs: Path
    data: Path

    def clips(self) -> None:
        table("People who stay visible", "", "", *COLUMNS)
        for path in sorted((self.data / "people").glob("*.mkv")):
            for mode in MODES:
                print_score(path.stem, people.load(path), mode)

    def variations(self) -> None:
        table("Variations of pets-a", "", "", *COLUMNS)
        scene = people.load(self.data / "people/pets-a.mkv")
        for vary in VARIATIONS:
            print_score(vary.__name__.replace("_", " "), vary(scene), MODES[1])

    def cpu(self) -> None:
        table("CPU, one thread, ms a frame", "", *MODES)
        for width, height, count in ((640, 480, 60), (768, 576, 60), (1920, 1080, 20)):
            frames = clips.load(clips.VTEST, width, height, 200, count).tobytes()
            line = (
                f"gst-launch-1.0 fdsrc blocksize={len(frames) // count}"
                f" ! rawvideoparse width={width} height={height} framerate=10/1"
                " ! cudahog model=people backend=cpu n-threads=1 attach-descriptor=false"
            )
            calls = (partial(run, f"{line} {x} ! fakesink".split(), frames) for x in MODES)
            row(f"{width}x{height}", *(f"{median_milliseconds(x, 3) / count:.0f}" for x in calls))

    def gpu(self) -> None:
        table("GPU, 1080p NV12 on CUDAMemory, ms a frame", *MODES)
        frames = clips.nv12_loop(30)
        words = ["cudahog", "NV12", 1920, 1080, "model=people", "attach-descriptor=false"]
        runs = (run_pipelines(self.programs, [*words, x], frames.tobytes()) for x in MODES)
        row(*(f"{1000 / x.rate:.3f}" for x in runs))


def main() -> int:
    parser = option_parser(__doc__, ("clips", "variations", "cpu", "gpu"))
    parser.add_argument("data", type=Path, help="holds people/")
    options = parser.parse_args()
    return print_parts(Bench(options.programs, options.data), options.only)


if __name__ == "__main__":
    sys.exit(main())
