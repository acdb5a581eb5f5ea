"""cudabm3d's quality on real photographs, which come with scikit-image.

Each floor is 0.05 to 0.06 dB under what the CPU back end measures. That leaves room for the
rounding of other back ends, and catches a loss of 0.1 dB. When quality improves, raise the floor.
"""

import app
import numpy as np
import pytest
import skimage.data
from launch import psnr

# Rows and columns that have both detail and flat areas.
CROPS = {
    "camera": np.s_[64:320, 128:384],  # grey
    "coins": np.s_[24:280, 64:320],  # grey
    "astronaut": np.s_[16:272, 96:352],
    "chelsea": np.s_[24:280, 100:356],
}


def photograph(name):
    """Grey or BGR."""
    picture = getattr(skimage.data, name)()
    return picture[..., ::-1] if picture.ndim == 3 else picture


def with_noise(clean, sigma):
    # RandomState, since only its stream is the same in every release of numpy.
    noise = np.random.RandomState(1).normal(0, sigma, np.shape(clean))
    return (clean + noise).round().clip(0, 255).astype(np.uint8)


def denoised(frames, **properties):
    buffers, _ = app.run(frames, app.make("cudabm3d", **properties))
    data = b"".join(buffer.extract_dup(0, buffer.get_size()) for buffer in buffers)
    return np.frombuffer(data, np.uint8).reshape(np.shape(frames))


@pytest.mark.parametrize(
    ("name", "sigma", "preset", "floor"),
    [
        ("camera", 25, "fast", 30.22),
        ("camera", 25, "balanced", 30.56),
        ("camera", 25, "best", 30.78),
        ("coins", 10, "fast", 32.32),
        ("coins", 10, "balanced", 32.52),
        ("coins", 10, "best", 32.65),
        ("astronaut", 25, "fast", 31.60),
        ("astronaut", 25, "balanced", 31.90),
        ("astronaut", 25, "best", 32.28),
        ("chelsea", 50, "fast", 27.47),
        ("chelsea", 50, "balanced", 27.79),
        ("chelsea", 50, "best", 28.05),
    ],
)
def test_each_preset_with_a_given_sigma(backend, name, sigma, preset, floor):
    clean = photograph(name)[CROPS[name]]
    (result,) = denoised([with_noise(clean, sigma)], backend=backend, sigma=sigma, preset=preset)
    assert psnr(result, clean) >= floor


@pytest.mark.parametrize(
    ("name", "sigma", "floor"),
    [
        ("camera", 25, 30.56),
        ("coins", 10, 31.10),
        ("astronaut", 25, 31.91),
        ("chelsea", 10, 35.04),
    ],
)
def test_the_defaults_measure_the_noise_and_remove_it(backend, name, sigma, floor):
    clean = photograph(name)[CROPS[name]]
    (result,) = denoised([with_noise(clean, sigma)], backend=backend)
    assert psnr(result, clean) >= floor


def clip(name):
    """Eight frames of a pan, across which a square from elsewhere in the photograph moves."""
    picture = photograph(name)
    frames = np.array([picture[40 + t : 232 + t, 120 + 2 * t : 312 + 2 * t] for t in range(8)])
    for t, frame in enumerate(frames):
        frame[120:168, 20 + 5 * t : 68 + 5 * t] = picture[300:348, 240:288]
    return frames


@pytest.mark.parametrize(
    ("name", "settings", "floor"),
    [
        ("camera", {}, 33.49),
        ("camera", {"sigma": 20}, 33.65),
        ("astronaut", {}, 34.71),
        ("astronaut", {"sigma": 20}, 34.76),
    ],
)
def test_earlier_frames_help_in_a_moving_clip(backend, name, settings, floor):
    clean = clip(name)
    result = denoised(with_noise(clean, 20), backend=backend, **settings)
    # By the second half, the history has filled.
    assert psnr(result[4:], clean[4:]) >= floor
