"""Makes small photographs, runs cudafilters-denoise on them, and reads the results."""

import io
import json
import struct
import subprocess
import zlib
from pathlib import Path

import numpy as np
from launch import DENOISE
from PIL import Image

REAL = Path("/usr/share/forensics-samples/original-files")
CANON = REAL / "pic1/IMG_1054.JPG"
UNFILTERED = "--set=cudabm3d.strength=0"
# It covers the top left quarter.
MASK = ("--set=regions=0,0,0.5,0.5", "--set=regions-size=1x1")
PIXEL_FORMATS = {
    (1, 8): "gray",
    (2, 8): "ya8",
    (3, 8): "rgb24",
    (4, 8): "rgba",
    (1, 16): "gray16le",
    (2, 16): "ya16le",
    (3, 16): "rgb48le",
    (4, 16): "rgba64le",
}


def run(*arguments, status=0):
    """Returns what the program said."""
    result = subprocess.run([DENOISE, *arguments], capture_output=True, text=True, timeout=240)
    assert (result.returncode, result.stdout) == (status, ""), result.stderr
    return result.stderr


def said_of(path, log):
    prefix = f"{path}: "
    return [line.removeprefix(prefix) for line in log.splitlines() if line.startswith(prefix)]


def scene(width=70, height=51, channels=3, depth=8, sigma=0, seed=1):
    """Smooth colours with no symmetry, and an alpha channel of noise if there is one."""
    rng = np.random.default_rng(seed)
    y, x = np.mgrid[:height, :width]
    colours = 1 if channels < 3 else 3
    planes = [110 + 40 * np.sin(x / 19 + c) + 30 * np.cos(y / 13 + c / 2) for c in range(colours)]
    values = np.dstack(planes) + rng.normal(0, sigma, (height, width, colours))
    if channels > colours:
        values = np.dstack([values, rng.uniform(0, 255, (height, width))])
    values = values.clip(0, 255) * (257 if depth == 16 else 1)
    return values.round().astype(f"<u{depth // 8}")


def encoded(pixels, kind, **options):
    file = io.BytesIO()
    Image.fromarray(pixels.squeeze(2) if pixels.shape[2] == 1 else pixels).save(
        file, kind, **options
    )
    return file.getvalue()


def png_chunk(kind, data):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def png(pixels, *chunks, size=None):
    """Pillow cannot write 16 bits with colour or alpha."""
    height, width, channels = pixels.shape
    kind = {1: 0, 2: 4, 3: 2, 4: 6}[channels]
    header = struct.pack(">2I5B", *(size or (width, height)), 8 * pixels.itemsize, kind, 0, 0, 0)
    rows = b"".join(b"\0" + row.astype(f">u{pixels.itemsize}").tobytes() for row in pixels)
    chunks = [(b"IHDR", header), *chunks, (b"IDAT", zlib.compress(rows)), (b"IEND", b"")]
    return b"\x89PNG\r\n\x1a\n" + b"".join(png_chunk(*chunk) for chunk in chunks)


def tiff(pixels, tags=(), order="<", tile=None, planar=False):
    """Uncompressed, in layouts that Pillow cannot write. `tags` maps each to its numbers."""
    height, width, channels = pixels.shape
    samples = pixels.astype(f"{order}u{pixels.itemsize}")
    pieces = np.split(samples, channels, 2) if planar else [samples]
    if tile:
        padded = [np.pad(p, ((0, tile), (0, tile), (0, 0))) for p in pieces]
        corners = [(y, x) for y in range(0, height, tile) for x in range(0, width, tile)]
        pieces = [p[y : y + tile, x : x + tile] for p in padded for y, x in corners]
    size = pieces[0].nbytes
    offsets, sizes = [8 + i * size for i in range(len(pieces))], [size] * len(pieces)
    fields = {256: [width], 257: [height], 258: [8 * pixels.itemsize] * channels, 259: [1]}
    fields |= {262: [1 if channels < 3 else 2], 277: [channels], 284: [2 if planar else 1]}
    fields |= {322: [tile], 323: [tile], 324: offsets, 325: sizes} if tile else {}
    fields |= {} if tile else {273: offsets, 279: sizes}
    fields |= ({} if channels % 2 else {338: [2]}) | dict(tags)
    body, entries = b"".join(piece.tobytes() for piece in pieces), b""
    for tag, numbers in sorted(fields.items()):
        kind, letter = (4, "I") if max(numbers) > 65535 else (3, "H")
        value = struct.pack(f"{order}{len(numbers)}{letter}", *numbers)
        if len(value) > 4:
            body, value = body + value, struct.pack(f"{order}I", 8 + len(body))
        entries += struct.pack(f"{order}HHI4s", tag, kind, len(numbers), value)
    header = (b"II" if order == "<" else b"MM") + struct.pack(f"{order}HI", 42, 8 + len(body))
    return header + body + struct.pack(f"{order}H", len(fields)) + entries + bytes(4)


def with_segments(jpeg, *segments):
    """Each is a marker's number and its data. They go first."""
    added = b"".join(struct.pack(">BBH", 255, m, len(data) + 2) + data for m, data in segments)
    return jpeg[:2] + added + jpeg[2:]


def folder_of(path, files):
    path.mkdir()
    for name, data in files.items():
        (path / name).write_bytes(data)
    return path


def decoded(path, like):
    """By FFmpeg, which keeps every depth, into an array like the one given."""
    layout = PIXEL_FORMATS[like.shape[2], 8 * like.itemsize]
    command = ["ffmpeg", "-v", "error", "-i", path, "-f", "rawvideo", "-pix_fmt", layout, "-"]
    return np.frombuffer(subprocess.check_output(command), like.dtype).reshape(like.shape)


def pixels_of(path):
    return np.asarray(Image.open(path)).astype(int)


def exiftool(*arguments):
    return subprocess.check_output(["exiftool", "-q", "-q", "-m", *arguments])


def set_tags(*arguments):
    exiftool("-overwrite_original", *arguments)


def tags_of(*paths):
    """For each file's name, its tags by GROUP:NAME, with binary ones in Base64."""
    files = json.loads(exiftool("-json", "-G1", "-a", "-b", "--System:all", *paths))
    return {Path(tags.pop("SourceFile")).name: tags for tags in files}
