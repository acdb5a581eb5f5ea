#!/usr/bin/env python3
"""Prints cudagaussianblur's speed beside its peers'. docs/performance.md gives the method."""

import importlib.util
import sys
import timeit
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import cvcuda_blur
import numpy as np
from report import median_milliseconds, option_parser, print_parts, row, run, run_pipelines, table

# Each column's heading, and its SIGMA[:SIZE] argument for bench-blur.
SHORT = {"5 taps": "0:5", "13": "2", "31": "5", "61": "10"}
TAPS_AND_SIGMAS = ((5, 1.1), (13, 2), (31, 5), (61, 10))  # the same, for CV-CUDA
LONG = ("5.1", "6.2", "8", "20", "50", "150", "500")
UHD, HD = (3840, 2160), (1920, 1080)


@dataclass
class Bench:
    programs: Path

    def times(
        self, mode: str, format_name: str, size: tuple[int, int], *settings: str
    ) -> dict[str, dict[str, float]]:
        """Returns microseconds by implementation and setting. A peer's fastest variant counts."""
        times: dict[str, dict[str, float]] = {}
        output = run([self.programs / "bench-blur", mode, format_name, *size, *settings])
        for setting, who, time in (line.split() for line in output.decode().splitlines()):
            own = times.setdefault(who, {})
            own[setting] = min(float(time), own.get(setting, float("inf")))
        return times

    def gpu(self) -> None:
        table("GPU, 3840x2160, microseconds", "", *SHORT)
        for format_name, channels in (("GRAY8", 1), ("RGBA", 4)):
            times = self.times("peers", format_name, UHD, *SHORT.values())
            for who, own in times.items():
                row(f"{format_name}, {who}", *(f"{time:.1f}" for time in own.values()))
            if "npp" not in times:
                print("NPP not measured: the toolkit had none when this was built")
            if importlib.util.find_spec("cvcuda"):
                peer = (cvcuda_blur.microseconds(*UHD, channels, *x) for x in TAPS_AND_SIGMAS)
                row(f"{format_name}, CV-CUDA", *(f"{time:.1f}" for time in peer))
            else:
                print("CV-CUDA not measured: it needs the wheels in docs/performance.md")

    def formats(self) -> None:
        settings = ("1.2", "-1.2", *LONG, "21:127")
        table("GPU, 3840x2160, microseconds, by sigma", "", *settings)
        for format_name in ("GRAY8", "RGBA", "NV12", "YUY2", "P010_10LE"):
            times = self.times("cuda", format_name, UHD, *settings)["ours"]
            row(format_name, *(f"{time:.0f}" for time in times.values()))

    def pipeline(self) -> None:
        table("On CUDAMemory, default sigma, microseconds a frame", "", "kernels", "element")
        for format_name, size in (("NV12", HD), ("NV12", UHD), ("RGBA", UHD)):
            kernels = self.times("cuda", format_name, size, "1.2")["ours"]["1.2"]
            bits = 32 if format_name == "RGBA" else 12
            frame = np.random.default_rng(1).bytes(size[0] * size[1] * bits // 8)
            rate = run_pipelines(
                self.programs, ["cudagaussianblur", format_name, *size], frame
            ).rate
            row(f"{size[0]}x{size[1]} {format_name}", f"{kernels:.1f}", f"{1e6 / rate:.1f}")

    def cpu(self) -> None:
        cv2 = importlib.import_module("cv2")
        cv2.setNumThreads(1)
        settings = {"3 taps": "0:3", **SHORT, "301": "50"}
        table("CPU, one thread, 1920x1080, milliseconds", "", *settings)
        for format_name, channels in (("GRAY8", 1), ("RGBA", 4)):
            ours = self.times("cpu", format_name, HD, *settings.values())["ours"]
            row(f"{format_name}, ours", *(f"{time / 1000:.2f}" for time in ours.values()))
            frame = np.random.default_rng(1).integers(0, 256, (*HD[::-1], channels), np.uint8)
            cells = []
            for setting in settings.values():
                sigma, _, size = setting.partition(":")
                kernel = (int(size or 0),) * 2
                blur = partial(cv2.GaussianBlur, frame, kernel, float(sigma), frame.copy())
                cells.append(f"{median_milliseconds(blur, 15):.2f}")
            row(f"{format_name}, OpenCV {cv2.__version__}", *cells)

    def stock(self) -> None:
        def seconds(element: str, frames: int) -> float:
            line = (
                "videotestsrc num-buffers=1 pattern=snow"
                " ! video/x-raw,format=AYUV,width=1920,height=1080"
                f" ! imagefreeze num-buffers={frames} ! {element} ! fakesink"
            )
            launch = partial(run, ["gst-launch-1.0", "-q", *line.split()])
            return min(timeit.repeat(launch, number=1, repeat=3))

        table("CPU, one thread, 1920x1080 AYUV, default sigma", "", "milliseconds a frame")
        for element, frames in (
            ("cudagaussianblur backend=cpu n-threads=1", 500),
            ("gaussianblur", 20),
        ):
            each = (seconds(element, frames + 2) - seconds(element, 2)) / frames
            row(f"`{element.split()[0]}`", f"{1000 * each:.2f}")


if __name__ == "__main__":
    options = option_parser(__doc__, ("gpu", "formats", "pipeline", "cpu", "stock")).parse_args()
    sys.exit(print_parts(Bench(options.programs), options.only))
