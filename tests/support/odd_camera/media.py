"""A short clip in a loop, as frames and as RTP packets (RFC 2435, 6184 and 7798)."""

import functools
import itertools
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass

CLOCK_RATE = 90_000
WIDTH, HEIGHT = 144, 144  # the smallest H.265 that NVDEC decodes
GOP = 10
START_CODE = b"\0\0\1"
PAYLOAD_BYTES = 200  # so small that most frames come in fragments
PICTURE = "testsrc2=s=96x72"


@dataclass(frozen=True)
class Frame:
    number: int
    due: float  # seconds after PLAY
    stamp: float  # seconds
    units: list[bytes]


@dataclass(frozen=True)
class Packet:
    frame: Frame
    payload: bytes
    marker: bool
    payload_type: int | None = None  # the described one
    ssrc: int = 0x0C0FFEE0
    step: int = 1  # from the last sequence number


@functools.cache
def encode(codec: str, options: str, picture: str, count: int) -> bytes:
    common = f"keyint={GOP}:scenecut=0:bframes=0:aud=1:repeat-headers=1:{options}"
    encoder = {
        "H264": f"libx264 -x264-params {common} -f h264",
        "H265": f"libx265 -x265-params open-gop=0:info=0:log-level=none:{common} -f hevc",
        # RFC 2435 has no room for Huffman tables, so they must be the standard's.
        "JPEG": "mjpeg -huffman default -pix_fmt yuvj420p -f mjpeg",
    }[codec]
    source = ["-f", "lavfi", "-i", picture, "-s", f"{WIDTH}x{HEIGHT}", "-frames:v", str(count)]
    command = ["ffmpeg", "-v", "error", *source, "-c:v", *encoder.split(), "-"]
    return subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout


class Clip:
    def __init__(self, codec: str, options: str, picture: str, count: int) -> None:
        self.codec = codec
        stream = encode(codec, options, picture, count)
        self.pictures: list[list[bytes]] = []
        if codec == "JPEG":
            self.pictures = [[picture] for picture in stream.split(b"\xff\xd8")[1:]]
            return
        for piece in stream.split(START_CODE)[1:]:
            if self.kind(piece) == {"H264": 9, "H265": 35}[codec]:
                self.pictures.append([])
            elif b"x264 - core" not in piece:
                self.pictures[-1].append(piece.rstrip(b"\0"))

    def kind(self, unit: bytes) -> int:
        return unit[0] % 32 if self.codec == "H264" else unit[0] // 2

    def parameter_sets(self) -> list[bytes]:
        kinds = {"H264": (7, 8), "H265": (32, 33, 34), "JPEG": ()}[self.codec]
        return [unit for unit in self.pictures[0] if self.kind(unit) in kinds]

    def frames(self, rate: float) -> Iterator[Frame]:
        for number, units in enumerate(itertools.cycle(self.pictures)):
            yield Frame(number, number / rate, 4000 + number / rate, units)

    def fragments(self, unit: bytes) -> list[bytes]:
        if self.codec == "JPEG":
            return jpeg_fragments(unit)
        if len(unit) <= PAYLOAD_BYTES:
            return [unit]
        if self.codec == "H264":
            header = bytes([unit[0] - self.kind(unit) + 28])
        else:
            header = bytes([49 * 2, unit[1]])
        starts = range(len(header), len(unit), PAYLOAD_BYTES)
        return [
            header
            + bytes([0x80 * (start == starts[0]) + 0x40 * (start == starts[-1]) + self.kind(unit)])
            + unit[start : start + PAYLOAD_BYTES]
            for start in starts
        ]

    def packets(self, frames: Iterator[Frame]) -> Iterator[Packet]:
        for frame in frames:
            *firsts, last = (part for unit in frame.units for part in self.fragments(unit))
            yield from (Packet(frame, payload, marker=False) for payload in firsts)
            yield Packet(frame, last, marker=True)


def jpeg_fragments(picture: bytes) -> list[bytes]:
    table = picture.partition(b"\xff\xdb")[2][3:67]
    scan = picture.partition(b"\xff\xda")[2][12:]
    # Type 1 is 4:2:0. Quality 255 says that the first packet has the quantisation tables.
    shape = bytes([1, 255, WIDTH // 8, HEIGHT // 8])
    tables = (2 * len(table)).to_bytes(4) + 2 * table
    return [
        start.to_bytes(4) + shape + (b"" if start else tables) + scan[start : start + PAYLOAD_BYTES]
        for start in range(0, len(scan), PAYLOAD_BYTES)
    ]
