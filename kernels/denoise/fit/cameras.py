"""What cameras do to a scene: noise, processing, banners and compression."""

import io
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction

import av
import cv2
import numpy as np
from numpy.typing import NDArray
from scenes import Random, blurred, floats, resized, write_text
from weights import Floats

Planes = list[Floats]
Bytes = list[NDArray[np.uint8]]

BLOTCHY = 0.12  # the share of the grainy cameras
TO_YUV = floats([[0.299, 0.587, 0.114], [-0.1687, -0.3313, 0.5], [0.5, -0.4187, -0.0813]])
TO_OPPONENT = floats(np.array([[1, 1, 1], [1, 0, -1], [1, -2, 1]]) / np.sqrt([[3], [2], [6]]))


@dataclass
class Format:
    is_rgb: bool
    is_subsampled: bool
    is_grey: bool
    is_limited: bool

    def planes(self, rgb: Floats) -> Planes:
        if self.is_grey:
            rgb = (rgb @ TO_YUV[0])[..., None].repeat(3, -1)
        if self.is_rgb:
            return [255 * rgb[..., i] for i in range(3)]
        y, u, v = cv2.split(cv2.transform(rgb, TO_YUV * (219 if self.is_limited else 255)))
        height, width = np.array(y.shape) >> self.is_subsampled
        return [
            floats(y) + 16 * self.is_limited,
            *(resized(floats(x), width, height) + 128 for x in (u, v)),
        ]

    def channels(self, planes: Planes | Bytes) -> Planes:
        """The denoiser's centred channels."""
        centred = [floats(plane) - 128 for plane in planes]
        return list(np.tensordot(TO_OPPONENT, centred, 1)) if self.is_rgb else centred


# It takes a frame of the scene, its planes and a gain. It returns the clean and the noisy planes.
Camera = Callable[[Floats, Planes, float], tuple[Planes, Planes]]


def clean_camera(_random: Random, _format: Format) -> Camera:
    return lambda _rgb, planes, _gain: (planes, planes)


def white_camera(random: Random, format: Format) -> Camera:
    sigma = random.log_between(1, 60) if random.chance(0.6) else random.between(5, 30)
    chroma = (
        1
        if format.is_rgb or random.chance(0.6)
        else random.log_between(0.2, 3) * random.chance(0.6)
    )

    def shoot(_rgb: Floats, planes: Planes, gain: float) -> tuple[Planes, Planes]:
        noise = [random.white(*plane.shape) * sigma * gain for plane in planes]
        shares = (1, chroma * (not format.is_grey), chroma * (not format.is_grey))
        if format.is_grey and format.is_rgb:
            return planes, [floats(plane + noise[0]) for plane in planes]
        return planes, [
            floats(x + share * n) for x, share, n in zip(planes, shares, noise, strict=True)
        ]

    return shoot


def grain(
    random: Random, most_blur: float, is_blotchy: bool
) -> Callable[[tuple[int, ...]], Floats]:
    """Makes correlated noise of sigma 1, which may be sharpened, streaked or blotchy."""
    blur = random.between(0.2, 0.5 if is_blotchy else most_blur)
    stretch = random.log_between(0.6, 1.6) if random.chance(0.2) else 1
    sharpening = random.between(0, 1.5) * random.chance(0.3)
    blotches, size = random.between(0.1, 0.7) * random.chance(0.35), random.between(1.5, 5)
    if is_blotchy:
        blotches, size = random.between(0.6, 1.8), random.between(2.5, 5.5)
    floor = random.between(0, 0.6) * random.chance(0.3)

    def make(shape: tuple[int, ...]) -> Floats:
        noise = blurred(random.white(*shape), blur, blur * stretch)
        if sharpening > 0:
            noise = noise + sharpening * (noise - blurred(noise, 1.5))
        noise /= noise.std()
        for share, sigma in ((blotches, size), (floor, 0)):
            if share > 0:
                part = blurred(random.white(*shape), sigma)
                noise += share * part / part.std()
        return floats(noise / noise.std())

    return make


def noise_reduction(random: Random) -> Callable[[Floats, Floats], Floats]:
    """A cheap camera smooths flat areas and sharpens the rest, so its noise is patchy.

    The function takes a clean plane and its noise, and returns the noise that is left.
    """
    radius, reach = random.between(0.7, 2), random.log_between(0.7, 4)
    threshold, steepness = random.log_between(0.6, 3), random.between(1, 4)
    least, most = random.between(0, 0.5), random.log_between(1, 2.5)

    def reduce(clean: Floats, noise: Floats) -> Floats:
        fine = noise - blurred(noise, radius)
        activity = blurred((clean - blurred(clean, radius) + fine) ** 2, reach)
        share = 1 / (1 + (threshold * fine.var() / (activity + 1e-3)) ** steepness)
        return floats(noise + (least + share * (most - least) - 1) * fine)

    return reduce


class GrainyCamera:
    """Correlated noise that varies with the light, and perhaps by place and from frame to frame."""

    def __init__(self, random: Random, format: Format) -> None:
        self.format = format
        is_cheap = random.chance(0.42)
        self.sigma = (
            random.log_between(1.5, 24)
            if random.chance(0.4)
            else random.between(4, 20 if is_cheap else 12)
        )
        self.chroma = random.log_between(0.3, 1.3) * (not format.is_grey)
        self.read, self.shot = random.log_between(0.05, 1), random.between(0, 3)
        self.falloff = random.between(0, 3.5) * random.chance(0.4)
        self.shading = np.exp(random.white(3, 4) * random.between(0, 0.3) * random.chance(0.25))
        is_blotchy = random.chance(BLOTCHY)
        chroma_grain = grain(random, 1.6 if format.is_subsampled else 3, is_blotchy)
        self.grains = [
            grain(random, 1.1, is_blotchy and random.chance(0.5)),
            chroma_grain,
            chroma_grain,
        ]
        self.reduction = noise_reduction(random) if is_cheap else lambda _, noise: noise
        # A camera's own temporal filter carries some of each frame's noise into the next.
        self.memory = random.between(0.2, 0.7) * random.chance(0.12)
        self.noise: Planes = []

    def __call__(self, rgb: Floats, planes: Planes, gain: float) -> tuple[Planes, Planes]:
        light = rgb @ TO_YUV[0]
        level = np.sqrt(self.read + self.shot * light) * np.exp(-self.falloff * light)
        level *= resized(self.shading, *level.shape[::-1])
        level *= self.sigma * gain / level.mean()
        small = self.chroma * resized(level, *planes[1].shape[::-1])
        noise = [
            x * make(x.shape) for x, make in zip((level, small, small), self.grains, strict=True)
        ]
        for i, old in enumerate(self.noise):
            noise[i] = self.memory * old + (1 - self.memory**2) ** 0.5 * noise[i]
        self.noise = noise
        noise = [self.reduction(255 * light, noise[0]), *noise[1:]]
        if self.format.is_rgb:
            noise = list(np.tensordot(TO_OPPONENT.T * np.float32(1.3), noise, 1))
        return planes, [x + n for x, n in zip(planes, noise, strict=True)]


class RawCamera:
    """A Bayer sensor with shot and read noise, and the processing that follows it."""

    def __init__(self, random: Random, format: Format) -> None:
        self.random, self.format = random, format
        self.shot = random.log_between(1.5e-4, 1.2e-2)
        self.read = self.shot * random.log_between(5e-4, 2e-2)
        self.balance = floats([random.between(1.3, 2.4), 1, random.between(1.3, 2.6)])
        crosstalk = random.uniform(0.05, 0.25, (3, 3)) * random.between(0.3, 1) * (1 - np.eye(3))
        self.to_sensor = floats(crosstalk + np.diag(1 - crosstalk.sum(1))) / self.balance[:, None]
        self.demosaic = cv2.COLOR_BayerBG2RGB_EA if random.chance(0.6) else cv2.COLOR_BayerBG2RGB
        self.toe = random.log_between(0.003, 0.03)
        self.luma_blur, self.luma_share = (
            random.between(0.5, 1.6),
            random.between(0, 0.9) * random.chance(0.6),
        )
        self.coring = random.log_between(0.01, 0.08) if random.chance(0.5) else 1
        self.chroma_blur, self.chroma_share = random.log_between(0.6, 5), random.between(0.5, 1)
        self.sharpening, self.radius = (
            random.between(0, 1.5) * random.chance(0.7),
            random.between(0.7, 1.6),
        )

    def developed(self, raw: Floats) -> Floats:
        # The pedestal keeps noise below black through the demosaicing, which takes integers.
        mosaic = (raw * 32768 + 16384).clip(0, 65535).astype(np.uint16)
        sensor = (floats(cv2.cvtColor(mosaic, self.demosaic)) - 16384) / 32768
        linear = floats(cv2.transform(sensor, np.linalg.inv(self.to_sensor)))
        black, white = self.toe**0.5, (1 + self.toe) ** 0.5
        rgb = (np.sqrt((linear + self.toe).clip(0)) - black) / (white - black)
        y, u, v = (floats(x) for x in cv2.split(cv2.transform(rgb, TO_YUV)))
        detail = y - blurred(y, self.luma_blur)
        y -= self.luma_share * detail / (1 + (detail / self.coring) ** 2)
        y += self.sharpening * (y - blurred(y, self.radius))
        u, v = (x + self.chroma_share * (blurred(x, self.chroma_blur) - x) for x in (u, v))
        return floats(cv2.transform(cv2.merge([y, u, v]), np.linalg.inv(TO_YUV)))

    def __call__(self, rgb: Floats, _planes: Planes, gain: float) -> tuple[Planes, Planes]:
        black, white = self.toe**0.5, (1 + self.toe) ** 0.5
        # The lens keeps the mosaic from aliasing much.
        linear = blurred(floats((rgb * (white - black) + black) ** 2 - self.toe), 0.5)
        sensor = floats(cv2.transform(linear, self.to_sensor))
        raw = sensor[..., 1].copy()
        raw[::2, ::2], raw[1::2, 1::2] = sensor[::2, ::2, 0], sensor[1::2, 1::2, 2]
        noise = self.random.white(*raw.shape) * gain * np.sqrt(self.shot * raw.clip(0) + self.read)
        return self.format.planes(self.developed(raw)), self.format.planes(
            self.developed(raw + noise)
        )


def banner(random: Random, format: Format, scene: Floats) -> tuple[Planes, Planes]:
    """Black bars, or a caption on a flat or graded ground: its planes, and where it covers each."""
    height, width = shape = scene.shape[:2]
    picture, covered = np.zeros((height, width, 3), np.float32), np.zeros(shape, np.float32)
    is_upright = random.chance(0.25)
    size = int(random.between(0.06, 0.34) * shape[is_upright]) // 2 * 2
    sides = [slice(None, size), slice(-size, None)]
    if random.chance(0.25):
        chosen = sides
    else:
        chosen = [sides[random.below(2)]]
        across = random.chance(0.5)
        ramp = (
            np.linspace(0, 1, width)[None] if across else (np.arange(height)[:, None] % size / size)
        )
        first, last = random.uniform(0.1, 0.9, (2, 3 if random.chance(0.4) else 1))
        if random.chance(0.33):
            # Its patches then share a bin of brightness with the scene's.
            first = last = scene.mean((0, 1)) + random.between(-0.04, 0.04)
        picture += floats(first + ramp[..., None] * (last - first) * random.chance(0.7))
        picture += (
            random.white(height, width, 1) * random.between(0.001, 0.004) * random.chance(0.45)
        )
        if random.chance(0.4):
            write_text(random, picture, (chosen[0].start or 0) % height, height, random.below(2))
    for side in chosen:
        (covered.T if is_upright else covered)[side] = 1
    planes = format.planes(picture)
    return planes, [resized(covered, *plane.shape[::-1]) for plane in planes]


def through_jpeg(random: Random, format: Format, planes: Bytes) -> Bytes:
    samplings = [
        cv2.IMWRITE_JPEG_SAMPLING_FACTOR_420,
        cv2.IMWRITE_JPEG_SAMPLING_FACTOR_422,
        cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444,
    ]

    def coded(
        picture: NDArray[np.uint8], quality: float, sampling: int, shift: int
    ) -> NDArray[np.uint8]:
        options = [
            cv2.IMWRITE_JPEG_QUALITY,
            int(quality),
            cv2.IMWRITE_JPEG_SAMPLING_FACTOR,
            sampling,
        ]
        padded = cv2.copyMakeBorder(picture, shift, 0, shift, 0, cv2.BORDER_REFLECT)
        data = cv2.imencode(".jpg", padded, options)[1]
        return np.asarray(cv2.imdecode(data, cv2.IMREAD_UNCHANGED), np.uint8)[shift:, shift:]

    # A picture is often saved twice, and cropped off the grid in between or afterwards.
    qualities = [100 - random.log_between(2, 10)] * random.chance(0.25) + [
        100 - random.log_between(3, 45)
    ]
    for quality in qualities:
        settings = (
            quality,
            int(random.choice(samplings, p=[0.6, 0.25, 0.15])),
            random.below(8) * random.chance(0.25),
        )
        if format.is_rgb:
            planes = list(coded(np.dstack(planes[::-1]), *settings).transpose(2, 0, 1)[::-1])
        else:
            planes = [coded(plane, *settings) for plane in planes]
    return planes


def through_video_codec(random: Random, frames: list[Bytes]) -> list[Bytes]:
    """The frames are 4:2:0."""
    height, width = frames[0][0].shape
    name = str(random.choice(["libx264", "libx265", "mpeg4", "mjpeg"], p=[0.76, 0.1, 0.07, 0.07]))
    options = {
        "g": str(1 if random.chance(0.12) else int(random.log_between(8, 60))),
        "threads": "1",
    }
    if name.startswith("libx"):
        options["crf"] = f"{random.between(18, 33):.1f}"
        options["preset"] = str(
            random.choice(["ultrafast", "veryfast", "medium"], p=[0.15, 0.65, 0.2])
        )
        options["bf"] = str(3 * random.chance(0.25))
        if name == "libx265":
            options["x265-params"] = "log-level=none:pools=none:frame-threads=1"
    else:
        options["qmin"] = options["qmax"] = str(2 + random.below(8))
        options["strict"] = "unofficial"
    file = io.BytesIO()
    with av.open(file, "w", "nut") as container:
        stream = container.add_stream(
            name, Fraction(25), options, width=width, height=height, pix_fmt="yuv420p"
        )
        for planes in frames:
            packed = np.concatenate([plane.ravel() for plane in planes]).reshape(-1, width)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(packed, "yuv420p")))
        container.mux(stream.encode())
    file.seek(0)
    with av.open(file, "r") as container:
        decoded = [np.asarray(frame.to_ndarray(), np.uint8) for frame in container.decode(video=0)]
    return [[x[:height], *x[height:].reshape(2, height // 2, -1)] for x in decoded]
