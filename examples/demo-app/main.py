"""Denoises a video or a picture with cudabm3d, and shows it before and after."""

import argparse
import signal
import sys
import time
from pathlib import Path

from gstreamer import GLib, Gst
from pipeline import DemoError, Job
from scene import write_noisy_clip
from watcher import Watcher


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="examples/demo", description=__doc__)
    parser.add_argument("input", nargs="?", help="a file or URI; by default, a drawn scene")
    parser.add_argument("--sigma", type=float, default=-1, help="the noise level; -1 measures it")
    parser.add_argument("--output", type=Path, default=Path("demo-output"), help="a folder")
    options = parser.parse_args()
    if not -1 <= options.sigma <= 255:
        parser.error("--sigma must be from 0 to 255, or -1")
    return options


def to_uri(given: str) -> str:
    if Path(given).exists():
        return str(Gst.filename_to_uri(str(Path(given).resolve())))
    if "://" not in given:
        raise DemoError("there is no such file")
    return given


def denoise(uri: str, folder: Path, sigma: float) -> None:
    job = Job(uri, folder, sigma)
    watcher = Watcher(job.denoiser)

    def show_progress(fraction: float | None) -> None:
        done = " (Ctrl-C to finish)" if fraction is None else f", {fraction:.0%}"
        print(f"\rFrame {watcher.frames}{done:<20}", end="", flush=True)

    def finish(*_: object) -> None:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        job.end_early()

    signal.signal(signal.SIGINT, finish)
    start = time.perf_counter()
    try:
        job.play(lambda: show_progress(job.fraction_done()), lambda text: print(f"\r{text}"))
        seconds = time.perf_counter() - start
        backend = job.denoiser.props.active_backend.value_nick
        noise = job.denoiser.props.measured_sigma
    finally:
        job.stop()
    if watcher.frames == 0:
        raise DemoError("it ended before its first frame")

    comparison = folder / "before-after.png"
    watcher.before_and_after().save(comparison)
    show_progress(1)
    print(f"\nBack end:    {backend}")
    print(f"Noise level: {noise:.1f}")
    print(
        f"Frame rate:  {watcher.frames / watcher.busy_seconds:.1f} a second in cudabm3d,"
        f" {watcher.frames / seconds:.1f} with decoding and encoding"
    )
    print(f"Wrote {job.result} and {comparison}")


def main() -> int:
    options = parse_options()
    try:
        options.output.mkdir(parents=True, exist_ok=True)
        if options.input is None:
            options.input = str(options.output / "noisy.y4m")
            write_noisy_clip(Path(options.input))
        denoise(to_uri(options.input), options.output, options.sigma)
    except (DemoError, GLib.Error, OSError) as error:
        print(f"\rCould not denoise {options.input or 'the scene'}: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
