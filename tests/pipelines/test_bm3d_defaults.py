"""With no settings, cudabm3d does not harm the scenes that mislead a noise estimator.

The cases are those that tests/bench/harm.py reports. They run on the GPU if there is one.
"""

import io

import clips
import hard_cases
import numpy as np
import pytest
import skimage.data
from PIL import Image


@pytest.mark.parametrize(
    ("case", "floor"),
    [
        (hard_cases.still_gravel, 0),
        (hard_cases.lights_on, 0),
        (hard_cases.gain_falls, 0),
        (hard_cases.banner, 9),
        (hard_cases.snow, 0),
        (hard_cases.blinking_lights, 0.6),
        (hard_cases.faint_objects, 0.7),
    ],
)
def test_a_hard_case(case, floor):
    assert case() >= floor, case.__doc__


def test_unrelated_pictures_are_as_good_as_alone():
    assert hard_cases.unrelated_pictures() < 0.5


@pytest.mark.parametrize("name", ["gravel", "grass", "brick", "chelsea"])
def test_a_clean_photograph_hardly_changes(name):
    photo = getattr(skimage.data, name)()
    assert clips.psnr(clips.denoised_photo(photo), photo) >= 36


def test_noise_is_removed_from_a_jpeg():
    clean = skimage.data.astronaut()[:256, 100:356]
    grain = clips.grain((3, 256, 256), 0.8, np.random.default_rng(1)).transpose(1, 2, 0)
    file = io.BytesIO()
    Image.fromarray((clean + 8 * grain).round().clip(0, 255).astype(np.uint8)).save(file, "JPEG")
    noisy = np.array(Image.open(file))
    assert clips.psnr(clips.denoised_photo(noisy), clean) > clips.psnr(noisy, clean) + 2


@pytest.mark.parametrize("quality", [22, 28])
def test_people_who_walk_past_a_compressed_night_camera_are_not_smeared(quality):
    clean, raw = clips.at_night(clips.cropped(clips.VTEST, 320, 240, 20, (300, 150)), seed=1)
    noisy = clips.decoded(clips.encoded(raw, "-crf", quality), raw)
    overall, moving, edges, _ = clips.scores(clips.denoised(noisy), clean) - clips.scores(
        noisy, clean
    )
    assert overall > 0.5
    assert moving > -0.1
    assert edges > 0
