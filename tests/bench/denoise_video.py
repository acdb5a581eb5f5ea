#!/usr/bin/env python3
"""Prints how fast cudafilters-denoise writes 1080p H.264 to a pipe, beside the decoder's rate.

The target is 80% of that rate. With --clip, it needs only the program and gst-launch-1.0.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from report import ROOT, row, run, table


def make_clip(path: Path, seconds: int) -> Path:
    """One second is encoded, and then repeated."""
    ffmpeg = ["ffmpeg", "-v", "error"]
    second = path.with_suffix(".second.mp4")
    source = "testsrc2=1920x1080:r=30:d=1,noise=alls=12:allf=t"
    # Without a limit, x264 overshoots five times in so short a clip, and NVDEC slows down.
    rate = ["-b:v", "12M", "-maxrate", "12M", "-bufsize", "2M"]
    run([*ffmpeg, "-f", "lavfi", "-i", source, "-preset", "veryfast", *rate, second])
    run([*ffmpeg, "-stream_loop", seconds - 1, "-i", second, "-c", "copy", path])
    return path


def decoding_seconds(clip: Path, decoder: str) -> float:
    """This leaves out the start of gst-launch-1.0, which can take seconds with nvcodec."""
    chain = f"! parsebin ! h264parse ! {decoder} ! video/x-raw(ANY) ! fakesink"
    said = run(["env", "LC_ALL=C", "gst-launch-1.0", "filesrc", f"location={clip}", *chain.split()])
    hours, minutes, seconds = re.findall(r"ended after (\d+):(\d+):(\S+)", said.decode())[0]
    return 3600 * int(hours) + 60 * int(minutes) + float(seconds)


def denoise_to_pipe(program: Path, clip: Path, settings: list[str]) -> tuple[float, str]:
    """Returns the seconds that it took, and what it printed."""
    start = time.perf_counter()
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as reader:
        result = subprocess.run(
            [program, *(f"--set={setting}" for setting in settings), clip, "-"],
            stdout=reader.stdin,
            stderr=subprocess.PIPE,
            text=True,
            env=os.environ | {"GST_DEBUG": "libav:4"},
        )
    if result.returncode != 0:
        raise RuntimeError(result.stderr.strip())
    return time.perf_counter() - start, result.stderr


def measure(program: Path, clip: Path, repeats: int) -> None:
    has_nvdec = subprocess.run(["gst-inspect-1.0", "--exists", "nvh264dec"]).returncode == 0
    decoder = "nvh264dec" if has_nvdec else "avdec_h264"
    alone = min(decoding_seconds(clip, decoder) for _ in range(repeats))
    title = f"{clip.name} to a pipe, with the start of ours, best of {repeats}"
    table(title, "settings", "decoder", "frames a second", f"{decoder} alone", "share")
    for settings in ([], ["cudabm3d.strength=0"]):
        seconds, said = min(denoise_to_pipe(program, clip, settings) for _ in range(repeats))
        frames = int(re.findall(r"frame (\d+),", said)[-1])
        row(
            " ".join(settings) or "defaults",
            "NVDEC" if "decoding with NVDEC" in said else "software",
            f"{frames / seconds:.1f}",
            f"{frames / alone:.1f}",
            f"{alone / seconds:.0%}",
        )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    default = ROOT / "build/tools/denoise/cudafilters-denoise"
    parser.add_argument("--program", type=Path, default=os.environ.get("DENOISE", default))
    parser.add_argument("--clip", type=Path, help="1080p H.264; without it, FFmpeg makes one")
    parser.add_argument("--seconds", type=int, default=300, help="of the clip that is made")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        try:
            clip = options.clip or make_clip(Path(folder) / "1080p.mp4", options.seconds)
            measure(options.program, clip, options.repeats)
        except RuntimeError as error:
            print(f"not measured: {error}")
            return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
