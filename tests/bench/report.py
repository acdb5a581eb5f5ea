"""What the benchmark scripts share: running and timing, and printing Markdown tables."""

import argparse
import statistics
import subprocess
import sys
import timeit
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[2]
# bootstrap puts OpenCV here.
sys.path.append(str(ROOT / ".deps/python"))


def run(command: Sequence[object], frame: bytes = b"") -> bytes:
    result = subprocess.run([str(word) for word in command], input=frame, capture_output=True)
    if result.returncode != 0:
        raise RuntimeError(result.stderr.decode().strip())
    return result.stdout


class PipelineRun(NamedTuple):
    rate: float  # frames a second
    gpu_bytes: float  # bytes of GPU memory for each pixel
    start: float  # milliseconds from READY to the first frame out


def run_pipelines(
    programs: Path, words: Sequence[object], frames: bytes, memory: str = "cuda", count: int = 1
) -> PipelineRun:
    """The words are the element, format, width, height and settings."""
    output = run([programs / "bench-pipeline", memory, count, *words], frames)
    return PipelineRun(*map(float, output.split()))


def median_milliseconds(call: Callable[[], object], repeats: int) -> float:
    return 1000 * statistics.median(timeit.repeat(call, number=1, repeat=repeats))


def least_in_turn(timers: Sequence[Callable[[], float]], rounds: int) -> list[float]:
    """A shared machine has slow spells. Taking turns gives each timer a chance to miss them."""
    times = [[timer() for timer in timers] for _ in range(rounds)]
    return [min(own) for own in zip(*times, strict=True)]


def row(*cells: object) -> None:
    print("|", " | ".join(str(cell) for cell in cells), "|", flush=True)


def table(title: str, *columns: str) -> None:
    print(f"\n{title}\n")
    row(*columns)
    row(*["---"] * len(columns))


def option_parser(description: str, parts: Sequence[str]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--programs", type=Path, default=ROOT / "build/tests/bench")
    return parser


def print_parts(bench: object, parts: Sequence[str]) -> int:
    """Calls each of the bench's methods that is named, and returns the exit status."""
    status = 0
    for part in parts:
        try:
            getattr(bench, part)()
        except RuntimeError as error:
            print(f"not measured: {error}")
            status = 1
    return status
