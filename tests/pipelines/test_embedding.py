"""The programs in examples/embedding."""

import os
import re
import subprocess

import app
import cv2
import numpy as np
import pytest
from launch import ROOT, VTEST
from PIL import Image
from skimage.feature import hog


@pytest.mark.parametrize("driver", ["fake_driver", "gpu"])
def test_an_application_with_device_frames_finds_people(driver, request):
    env = os.environ | (request.getfixturevalue(driver) or {})
    video = cv2.VideoCapture(str(VTEST))
    video.set(cv2.CAP_PROP_POS_FRAMES, 200)
    luma = cv2.cvtColor(video.read()[1], cv2.COLOR_BGR2GRAY)
    frame = luma.tobytes() + b"\x80" * (luma.size // 2)
    command = [ROOT / "build/examples/device-frames", "768", "576"]
    text = subprocess.check_output(command, input=frame * 3, env=env, timeout=120).decode()

    assert re.findall(r"frame (\d), sigma (\d)\n  person", text) == [
        *zip("012", "234", strict=True)
    ]
    assert text.count("a context on GPU") == (driver == "fake_driver")
    (expected,) = app.detections([luma], model="people")
    best = re.search(r"person (\d+)x(\d+) at (\d+),(\d+) score (\S+)", text)
    width, height, x, y, score = map(float, best.groups())
    assert min(np.abs(np.subtract(box, (x, y, width, height))).max() for box in expected) <= 8
    assert score > 0


def test_python_reads_the_descriptor_into_numpy(tmp_path):
    picture = np.random.default_rng(1).integers(256, size=(48, 64), dtype=np.uint8)
    Image.fromarray(picture).save(tmp_path / "a ! b.png")
    example = ROOT / "examples/embedding/hog_to_numpy.py"
    subprocess.run([example, "a ! b.png", "out.npy"], cwd=tmp_path, check=True, timeout=120)
    expected = hog(picture * 1.0, cells_per_block=(2, 2), block_norm="L2", feature_vector=False)
    np.testing.assert_allclose(np.load(tmp_path / "out.npy"), [expected], atol=1e-4)

    missing = subprocess.run([example, "no.png", "out.npy"], capture_output=True, timeout=120)
    assert (missing.returncode, missing.stderr) == (1, b"Resource not found.\n")


def test_an_application_hides_its_own_boxes(tmp_path):
    picture = np.full((48, 64, 3), 150, np.uint8)
    picture[10:30, 20:50] = (200, 20, 20)
    Image.fromarray(picture).save(tmp_path / "in.png")
    example = ROOT / "examples/embedding/own_boxes.py"
    subprocess.run([example, "in.png", "a ! b.png"], cwd=tmp_path, check=True, timeout=120)
    picture[8:32, 17:53] = 0
    np.testing.assert_array_equal(Image.open(tmp_path / "a ! b.png").convert("RGB"), picture)
