#!/usr/bin/env python3
"""Prints cudahog's speed beside its peers'. docs/performance.md gives the method."""

import importlib
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pictures
from pictures import Picture, tiled_frame
from report import median_milliseconds, option_parser, print_parts, row, run, table

JOBS = {"default": "skimage", "`opencv`": "opencv", "3x3 blocks": "general", "people": "people"}
MORE_JOBS = {"12 bins": "bins", "`opencv` with 3x3 blocks": "opencv-general"}


@dataclass
class Bench:
    programs: Path
    set12: dict[int, Picture]

    def times(self, backend: str, frame: Picture, *jobs: str) -> list[float]:
        format_name = "RGB" if frame.ndim == 3 else "GRAY8"
        command = [self.programs / "bench-hog", backend, format_name, *frame.shape[1::-1], *jobs]
        return [float(word) for word in run(command, frame.tobytes()).split()[1::2]]

    def gpu(self) -> None:
        grey = tiled_frame(self.set12)
        table("GPU, 1920x1080, microseconds", "", *JOBS)
        for name, frame in (("grey", grey), ("RGB", np.dstack([grey, grey[::-1], grey[:, ::-1]]))):
            row(name, *(f"{time:.1f}" for time in self.times("cuda", frame, *JOBS.values())))
        row("NPP, grey", f"{self.times('cuda', grey, 'npp')[0]:.1f}", "", "", "")
        table("GPU, 1920x1080 grey, microseconds", *MORE_JOBS)
        row(*(f"{time:.1f}" for time in self.times("cuda", grey, *MORE_JOBS.values())))

    def sizes(self) -> None:
        table("GPU, default descriptor", "side", "microseconds")
        for side in (256, 1024, 4096, 8192):
            (time,) = self.times("cuda", tiled_frame(self.set12, side, side), "skimage")
            row(str(side), f"{time:.1f}")

    def cpu(self) -> None:
        frame = tiled_frame(self.set12)
        table("CPU, one thread, 1920x1080 grey, milliseconds", "", *JOBS)
        row("ours", *(f"{time / 1000:.1f}" for time in self.times("cpu", frame, *JOBS.values())))
        cv2 = importlib.import_module("cv2")
        cv2.setNumThreads(1)
        whole = cv2.HOGDescriptor((1920, 1080), (16, 16), (8, 8), (8, 8), 9, 1, -1, 0, 0.2, True)
        people = cv2.HOGDescriptor()
        people.setSVMDetector(cv2.HOGDescriptor.getDefaultPeopleDetector())
        describe = median_milliseconds(lambda: whole.compute(frame), 5)
        detect = median_milliseconds(lambda: people.detectMultiScale(frame), 5)
        row(f"OpenCV {cv2.__version__}", "", f"{describe:.1f}", "", f"{detect:.1f}")


if __name__ == "__main__":
    parser = option_parser(__doc__, ("gpu", "sizes", "cpu"))
    parser.add_argument("data", type=Path, help="a folder that holds set12/")
    options = parser.parse_args()
    bench = Bench(options.programs, pictures.load(options.data / "set12", "L"))
    sys.exit(print_parts(bench, options.only))
