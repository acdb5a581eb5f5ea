"""Simulated photographs and clips, each with its clean truth."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import cameras
import numpy as np
from cameras import Bytes, Format, Planes
from scenes import Random, floats, scene
from weights import Floats

CLIP_FRAMES, BURST_FRAMES = 20, 5
CAMERAS: dict[str, Callable[[Random, Format], cameras.Camera]] = {
    "clean": cameras.clean_camera,
    "white": cameras.white_camera,
    "grainy": cameras.GrainyCamera,
    "raw": cameras.RawCamera,
}


@dataclass
class Frame:
    kind: str  # a key of CAMERAS
    clean: Planes
    # This is neither rounded nor clipped, unless it has been through a codec.
    noisy: Planes
    is_cut: bool
    # It is 1 where the camera's noise is, and 0 under a banner.
    uncovered: Planes
    # It is 1 on the small things that must stay visible.
    marks: Floats

    def stored(self) -> Bytes:
        return [plane.round().clip(0, 255).astype(np.uint8) for plane in self.noisy]


@dataclass
class Footage:
    format: Format
    frames: list[Frame]
    is_coded: bool


def shot(
    random: Random, photos: list[Path], format: Format, shape: tuple[int, int, int]
) -> list[Frame]:
    """One scene through one camera. Its light and its gain may change on the way."""
    count = shape[0]
    odds = [0.2, 0.2, 0.22, 0.38] if count == 1 else [0.16, 0.17, 0.57, 0.1]
    kind = str(random.choice(list(CAMERAS), p=odds))
    camera = CAMERAS[kind](random, format)
    zoom = {"clean": 1, "white": 1.3, "grainy": 1.6, "raw": 3}[kind]
    frames, marks = scene(random, photos, shape, 0.35 if kind == "clean" else 0.15, zoom)
    lights = np.full(
        count, 1.0 if kind in ("clean", "white") or random.chance(0.4) else random.between(0.3, 1)
    )
    gains, step = np.ones(count), 1 + random.below(count)
    if random.chance(0.15):
        before_or_after = slice(step) if random.chance(0.5) else slice(step, None)
        gains[before_or_after] = random.log_between(0.1, 0.7)
        if random.chance(0.5):
            lights[slice(step) if random.chance(0.5) else slice(step, None)] *= random.between(
                0.4, 0.75
            )
    elif random.chance(0.1):
        lights *= np.linspace(1, random.between(0.4, 1), count)[:: 1 - 2 * random.below(2)]
    elif random.chance(0.1):
        lights *= 1 + random.normal(size=count) * random.log_between(0.003, 0.03)
    overlay, covered = cameras.banner(random, format, frames[0] * lights[0])
    uncovered = (
        [1 - x for x in covered] if random.chance(0.14) else [np.ones_like(x) for x in covered]
    )

    result = []
    for time, rgb in enumerate(frames * floats(lights)[:, None, None, None]):
        clean, noisy = (
            [o + u * (x - o) for x, o, u in zip(planes, overlay, uncovered, strict=True)]
            for planes in camera(rgb, format.planes(rgb), float(gains[time]))
        )
        # After a fall in gain, the earlier frames are too noisy to help.
        is_quieter = kind != "clean" and gains[time] < 0.5 * gains[time - 1]
        is_cut = time == 0 or is_quieter or abs(np.log(lights[time] / lights[time - 1])) > 0.25
        result.append(
            Frame(
                kind,
                [x.clip(0, 255) for x in clean],
                noisy,
                is_cut,
                uncovered,
                marks[time] * uncovered[0],
            )
        )
    return result


def photo(random: Random, photos: list[Path], side: int) -> Footage:
    is_rgb = random.chance(0.55)
    format = Format(
        is_rgb,
        not is_rgb and random.chance(0.85),
        random.chance(0.06 if is_rgb else 0.35),
        not is_rgb and random.chance(0.5),
    )
    frames = shot(random, photos, format, (1, side, side))
    is_coded = random.chance(
        {"clean": 0.3, "white": 0.1, "grainy": 0.5, "raw": 0.75}[frames[0].kind]
    )
    if is_coded:
        frames[0].noisy = [
            floats(x) for x in cameras.through_jpeg(random, format, frames[0].stored())
        ]
    return Footage(format, frames, is_coded)


def clip(random: Random, photos: list[Path], count: int, height: int, width: int) -> Footage:
    """One shot, two with a cut between them, or a series of unrelated pictures."""
    is_rgb = random.chance(0.08)
    format = Format(is_rgb, not is_rgb, random.chance(0.2), not is_rgb and random.chance(0.8))
    cut = 2 + random.below(count - 3)
    lengths = [[count], [cut, count - cut], [1] * count][random.choice(3, p=[0.84, 0.1, 0.06])]
    frames = [
        x for length in lengths for x in shot(random, photos, format, (length, height, width))
    ]
    if random.chance(0.04):
        frames = [frames[time // 2] for time in range(count)]
        frames[1::2] = [replace(x, is_cut=False) for x in frames[1::2]]
    odds = {"clean": 0.4, "white": 0.25, "grainy": 0.68, "raw": 0.7}[frames[0].kind]
    is_coded = not is_rgb and random.chance(odds)
    if is_coded:
        decoded = cameras.through_video_codec(random, [frame.stored() for frame in frames])
        for frame, planes in zip(frames, decoded, strict=True):
            frame.noisy = [floats(x) for x in planes]
    return Footage(format, frames, is_coded)
