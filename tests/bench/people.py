"""Clips with boxes round their people, variations of them, and how well a mask hides them."""

import re
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

import clips
import numpy as np
from numpy.typing import NDArray
from pictures import Picture
from PIL import Image
from report import run

# Rows of frame, person, x, y, width and height.
Boxes = NDArray[np.int64]
# One value, or one for each frame.
Course = float | NDArray[np.float64]

HIDDEN_SHARE = 0.9  # of a body or a head, for it to count as hidden
LONGEST_BLINK = 10  # frames


@dataclass
class Scene:
    frames: Picture  # I420, as in clips.py
    boxes: Boxes
    rate: Fraction

    @property
    def size(self) -> tuple[int, int]:
        return self.frames.shape[2], self.frames.shape[1] * 2 // 3

    def reordered(self, order: list[int]) -> "Scene":
        rows = [
            self.boxes[self.boxes[:, 0] == old] + [new - old, 0, 0, 0, 0, 0]
            for new, old in enumerate(order)
        ]
        return replace(self, frames=self.frames[order], boxes=np.concatenate(rows))

    def filtered(self, graph: str, width: int, height: int) -> Picture:
        data = clips.through_ffmpeg(self.frames, "-vf", graph, "-f", "rawvideo")
        return np.frombuffer(data, np.uint8).reshape(-1, height * 3 // 2, width)


def load(video: Path) -> Scene:
    """The boxes are in a text file of the same name."""
    fields = ["-show_entries", "stream=width,height,r_frame_rate", "-of", "csv=p=0"]
    width, height, rate = run(["ffprobe", "-v", "error", *fields, video]).decode().split(",")
    boxes = np.loadtxt(video.with_suffix(".txt"), np.int64, delimiter=",")
    frames = clips.read(video, "null", int(width), int(height), boxes[:, 0].max() + 1)
    return Scene(frames, boxes, Fraction(rate.strip()))


def at_night(scene: Scene) -> Scene:
    """A dim, noisy, compressed camera, and then cudabm3d."""
    noisy = clips.at_night(scene.frames, seed=1)[1]
    sent = clips.decoded(clips.encoded(noisy, "-crf", 25), noisy)
    return replace(scene, frames=clips.denoised(sent))


def at_1080p(scene: Scene) -> Scene:
    """Stretched, so the people are too wide."""
    across, down = np.divide((1920, 1080), scene.size)
    boxes = (scene.boxes * [1, 1, across, down, across, down]).round().astype(np.int64)
    return Scene(scene.filtered("scale=1920:1080", 1920, 1080), boxes, scene.rate)


def with_a_stop(scene: Scene) -> Scene:
    """Everyone stands still for a minute, after ten seconds."""
    start = int(10 * scene.rate)
    return scene.reordered([*range(start), *[start] * 6 * start, *range(start, 3 * start // 2)])


def with_steps_in_light(scene: Scene) -> Scene:
    """Every five seconds: darker, back, brighter with clipping, back, and another gamma."""
    curves: list[Callable[[NDArray[np.float64]], NDArray[np.float64]]] = [
        lambda x: x,
        lambda x: 0.5 * x,
        lambda x: x,
        lambda x: 1.4 * x,
        lambda x: x,
        lambda x: x**0.6,
    ]
    levels = ((np.arange(256) - 16) / 219).clip(0)
    tables = [(16 + 219 * curve(levels).clip(0, 1)).round().astype(np.uint8) for curve in curves]
    frames = scene.frames.copy()
    for time, luma in enumerate(clips.luma(frames)):
        luma[:] = tables[int(time / scene.rate / 5) % len(tables)][luma]
    return replace(scene, frames=frames)


def seen_through(scene: Scene, size: tuple[int, int], x: Course, y: Course, zoom: Course) -> Scene:
    """A window whose middle and zoom change with each frame. It leaves out people at its edge."""
    views = np.stack(np.broadcast_arrays(x, y, zoom, np.arange(len(scene.frames)))[:3], 1)
    corners, zooms = views[:, :2] - np.divide(size, 2) / views[:, 2:], views[:, 2:]
    frames = []
    for frame, corner, factor in zip(scene.frames[:, None], corners, zooms, strict=True):
        window = np.append(corner, corner + size / factor)
        planes = [*clips.luma(frame), *clips.chroma(frame).reshape(2, scene.size[1] // 2, -1)]
        for plane, step in zip(planes, (1, 2, 2), strict=True):
            small = (size[0] // step, size[1] // step)
            seen = Image.fromarray(plane).resize(small, box=tuple(window / step))
            frames.append(np.asarray(seen).ravel())
    times = scene.boxes[:, 0]
    places = np.hstack([scene.boxes[:, 2:4] - corners[times], scene.boxes[:, 4:]]) * zooms[times]
    middles = places[:, :2] + places[:, 2:] / 2
    boxes = np.hstack([scene.boxes[:, :2], places.round().astype(np.int64)])
    is_seen = ((middles > 0) & (middles < size)).all(1)
    return Scene(
        np.concatenate(frames).reshape(len(views), -1, size[0]), boxes[is_seen], scene.rate
    )


# These four are made for pets-a, which is 768x576.


def panned(scene: Scene) -> Scene:
    """From side to side, at up to two pixels a frame."""
    time = np.arange(len(scene.frames))
    x, y = 384 - 96 * np.cos(time / 48), 288 - 16 * np.cos(time / 70)
    return seen_through(scene, (576, 544), x, y, 1)


def shaken(scene: Scene) -> Scene:
    """By up to two pixels each way, anew in each frame."""
    x, y = np.random.default_rng(1).uniform(-2, 2, (2, len(scene.frames)))
    return seen_through(scene, (752, 560), 384 + x, 288 + y, 1)


def close_up(scene: Scene) -> Scene:
    return seen_through(scene, (640, 480), 490, 240, 2.6)


def carried(scene: Scene) -> Scene:
    """The camera goes to and fro, and bobs as if someone walked with it."""
    time = np.arange(len(scene.frames))
    x, y = 440 + 12 * np.sin(time / 2.3), 262 + 5 * np.sin(time / 1.1)
    return seen_through(scene, (640, 480), x, y, 1.8 * 1.7 ** np.sin(time / 20))


def with_jumps(scene: Scene) -> Scene:
    """To another time every two seconds, with nothing in the stream to say so."""
    length = int(2 * scene.rate)
    starts = np.random.default_rng(1).permutation(len(scene.frames) // length) * length
    return scene.reordered([start + i for start in starts for i in range(length)])


def masks(scene: Scene, *settings: str) -> Iterator[NDArray[np.bool_]]:
    """Yields the pixels of each frame that cudahog and cudagaussianblur hide."""
    width, height = scene.size
    line = (
        f"gst-launch-1.0 -q filesrc location=in ! rawvideoparse width={width} height={height}"
        f" framerate={scene.rate.numerator}/{scene.rate.denominator}"
        f" ! cudahog model=people attach-descriptor=false {' '.join(settings)}"
        " ! cudagaussianblur roi-type=* fill=solid ! filesink location=out"
    )
    with tempfile.TemporaryDirectory() as folder:
        # Black then comes only from the mask.
        frames = np.maximum(scene.frames, 17)
        frames.tofile(Path(folder) / "in")
        subprocess.run(line.split(), cwd=folder, check=True, capture_output=True)
        for luma in clips.luma(np.fromfile(Path(folder) / "out", np.uint8).reshape(frames.shape)):
            yield luma == 16


class Score(NamedTuple):
    exposed: float  # percent of the person-frames
    head_exposed: float
    blinks: int
    background: float  # percent of the pixels outside the boxes that are masked


def count_blinks(exposed: dict[int, bool]) -> int:
    """A blink is a short exposure of one person between two frames in which they are hidden."""
    story = "".join(
        {True: "x", False: "-", None: " "}[exposed.get(frame)]
        for frame in range(min(exposed), max(exposed) + 1)
    )
    return len(re.findall(f"(?<=-)x{{1,{LONGEST_BLINK}}}(?=-)", story))


def score(hidden: Iterable[NDArray[np.bool_]], boxes: Boxes) -> Score:
    """A body is the middle half of a box's width, and a head the top fifth of that."""
    bodies: dict[int, dict[int, bool]] = defaultdict(dict)
    heads, background = [], np.zeros(2)
    for frame, mask in enumerate(hidden):
        is_background = np.ones_like(mask)
        for _, person, x, y, width, height in boxes[boxes[:, 0] == frame].tolist():
            left, right, top, neck, bottom = (
                max(round(edge), 0)
                for edge in (x + width / 4, x + 3 * width / 4, y, y + height / 5, y + height)
            )
            body, head = (mask[top:end, left:right] for end in (bottom, neck))
            bodies[person][frame] = bool(body.sum() < HIDDEN_SHARE * body.size)
            heads.append(head.sum() < HIDDEN_SHARE * head.size)
            is_background[top:bottom, max(x, 0) : max(x + width, 0)] = False
        background += (np.count_nonzero(mask & is_background), np.count_nonzero(is_background))
    return Score(
        100 * sum(sum(body.values()) for body in bodies.values()) / len(heads),
        100 * float(np.mean(heads)),
        sum(map(count_blinks, bodies.values())),
        100 * background[0] / background[1],
    )
