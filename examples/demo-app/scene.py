"""Draws a short noisy clip, for when the user brings none."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

WIDTH, HEIGHT, FRAMES, SIGMA = 640, 360, 60, 20
SUPERSAMPLING = 2
PAN = 2  # pixels a frame


def draw_street(random: np.random.Generator) -> NDArray[np.uint8]:
    """Houses at dusk, wide enough to pan across, as YCbCr."""
    width, height = SUPERSAMPLING * (WIDTH + PAN * FRAMES), SUPERSAMPLING * HEIGHT
    sky = np.linspace((50, 70, 130), (225, 160, 120), height).astype(np.uint8)
    street = Image.fromarray(np.repeat(sky[:, None], width, axis=1))
    draw = ImageDraw.Draw(street)
    draw.ellipse((900, 60, 1010, 170), fill=(230, 225, 200))
    left = 0
    while left < width:
        right, top = left + int(random.integers(4, 7)) * 48, int(random.integers(220, 420))
        wall = random.integers(80, 170, 3)
        draw.rectangle((left, top, right, height), fill=tuple(wall.tolist()))
        for y in range(top, height, 12):
            draw.line((left, y, right, y), fill=tuple((wall - 25).tolist()), width=2)
        draw.polygon((left, top, right, top, (left + right) // 2, top - 70), fill=(90, 55, 50))
        for y in range(top + 24, height - 60, 72):
            for x in range(left + 12, right - 24, 48):
                glass = (230, 205, 120) if random.random() < 0.5 else (45, 55, 75)
                draw.rectangle((x, y, x + 26, y + 42), fill=glass, outline=(205,) * 3, width=3)
        left = right + 8
    return np.asarray(street.reduce(SUPERSAMPLING).convert("YCbCr"))


def write_noisy_clip(path: Path) -> None:
    random = np.random.default_rng(1)
    limited_range = draw_street(random) * (np.array([219, 224, 224]) / 255) + 16
    with path.open("wb") as clip:
        clip.write(f"YUV4MPEG2 W{WIDTH} H{HEIGHT} F30:1 Ip A1:1 C420\n".encode())
        for frame in range(FRAMES):
            view = limited_range[:, PAN * frame : PAN * frame + WIDTH]
            clip.write(b"FRAME\n")
            for plane in (view[..., 0], view[::2, ::2, 1], view[::2, ::2, 2]):
                noisy = plane + random.normal(0, SIGMA, plane.shape)
                clip.write(noisy.round().clip(0, 255).astype(np.uint8).tobytes())
