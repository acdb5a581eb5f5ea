"""Small scenes that mislead a noise estimator. Each docstring says what its function returns."""

from functools import cache

import clips
import numpy as np
import skimage.data
from clips import SETTLED, VTEST, psnr
from numpy.typing import NDArray
from pictures import Picture, with_noise


@cache
def yard() -> Picture:
    """Luma of a fixed camera, with people walking."""
    return clips.luma(clips.cropped(VTEST, 320, 240, count=24, corner=(300, 150)))


def denoised(grey: Picture) -> Picture:
    chroma = np.full_like(grey, 128)[:, ::2]
    return clips.luma(clips.denoised(np.concatenate([grey, chroma], axis=1)))


def gains(noisy: Picture, clean: Picture, where: NDArray[np.bool_] | None = None) -> list[float]:
    """In dB, for each frame."""
    where = np.ones(clean.shape, bool) if where is None else where
    frames = zip(denoised(noisy), noisy, clean, where, strict=True)
    return [psnr(a[at], truth[at]) - psnr(b[at], truth[at]) for a, b, truth, at in frames]


def still_gravel() -> float:
    """A still camera on gravel at sigma 2: the least gain from the fifth frame on, dB"""
    clean = np.repeat(skimage.data.gravel()[None, :240, :320], 16, axis=0)
    return min(gains(with_noise(clean, 1, 2), clean)[SETTLED:])


def lights_on() -> float:
    """Half the light at sigma 20, then all of it at sigma 2: the least gain, dB"""
    clean = np.concatenate([yard()[:12] // 2, yard()[12:]])
    return min(
        gains(np.concatenate([with_noise(clean[:12], 1, 20), with_noise(clean[12:], 2, 2)]), clean)
    )


def gain_falls() -> float:
    """The same in a steady light: the least gain, dB"""
    noisy = np.concatenate([with_noise(yard()[:12], 1, 20), with_noise(yard()[12:], 2, 2)])
    return min(gains(noisy, yard()))


def unrelated_pictures() -> float:
    """Unrelated pictures as one stream: the most that one loses against being alone, dB"""
    names = ("camera", "brick", "moon", "gravel", "coins", "grass")
    clean = np.array([getattr(skimage.data, x)()[40:280, 40:360] for x in names] * 2)
    sigmas = (25, 3, 12, 40, 2, 8, 2, 30, 5, 5, 20, 2)
    noisy = np.array([with_noise(x, i, sigmas[i]) for i, x in enumerate(clean)])
    alone = [gains(a[None], b[None])[0] for a, b in zip(noisy, clean, strict=True)]
    return float(np.max(np.subtract(alone, gains(noisy, clean))))


def banner() -> float:
    """Sigma 10 above a noise-free ramp that fills a quarter: the mean gain above it, dB"""
    noisy = with_noise(yard(), 1, 10)
    noisy[:, 180:] = np.linspace(60, 200, 320).round()
    above = np.zeros(noisy.shape, bool)
    above[:, :180] = True
    return float(np.mean(gains(noisy, yard(), above)[SETTLED:]))


def snow() -> float:
    """Sigma 3 with 2x2 flakes on 8% of each frame: the least gain between them, dB"""
    flakes = (np.random.default_rng(2).random((24, 120, 160)) < 0.08).repeat(2, 1).repeat(2, 2)
    clean = (yard() + 50.0 * flakes).clip(0, 255).astype(np.uint8)
    return min(gains(with_noise(clean, 1, 3), clean, ~flakes))


def contrast_kept(where: NDArray[np.bool_], contrast: int, sigma: float) -> float:
    clean = (yard() + float(contrast) * where).clip(0, 255).astype(np.uint8)
    where = where & (np.arange(len(where)) >= SETTLED)[:, None, None]
    kept, given = (
        x[where] - yard()[where].astype(float)
        for x in (denoised(with_noise(clean, 1, sigma)), clean)
    )
    return float(kept.mean() / given.mean())


def blinking_lights() -> float:
    """2x2 lights of 40 levels that blink at sigma 10: the share of their contrast that is kept"""
    lit = np.zeros(yard().shape, bool)
    for x, y in np.ndindex(2, 2):
        lit[2::4, 31 + y :: 61, 20 + x :: 67] = True
    return contrast_kept(lit, 40, 10)


def faint_objects() -> float:
    """8x8 objects of 10 levels that move at sigma 10: the share of their contrast that is kept"""
    covered = np.zeros(yard().shape, bool)
    for time, frame in enumerate(covered):
        for x, y in ((20, 200), (120, 30), (200, 150)):
            frame[y : y + 8, x + 3 * time : x + 3 * time + 8] = True
    return contrast_kept(covered, 10, 10)


CASES = (
    still_gravel,
    lights_on,
    gain_falls,
    unrelated_pictures,
    banner,
    snow,
    blinking_lights,
    faint_objects,
)
