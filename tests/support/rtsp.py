"""The programs of a restreaming test: a camera, the restreamer, and FFmpeg as the client."""

import os
import re
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Self, TypeVar

import numpy as np
import video_source

BUILD = Path(__file__).parents[2] / "build"
RESTREAM = os.environ.get("RESTREAM", str(BUILD / "tools/restream/cudafilters-restream"))
TIMEOUT = 60  # seconds: long enough that a busy machine fails no test
Found = TypeVar("Found")


def wait_until(find: Callable[[], Found | None], explain: Callable[[], str] = str) -> Found:
    deadline = time.monotonic() + TIMEOUT
    while not (found := find()):
        if time.monotonic() > deadline:
            raise TimeoutError(explain())
        time.sleep(0.02)
    return found


@contextmanager
def reserved_port() -> Iterator[int]:
    """A TCP port that refuses connections until a server is told to listen on it.

    It stays bound, so that no test that runs in parallel is given it as a free port.
    """
    with socket.socket() as holder:
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("", 0))
        yield holder.getsockname()[1]


class Program:
    """Runs until the end of its `with` block."""

    def __init__(self, command: Sequence[object], env: dict[str, str] | None = None) -> None:
        self.started = time.monotonic()
        self.log = ""
        self.process = subprocess.Popen(
            [str(word) for word in command],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=os.environ | (env or {}),
        )
        self.readers = [
            threading.Thread(target=self.read_output, args=[self.process.stdout]),
            threading.Thread(target=self.read_log, args=[self.process.stderr]),
        ]
        for reader in self.readers:
            reader.start()

    def read_log(self, stream: IO[bytes]) -> None:
        for line in stream:
            self.log += line.decode(errors="replace")

    def read_output(self, stream: IO[bytes]) -> None:
        self.read_log(stream)

    def wait_for(self, pattern: str, since: int = 0) -> re.Match[str]:
        return wait_until(lambda: re.search(pattern, self.log[since:]), lambda: self.log[-9999:])

    def is_running(self) -> bool:
        return self.process.poll() is None

    def wait(self) -> int:
        status = self.process.wait(TIMEOUT)
        for reader in self.readers:
            reader.join()
        return status

    def kill(self) -> None:
        self.process.kill()
        self.wait()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()


class Camera(Program):
    def __init__(self, *options: object) -> None:
        super().__init__([sys.executable, Path(__file__).with_name("rtsp_camera.py"), *options])
        self.port = self.wait_for(r"port (\d+)\n")[1]
        self.url = f"rtsp://127.0.0.1:{self.port}/stream"


class Restreamer(Program):
    def __init__(
        self, *arguments: object, env: dict[str, str] | None = None, under: Sequence[str] = ()
    ) -> None:
        super().__init__([*under, RESTREAM, "--port=0", "--status-interval=1", *arguments], env)

    def url(self, name: str) -> str:
        return self.wait_for(rf"{name}: serving (\S+)\n")[1]

    def __exit__(self, *exception: object) -> None:
        if any(exception):
            print(self.log[-9999:], file=sys.stderr)
        try:
            self.process.terminate()
            if self.wait() != 0 or re.search("CRITICAL|WARNING \\*\\*", self.log):
                raise RuntimeError(f"status {self.process.returncode}: {self.log[-9999:]}")
        finally:
            self.kill()


@dataclass
class Frame:
    luma: video_source.Luma
    arrived: float
    delay: float | None  # since the camera took it; None for "no signal"


class Viewer(Program):
    """Decodes every frame as it comes, and scales it to 320x240."""

    def __init__(self, url: str, transport: str = "tcp") -> None:
        self.frames: list[Frame] = []
        at_once = "-flags low_delay -threads 1 -analyzeduration 0 -probesize 32 -fpsprobesize 0"
        output = "-map 0:v -vsync passthrough -s 320x240 -pix_fmt yuv420p -threads 1 -f rawvideo -"
        super().__init__(
            [
                *f"ffmpeg -v error {at_once} -rtsp_transport {transport} -i".split(),
                url,
                *output.split(),
            ]
        )

    def read_output(self, stream: IO[bytes]) -> None:
        while len(data := stream.read(320 * 360)) == 320 * 360:
            luma = np.frombuffer(data, np.uint8).reshape(360, 320)[:240]
            delay = (
                None
                if video_source.is_slate(luma)
                else video_source.age(video_source.read_stamp(luma))
            )
            self.frames.append(Frame(luma, time.monotonic(), delay))

    def next(self, count: int = 1, signal: bool = True) -> list[Frame]:
        """Waits for `count` more frames: the camera's, or with signal=False "no signal"."""
        start = len(self.frames)

        def enough() -> list[Frame] | None:
            found = [frame for frame in self.frames[start:] if (frame.delay is not None) == signal]
            return found[:count] if len(found) >= count else None

        return wait_until(enough, lambda: f"{len(self.frames)} frames. {self.log}")
