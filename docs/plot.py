#!/usr/bin/python3
"""Draws speed-quality.png from the first table in performance.md."""

import importlib
import re
from pathlib import Path

DOCS = Path(__file__).parent
# A name, milliseconds on the GPU and on the CPU, and decibels.
ROW = re.compile(r"^\| ([^|]+) \|([\d., ]+)\|([\d., ]+)\| ([\d.]+) \|", re.MULTILINE)
COLOURS = {
    "cudabm3d": "#1b7837",
    "BM3DCUDA": "#2166ac",
    "bm3dvk2": "#b2182b",
    "bm3d-triton": "#b35806",
    "FFDNet": "#762a83",
    "BM3DCPU": "#01665e",
}
Series = dict[str, list[tuple[str, float, float]]]


def series(column: int) -> Series:
    table = (DOCS / "performance.md").read_text().split("Set12, dB")[1].split("\n\n")[0]
    found: Series = {}
    for name, *times, decibels in ROW.findall(table):
        who, _, setting = ("cudabm3d", "", name) if name.startswith("`") else name.partition(", ")
        if who in COLOURS and times[column].strip():
            milliseconds = float(times[column].replace(",", ""))
            point = (setting.strip("`") or who, milliseconds, float(decibels))
            found.setdefault(who, []).append(point)
    return found


def main() -> None:
    figure = importlib.import_module("matplotlib.figure").Figure((10, 4), layout="constrained")
    both = figure.subplots(1, 2, sharey=True, width_ratios=(5, 4))
    for column, (axes, where) in enumerate(zip(both, ("an H200", "one CPU thread"), strict=True)):
        for who, points in series(column).items():
            _, times, scores = zip(*points, strict=True)
            axes.plot(times, scores, "o-", color=COLOURS[who], label=who)
            is_below = who in ("BM3DCUDA", "BM3DCPU")
            offset, side = ((6, -10), "left") if is_below else ((-4, 6), "right")
            for setting, *place in points:
                style = {"color": COLOURS[who], "fontsize": 8, "ha": side}
                axes.annotate(setting, place, offset, textcoords="offset points", **style)
        axes.set(xscale="log", xlabel=f"milliseconds for 1080p grey on {where}")
        axes.xaxis.set_major_formatter("{x:g}")
        axes.margins(0.25, 0.1)
        axes.grid(alpha=0.3)
        axes.legend(loc="upper left", fontsize=8)
    both[0].set_ylabel("Set12 at sigma 25, dB")
    figure.savefig(DOCS / "speed-quality.png", dpi=100)


if __name__ == "__main__":
    main()
