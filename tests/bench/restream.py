#!/usr/bin/env python3
"""Prints cudafilters-restream's delays, and how many cameras it keeps up with."""

import functools
import os
import random
import re
import shutil
import signal
import statistics
import sys
import tempfile
import time
import timeit
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from report import option_parser, print_parts, row, run, table

sys.path.append(str(Path(__file__).parents[1] / "support"))
from rtsp import Camera, Restreamer, Viewer, wait_until
from web import WebRestreamer

TRIES = 10
RELOADS = (
    "",
    "hide-people=true\ncudabm3d.strength=2\n",
    "substream=48x36@1\n",
    "codec=h265\n",
    f"[camera more]\nsource={__file__}\n",
)
STATUS = re.compile(r"(\S+) fps, (\d+) dropped")


def milliseconds_row(name: str, seconds: list[float]) -> None:
    row(name, f"{1000 * statistics.median(seconds):.0f}", f"{1000 * max(seconds):.0f}")


def delays(url: str, transport: str, frames: int) -> list[float]:
    with Viewer(url, transport) as viewer:
        time.sleep(2)
        return [frame.delay or 0 for frame in viewer.next(frames)]


def seconds_to_picture(url: str) -> float:
    time.sleep(random.random())
    with Viewer(url) as viewer:
        return viewer.next()[0].arrived - viewer.started


def process_status(pid: int, field: str) -> int:
    text = Path(f"/proc/{pid}/status").read_text()
    return int(text.split(f"{field}:")[1].split()[0])


def resources_of(pid: int) -> tuple[int, int, int]:
    """Its memory in MiB, its threads and its open files."""
    files = len(list(Path(f"/proc/{pid}/fd").iterdir()))
    return process_status(pid, "VmRSS") // 1024, process_status(pid, "Threads"), files


def mask(number: int) -> str:
    return f"regions=0,0,{number + 100},100\nregions-size=640x480\n"


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().split()
    return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")


def gpu_load() -> list[str]:
    if not shutil.which("nvidia-smi"):
        return [""] * 3
    query = "--query-gpu=utilization.gpu,utilization.decoder,memory.used"
    return (
        run(["nvidia-smi", "--id=0", query, "--format=csv,noheader"]).decode().strip().split(", ")
    )


def make_clip(clip: Path) -> Path:
    scene = "testsrc2=s=1920x1080:r=30:d=3,noise=alls=12:allf=t"
    ffmpeg = ["ffmpeg", "-v", "error"]
    x264 = ["-c:v", "libx264", "-preset", "veryfast", "-bf", 0]
    x264 += ["-b:v", "8M", "-maxrate", "8M", "-bufsize", "2M"]
    run([*ffmpeg, "-f", "lavfi", "-i", scene, *x264, clip.with_stem("once")])
    run([*ffmpeg, "-stream_loop", 19, "-i", clip.with_stem("once"), "-c", "copy", clip])
    return clip


@dataclass
class Bench:
    counts: list[int]
    minutes: float
    stop_count: int
    clip: Callable[[], Path]

    def delay(self) -> None:
        table("320x240 at 25 frames a second, milliseconds", "", "median", "worst")
        with Camera() as camera:
            own = statistics.median(delays(camera.url, "tcp", 100))
            for transport in ("tcp", "udp"):
                with Restreamer(f"door={camera.url}", f"--set=transport={transport}") as server:
                    added = [x - own for x in delays(server.url("door"), transport, 250)]
                    milliseconds_row(f"delay over the camera's own, {transport}", added)
                    if transport == "tcp":
                        joins = [seconds_to_picture(server.url("door")) for _ in range(TRIES)]
            milliseconds_row("from starting FFmpeg to its first picture", joins)

            slow = ("gpu=none", "cudabm3d.n-threads=1", "cudabm3d.preset=best")
            with Restreamer(f"door={camera.url}", *(f"--set={x}" for x in slow)) as server:
                added = [x - own for x in delays(server.url("door"), "tcp", 200)]
                rate = STATUS.findall(server.log)[-1][0]
                milliseconds_row(f"delay with a filter that manages {rate} frames a second", added)

    def recovery(self) -> None:
        table("A camera that dies, or hangs, milliseconds", "", "median", "worst")
        found: dict[str, list[float]] = {}

        def note(name: str, is_back: bool) -> None:
            start = time.monotonic()
            found.setdefault(name, []).append(viewer.next(signal=is_back)[0].arrived - start)
            time.sleep(1 + 3 * random.random())

        with ExitStack() as stack:
            camera = stack.enter_context(Camera())
            server = stack.enter_context(Restreamer(f"door={camera.url}"))
            server.wait_for("playing")
            viewer = stack.enter_context(Viewer(server.url("door")))
            viewer.next()
            for _ in range(TRIES):
                camera.kill()
                note('from its death to "no signal"', is_back=False)
                camera = stack.enter_context(Camera("--port", camera.port))
                note("from its restart to a picture", is_back=True)
                camera.process.send_signal(signal.SIGSTOP)
                note('from its hang to "no signal"', is_back=False)
                camera.process.send_signal(signal.SIGCONT)
                note("from its waking to a picture", is_back=True)
        for name, seconds in found.items():
            milliseconds_row(name, seconds)

    @contextmanager
    def playing(self, count: int) -> Iterator[Restreamer]:
        with Restreamer(*(f"c{i}={self.clip()}" for i in range(count))) as server:
            wait_until(lambda: server.log.count(": playing") >= count, lambda: server.log[-9999:])
            yield server

    def cameras(self) -> None:
        columns = ("all play after, s", "frames a second", "the slowest", "CPU cores")
        title = "1080p30 H.264 files at 8 Mbit/s, with no client"
        table(title, "cameras", *columns, "GPU", "NVDEC", "GPU memory", "logs its limit")
        for count in self.counts:
            with self.playing(count) as server:
                start = time.monotonic() - server.started
                time.sleep(2)
                mark, used = len(server.log), cpu_seconds(server.process.pid)
                time.sleep(8)
                cores = (cpu_seconds(server.process.pid) - used) / 8
                rates = [
                    statistics.mean(map(float, re.findall(rf"c{i}: (\S+) fps", server.log[mark:])))
                    for i in range(count)
                ]
                figures = (start, statistics.mean(rates), min(rates), cores)
                limits = server.log.count("the GPU is the limit")
                row(count, *(f"{x:.1f}" for x in figures), *gpu_load(), limits)

    def snapshot(self) -> None:
        table("A snapshot of such a camera, milliseconds", "query", "median", "worst")
        with WebRestreamer(f"door={self.clip()}") as server:
            for query in ("", "width=480", "view=before", "view=compare"):
                # The first picture from before the denoiser has to wait for a frame.
                server.jpeg("door", query)
                take = functools.partial(server.jpeg, "door", query)
                milliseconds_row(query or "none", timeit.repeat(take, number=1, repeat=50))

    def stops(self) -> None:
        table("SIGTERM with 60 such cameras", "stop", "status", "seconds")
        for number in range(self.stop_count):
            with self.playing(60) as server:
                time.sleep(random.random())
                start = time.monotonic()
                server.process.terminate()
                row(number + 1, server.wait(), f"{time.monotonic() - start:.1f}")

    def reload(self) -> None:
        with (
            tempfile.TemporaryDirectory() as folder,
            Camera("--size", 96, 72, "--fps", 2) as camera,
        ):
            file = Path(folder) / "cameras.conf"

            def write(count: int, lines: str) -> None:
                groups = (f"[camera c{i}]\nsource={camera.url}\n{mask(i)}" for i in range(count))
                file.write_text("[defaults]\ncudabm3d.sigma=0\n" + "".join(groups) + lines)

            def seconds_to_reload(count: int, lines: str, is_signalled: bool) -> float:
                mark, start = len(server.log), time.monotonic()
                write(count, lines)
                if is_signalled:
                    server.process.send_signal(signal.SIGHUP)
                server.wait_for("settings: reloaded", mark)
                return time.monotonic() - start

            table("A reload of 200 cameras with one changed, milliseconds", "", "median", "worst")
            write(200, "")
            with Restreamer("--config", file, "--status-interval=0") as server:
                wait_until(lambda: server.log.count(": playing") >= 200, lambda: server.log[-999:])
                for name, is_signalled in (("at SIGHUP", True), ("by itself", False)):
                    changes = (f"cudabm3d.strength={i + 2}\n" for i in range(TRIES - 1))
                    milliseconds_row(
                        name, [seconds_to_reload(200, x, is_signalled) for x in changes]
                    )

            table("Reloads of every kind", "reloads", "MiB", "threads", "open files")
            write(3, "")
            with Restreamer("--config", file, "--status-interval=0") as server:
                for number in range(1, 1001):
                    server.url("c0")
                    seconds_to_reload(3, RELOADS[number % len(RELOADS)], True)
                    if number % 200 == 0:
                        time.sleep(2)
                        row(number, *resources_of(server.process.pid))

    def soak(self) -> None:
        table("Kills and clients", "minutes", "restarts", "MiB", "threads", "open files")
        with ExitStack() as stack:
            camera = stack.enter_context(Camera("--audio", "aac"))
            server = stack.enter_context(Restreamer(f"door={camera.url}", "--status-interval=0"))
            pid, restarts = server.process.pid, 0
            for part in range(1, 6):
                while time.monotonic() < server.started + 12 * self.minutes * part:
                    with Viewer(server.url("door"), random.choice(["tcp", "udp"])) as viewer:
                        viewer.next(random.randint(1, 20))
                        camera.kill()
                        camera = stack.enter_context(
                            Camera("--audio", "aac", "--port", camera.port)
                        )
                        viewer.next(random.randint(1, 20))
                    restarts += 1
                time.sleep(1)
                row(f"{self.minutes * part / 5:g}", restarts, *resources_of(pid))


def main() -> int:
    parts = ("delay", "recovery", "cameras", "snapshot", "stops", "reload", "soak")
    parser = option_parser(__doc__, parts)
    parser.add_argument("--cameras", type=int, nargs="+", default=[30, 40, 80, 160])
    parser.add_argument("--stops", type=int, default=50)
    parser.add_argument("--minutes", type=float, default=20, help="of the soak")
    parser.add_argument("--clip", type=Path, help="a minute of video for the cameras")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        clip = functools.cache(lambda: options.clip or make_clip(Path(folder) / "clip.mkv"))
        bench = Bench(options.cameras, options.minutes, options.stops, clip)
        return print_parts(bench, options.only)


if __name__ == "__main__":
    sys.exit(main())
