"""Clean scenes with the things that denoisers harm, as RGB frames from 0 to 1."""

from functools import cache
from pathlib import Path

import cv2
import numpy as np
from weights import Floats

LONGEST_SIDE = 1280


class Random(np.random.Generator):
    def __init__(self, *seed: int) -> None:
        super().__init__(np.random.PCG64(seed))

    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def between(self, low: float, high: float) -> float:
        return float(self.uniform(low, high))

    def log_between(self, low: float, high: float) -> float:
        return float(np.exp(self.uniform(np.log(low), np.log(high))))

    def below(self, limit: int) -> int:
        return int(self.integers(limit))

    def white(self, *shape: int) -> Floats:
        return self.standard_normal(shape, np.float32)


def floats(values: object) -> Floats:
    return np.asarray(values, np.float32)


def blurred(picture: Floats, sigma: float, down: float = 0) -> Floats:
    if sigma < 0.2:
        return picture
    return floats(cv2.GaussianBlur(picture, (0, 0), sigmaX=sigma, sigmaY=down))


def resized(picture: Floats, width: int, height: int) -> Floats:
    method = cv2.INTER_AREA if width < picture.shape[1] else cv2.INTER_CUBIC
    return floats(cv2.resize(picture, (width, height), interpolation=method))


@cache
def photograph(path: Path) -> np.typing.NDArray[np.uint8]:
    """Shrinking a large photograph takes out its own noise and its JPEG blocks."""
    picture = np.asarray(cv2.imread(str(path)))[..., ::-1]
    scale = min(LONGEST_SIDE / max(picture.shape), 1)
    return np.asarray(
        cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA), np.uint8
    )


def crop(random: Random, photos: list[Path], width: int, height: int, most_zoom: float) -> Floats:
    photo = photograph(photos[random.below(len(photos))])
    photo = np.rot90(photo, random.below(4))[:, :: 1 - 2 * random.below(2)]
    least = max(width / photo.shape[1], height / photo.shape[0])
    zoom = (
        max(least, 1)
        if random.chance(0.15)
        else least * max(most_zoom / least, 1) ** random.random() ** 1.5
    )
    across, down = int(width / zoom), int(height / zoom)
    x, y = random.below(photo.shape[1] - across + 1), random.below(photo.shape[0] - down + 1)
    return resized(floats(photo[y : y + down, x : x + across] / 255), width, height)


def least_detail(picture: Floats) -> float:
    grey = picture[..., 1]
    return float(np.quantile(blurred(np.abs(grey - blurred(grey, 1.5)), 6)[::4, ::4], 0.1))


def pebbles(random: Random, width: int, height: int) -> Floats:
    """The dead leaves model: shapes of many sizes that hide each other."""
    canvas = np.full((2 * height, 2 * width), 0.3, np.float32)
    size, stretch = random.log_between(2, 12), random.log_between(1, 8) if random.chance(0.4) else 1
    heading, scatter = random.between(0, 180), random.between(10, 180)
    for x, y, radius, level, turn in random.random(
        (int(min(3 * width * height / size**2, 6000)), 5)
    ):
        axes = (int(size * 3**radius * stretch**0.5), int(size * 3**radius / stretch**0.5) + 1)
        centre = (int(2 * width * x), int(2 * height * y))
        cv2.ellipse(canvas, centre, axes, heading + scatter * turn, 0, 360, (level,), -1)
    relief = blurred(canvas, random.between(1, 4))
    canvas += random.between(0, 3) * (relief - np.roll(relief, (1, 2), (0, 1)))
    canvas += random.between(0, 0.25) * blurred(random.white(*canvas.shape), random.between(0.5, 2))
    return resized(canvas, width, height)


def ripples(random: Random, width: int, height: int) -> Floats:
    """A random field that is finer one way than the other, as water, wood and fur are."""
    fine = random.log_between(0.35, 1.5)
    field = blurred(
        random.white(height, width), *random.permutation([fine, fine * random.log_between(2, 8)])
    )
    return floats(field / field.std() / 4)


def texture(random: Random, photos: list[Path], width: int, height: int) -> Floats:
    """A picture with no flat part."""
    if random.chance(0.4):
        grey = (pebbles if random.chance(0.7) else ripples)(random, width, height)
        grey = blurred(grey - grey.mean(), random.between(0, 0.8)) * random.log_between(0.12, 0.9)
        return floats((grey[..., None] + random.between(0.3, 0.6)) * random.uniform(0.8, 1.1, 3))
    # Small pieces are more often all texture. Mirroring fills the rest.
    side = int(random.log_between(96, 320))
    piece = max((crop(random, photos, side, side, 1) for _ in range(10)), key=least_detail)
    padding = ((0, max(height - side, 0)), (0, max(width - side, 0)), (0, 0))
    return np.pad(piece, padding, "symmetric")[:height, :width]


def chart(random: Random, width: int, height: int) -> Floats:
    """Shading, stripes and discs that repeat, in unrelated colours."""
    y, x = np.mgrid[:height, :width]
    periods = random.integers(24, 70, 4)
    disc = (
        np.hypot(x % periods[0] - periods[0] / 2, y % periods[1] - periods[1] / 2)
        < periods.min() / 3
    )
    across, down = random.uniform(-1.5, 1.5, 2)
    stripes = np.sin(across * x + down * y) * (
        (x // periods[2] + y // periods[3]) % (2 + random.below(2)) == 0
    )
    shading = np.sin(x * random.between(0, 0.1) + y * random.between(0, 0.1))
    return floats(0.5 + np.dstack([disc, stripes, shading]) @ random.uniform(-0.25, 0.25, (3, 3)))


def write_text(random: Random, picture: Floats, top: int, bottom: int, ink: float) -> None:
    # OpenCV draws text only on bytes.
    mask = np.zeros(picture.shape[:2], np.uint8)
    size = random.log_between(0.25, 0.8)
    for y in range(top + int(25 * size), bottom, int(35 * size))[:4]:
        words = "".join(map(chr, random.integers(45, 123, 6 + random.below(30))))
        cv2.putText(
            mask, words, (random.below(picture.shape[1] // 2), y), 0, size, (255,), 1, cv2.LINE_AA
        )
    share = (mask / np.float32(255)).reshape(*mask.shape, *[1] * (picture.ndim - 2))
    picture += share * (ink - picture)


def backdrop(
    random: Random, photos: list[Path], width: int, height: int, textured: float, zoom: float
) -> Floats:
    if random.chance(textured):
        picture = texture(random, photos, width, height)
    elif random.chance(0.06):
        picture = chart(random, width, height)
    elif random.chance(0.05):
        steps = floats(random.uniform(0.05, 0.9, (1 + random.below(2), 1 + random.below(5), 3)))
        picture = floats(cv2.resize(steps, (width, height), interpolation=cv2.INTER_NEAREST))
    else:
        picture = crop(random, photos, width, height, zoom)
    picture = picture.clip(0, 1)[..., random.permutation(3) if random.chance(0.2) else slice(None)]
    picture = np.ascontiguousarray(picture ** random.log_between(0.7, 1.4))
    if random.chance(0.15):
        write_text(random, picture, random.below(height), height, random.below(2))
    if random.chance(0.3):
        picture = blurred(picture, random.between(0.3, 0.6 * zoom + 0.3))
    elif random.chance(0.25):
        picture += random.between(0.2, 1) * (picture - blurred(picture, 1))
    return picture.clip(0, 1)


class Layer:
    """A picture that drifts, turns, zooms and flutters. Sampling it sparsely makes it alias."""

    def __init__(
        self, random: Random, picture: Floats, width: int, height: int, speed: float
    ) -> None:
        self.picture = picture
        self.grid = floats(
            np.mgrid[:height, :width][::-1] - np.array([width, height])[:, None, None] / 2
        )
        heading = random.between(0, 2 * np.pi) if random.chance(0.7) else 0
        self.velocity = speed * np.array([np.cos(heading), np.sin(heading)])
        self.turn, self.zoom = random.normal(size=2) * 0.002 * speed * random.chance(0.5)
        self.step = random.between(1, 1.6) if speed > 0 and random.chance(0.35) else 1
        self.shake = (
            random.normal(size=(64, 2))
            * random.log_between(0.05, 1)
            * (speed > 0 and random.chance(0.3))
        )
        cell = int(random.log_between(4, 40))
        fields = [
            resized(random.white(height // cell + 2, width // cell + 2), width, height)
            for _ in range(4)
        ]
        strength = min(random.log_between(0.3, 4), cell / 5) * (speed > 0 and random.chance(0.5))
        self.flutter = floats(fields).reshape(2, 2, height, width) * strength
        self.rate = random.log_between(0.1, 1.2)
        self.moves = speed > 0

    def positions(self, time: float) -> Floats:
        cos, sin = np.cos(self.turn * time), np.sin(self.turn * time)
        matrix = floats([[cos, -sin], [sin, cos]]) * np.float32(1 + self.zoom * time)
        shift = floats(self.velocity * time + self.shake[int(time) % 64])[:, None, None]
        flutter = np.tensordot(
            floats([np.cos(self.rate * time), np.sin(self.rate * time)]), self.flutter, 1
        )
        return floats(np.tensordot(matrix, self.grid, 1) + shift + flutter)

    def sampled(self, positions: Floats) -> Floats:
        x, y = (positions[i] * self.step + self.picture.shape[1 - i] // 2 for i in range(2))
        return floats(cv2.remap(self.picture, x, y, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT))


def add_shimmer(random: Random, frames: Floats) -> None:
    """Water, or leaves in the wind: a texture that no motion predicts, in part of the picture."""
    height, width = frames.shape[1:3]
    fine = random.log_between(0.4, 1.5)
    blurs = (fine * random.log_between(2, 8), fine) if random.chance(0.85) else (2 * fine, 2 * fine)
    memory, strength = random.between(0.6, 0.98), random.log_between(0.012, 0.1)
    where = (3 * resized(random.white(3, 2) + random.between(0, 1.5), width, height)).clip(0, 1)
    where *= np.exp(
        resized(random.white(height // 8, width // 24), width, height) * random.between(0, 0.5)
    )
    field, drift = random.white(height, width), random.normal(size=2) * (1.5, 0.4)
    for time, frame in enumerate(frames):
        field = memory * field + (1 - memory**2) ** 0.5 * random.white(height, width)
        waves = blurred(np.roll(field, (drift * time).round().astype(int), (1, 0)), *blurs)
        frame += (where * waves * (strength / waves.std()))[..., None]


def add_object(random: Random, photos: list[Path], frames: Floats) -> None:
    count, height, width = frames.shape[:3]
    picture = backdrop(random, photos, 192, 192, 0.2, 1)
    layer = Layer(random, picture, width, height, random.log_between(0.3, 9))
    centre = floats(random.uniform(-0.4, 0.4, 2) * (width, height))[:, None, None]
    radii = floats([random.log_between(5, 90) for _ in range(2)])[:, None, None]
    sharpness = random.log_between(0.3, 1.5) * float(radii.min())
    for time, frame in enumerate(frames):
        positions = layer.positions(time - count // 2) - centre
        share = ((1 - np.hypot(*(positions / radii))) * sharpness).clip(0, 1)
        frame += share[..., None] * (layer.sampled(positions) - frame)


def add_small_things(random: Random, frames: Floats, marks: Floats) -> None:
    """Lights that blink, and faint shapes that move. `marks` is set to 1 where they are."""
    for _ in range(3 + random.below(20)):
        blinks = random.chance(0.5)
        side = 1 + random.below(3) if blinks else int(random.log_between(4, 20))
        contrast = (
            random.log_between(0.06, 0.5)
            if blinks
            else random.log_between(0.025, 0.15) * random.choice([-1, 1])
        )
        start = random.random(2) * frames.shape[1:3]
        velocity, period = random.normal(size=2) * 2.5 * (not blinks), 1 + random.below(6)
        for time, frame in enumerate(frames):
            y, x = ((start + velocity * time) % frames.shape[1:3]).astype(int)
            if not blinks or time // period % 2 == 0:
                frame[y : y + side, x : x + side] += contrast
                marks[time, y : y + side, x : x + side] = 1


def add_snow_or_rain(random: Random, frames: Floats) -> None:
    side = 1 + random.below(3)
    flake = np.ones((side if random.chance(0.7) else 4 + random.below(10), side), np.uint8)
    density, contrast = 0.13 * random.random() / flake.size, random.log_between(0.08, 0.4)
    for frame in frames:
        seeds = floats(random.random(frame.shape[:2]) < density)
        frame += blurred(floats(cv2.dilate(seeds, flake)), 0.5 * (side == 3))[..., None] * contrast


def scene(
    random: Random, photos: list[Path], shape: tuple[int, int, int], textured: float, zoom: float
) -> tuple[Floats, Floats]:
    """Returns the frames, and where small things are in them.

    `textured` is the chance of a picture with no flat part. `zoom` limits how far one is enlarged.
    """
    count, height, width = shape
    if count == 1 or random.chance(0.45):
        frames = backdrop(random, photos, width, height, textured, zoom)[None].repeat(count, 0)
    else:
        picture = backdrop(random, photos, width + 128, height + 128, textured, zoom)
        layer = Layer(random, picture, width, height, random.log_between(0.1, 9))
        frames = floats(
            [layer.sampled(layer.positions(time - count // 2)) for time in range(count)]
        )
    if random.chance(0.13 if count > 1 else 0.05):
        add_shimmer(random, frames)
    for _ in range(random.below(5) if count > 1 else 0):
        add_object(random, photos, frames)
    marks = np.zeros(shape, np.float32)
    if random.chance(0.4 if count > 1 else 0.1):
        add_small_things(random, frames, marks)
    if random.chance(0.08 if count > 1 else 0.04):
        add_snow_or_rain(random, frames)
    if random.chance(0.35):
        # Even clean footage has a little grain, which should stay.
        blur, sigma = random.between(0.4, 0.9), random.between(0.3, 1.3) / 219
        for frame in frames:
            grain = blurred(random.white(height, width), blur)
            frame += (grain * (sigma / grain.std()))[..., None]
    return frames.clip(0, 1), marks
