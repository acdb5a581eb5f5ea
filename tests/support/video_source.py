"""What the stand-in camera sends, and how a client reads it back at any size.

The top eighth is a bar code of the time. Below it is noisy grey, which flashes with each beep.
"""

import time

import numpy as np
from numpy.typing import NDArray

Luma = NDArray[np.uint8]
BITS = 20
GREY, FLASH, NOISE = 110, 200, 12


def milliseconds() -> int:
    return int(time.monotonic() * 1000) % (1 << BITS)


def stamp(picture: Luma, number: int) -> None:
    height, width = picture.shape
    picture[: height // 8] = 40 + 170 * (number >> np.arange(width) * BITS // width & 1)


def read_stamp(picture: Luma) -> int:
    height, width = picture.shape
    centres = (2 * np.arange(BITS) + 1) * width // (2 * BITS)
    return int((picture[height // 16, centres] > 128) @ (1 << np.arange(BITS)))


def age(number: int) -> float:
    """Seconds since a stamp was made."""
    return (milliseconds() - number) % (1 << BITS) / 1000


def is_slate(picture: Luma) -> bool:
    """Black, with white words in the middle."""
    height = len(picture)
    return bool(picture[: height // 4].max() < 30 and picture[height // 2].max() > 200)
