"""I420 clips as arrays of frames, each with its chroma below its luma, and filters for them."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pictures import Picture
from report import run

VTEST = Path("/usr/share/doc/opencv-doc/examples/data/vtest.avi")
FFMPEG = ("ffmpeg", "-v", "error")
RATE = 25
SETTLED = 4  # the first frame that is scored


def luma(clip: Picture) -> Picture:
    return clip[:, : clip.shape[1] * 2 // 3]


def chroma(clip: Picture) -> Picture:
    return clip[:, clip.shape[1] * 2 // 3 :]


def psnr(a: Picture, b: Picture) -> float:
    return float(10 * np.log10(255**2 / max(np.mean((a - b.astype(float)) ** 2), 1e-6)))


def changes(clip: Picture) -> NDArray[np.int16]:
    return np.diff(luma(clip).astype(np.int16), axis=0).astype(np.int16)


def flicker(clip: Picture, clean: Picture) -> float:
    """The mean change of luma's error from frame to frame, where the clean clip is still."""
    wanted = changes(clean)
    return float(np.abs(changes(clip) - wanted)[np.abs(wanted) <= 2].mean())


def scores(clip: Picture, clean: Picture) -> NDArray[np.float64]:
    """Luma's dB over all samples, those that move and those on the steepest edges; and flicker."""
    clip, clean = clip[SETTLED - 1 :], clean[SETTLED - 1 :]
    actual, truth = luma(clip)[1:], luma(clean)[1:]
    slope = np.hypot(*np.gradient(truth.astype(float), axis=(1, 2)))
    parts = (slope >= 0, np.abs(changes(clean)) > 10, slope > np.quantile(slope, 0.95))
    return np.array([*(psnr(actual[x], truth[x]) for x in parts), flicker(clip, clean)])


def read(path: Path, graph: str, width: int, height: int, count: int) -> Picture:
    raw = ["-frames:v", count, "-pix_fmt", "yuv420p", "-f", "rawvideo", "-"]
    data = run([*FFMPEG, "-i", path, "-vf", graph, *raw])
    return np.frombuffer(data, np.uint8).reshape(-1, height * 3 // 2, width)


def load(path: Path, width: int, height: int, first: int = 0, count: int = 99) -> Picture:
    graph = f"trim=start_frame={first},setpts=PTS-STARTPTS,scale={width}:{height}:flags=area"
    return read(path, graph, width, height, count)


def cropped(
    path: Path, width: int, height: int, count: int = 99, corner: tuple[int, ...] = ()
) -> Picture:
    """With no corner, this is the middle of the picture."""
    return read(path, "crop=" + ":".join(map(str, (width, height, *corner))), width, height, count)


def through_ffmpeg(clip: Picture, *options: object) -> bytes:
    size = f"{clip.shape[2]}x{luma(clip).shape[1]}"
    raw = ["-f", "rawvideo", "-s", size, "-r", RATE, "-i", "-"]
    return run([*FFMPEG, *raw, *options, "-"], clip.tobytes())


def filtered(clip: Picture, graph: str, threads: int = 0) -> Picture:
    filters = ["-filter_complex_threads", threads, "-filter_complex", graph]
    data = through_ffmpeg(clip, *filters, "-f", "rawvideo")
    return np.frombuffer(data, np.uint8).reshape(clip.shape)


def encoded(clip: Picture, *options: object) -> bytes:
    x264 = ["-c:v", "libx264", "-preset", "veryfast", "-bf", 0, "-g", RATE, "-threads", 1]
    return through_ffmpeg(clip, *x264, *options, "-f", "h264")


def decoded(stream: bytes, like: Picture) -> Picture:
    data = run([*FFMPEG, "-i", "-", "-f", "rawvideo", "-"], stream)
    return np.frombuffer(data, np.uint8).reshape(like.shape)


def compressed(clip: Picture, rate: str) -> Picture:
    return decoded(encoded(clip, "-b:v", rate, "-maxrate", rate, "-bufsize", rate), clip)


def denoised(frames: Picture, *settings: str) -> Picture:
    """Runs cudabm3d on I420 frames, or on RGB frames whose width is a multiple of 4."""
    is_rgb = frames.ndim == 4
    height, width = (frames if is_rgb else luma(frames)).shape[1:3]
    raw = f"format={'rgb' if is_rgb else 'i420'} width={width} height={height}"
    line = f"filesrc location=in ! rawvideoparse {raw} ! cudabm3d {' '.join(settings)}"
    with tempfile.TemporaryDirectory() as folder:
        frames.tofile(Path(folder) / "in")
        command = f"gst-launch-1.0 {line} ! filesink location=out".split()
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        return np.fromfile(Path(folder) / "out", np.uint8).reshape(frames.shape)


def denoised_photo(photo: Picture) -> Picture:
    """The photograph is grey or RGB, of any size."""
    height, width = photo.shape[:2]
    padding = [(0, -height % 4), (0, -width % 8), (0, 0)]
    frame = np.pad(photo, padding[: photo.ndim], "symmetric")
    if photo.ndim == 2:
        frame = np.vstack([frame, np.full_like(frame, 128)[::2]])
    return np.asarray(denoised(frame[None])[0, :height, :width])


def grain(shape: tuple[int, ...], blur: float, random: np.random.Generator) -> NDArray[np.float64]:
    """Normal noise of deviation 1, blurred by a Gaussian along the last two axes."""
    taps = np.exp(-(np.arange(-3, 4) ** 2) / (2 * blur**2))
    noise = random.normal(size=shape)
    for axis in (-1, -2):
        noise = np.sum([tap * np.roll(noise, i - 3, axis) for i, tap in enumerate(taps)], axis=0)
    return noise / float(noise.std())


def at_night(clip: Picture, seed: int) -> tuple[Picture, Picture]:
    """Returns the clip at half brightness: clean, and with correlated, signal-dependent noise."""
    random = np.random.default_rng(seed)
    clean, noisy = [], []
    for frame in clip[:, None]:
        y = 16 + (luma(frame) - 16.0) / 2
        uv = 128 + (chroma(frame).reshape(2, y.shape[1] // 2, -1) - 128.0) / 2
        sigma = np.sqrt(9 + 0.7 * np.maximum(y - 16, 0))
        noisy_y = y + sigma * grain(y.shape, 0.6, random)
        noisy_uv = uv + 0.8 * sigma[:, ::2, ::2] * grain(uv.shape, 0.9, random)
        clean.append(np.append(y, uv))
        noisy.append(np.append(noisy_y, noisy_uv))
    both = np.array([clean, noisy]).round().clip(0, 255).astype(np.uint8).reshape(2, *clip.shape)
    return both[0], both[1]


def nv12_loop(count: int) -> Picture:
    """`count` frames of vtest as 1080p NV12, forwards and then backwards."""
    there = load(VTEST, 1920, 1080, 200, count)
    frames = np.concatenate([there, there[-2:0:-1]])
    planes = chroma(frames).reshape(len(frames), 2, -1)
    chroma(frames)[:] = planes.swapaxes(1, 2).reshape(len(frames), -1, 1920)
    return frames
