"""cudagaussianblur against OpenCV and the stock gaussianblur, on raw bytes."""

import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
from launch import launch

BORDERS = {
    "reflect101": cv2.BORDER_REFLECT_101,
    "reflect": cv2.BORDER_REFLECT,
    "replicate": cv2.BORDER_REPLICATE,
    "constant": cv2.BORDER_CONSTANT,
}
FORMATS = {1: "gray8", 3: "rgb", 4: "rgba"}


@pytest.fixture
def blur(backend):
    return f"cudagaussianblur backend={backend}"


def through(elements, frame, format_name, size, folder):
    """The frame after each of the elements, all fed by one tee."""
    frame.tofile(folder / "in.raw")
    line = (
        f"filesrc location=in.raw ! rawvideoparse format={format_name}"
        f" width={size[0]} height={size[1]} ! tee name=t"
    )
    for i, element in enumerate(elements):
        line += f" t. ! {element} ! filesink async=false location={i}.raw"
    launch(line, folder)
    return [
        np.fromfile(folder / f"{i}.raw", frame.dtype).reshape(frame.shape)
        for i in range(len(elements))
    ]


def noise(shape, dtype=np.uint8):
    return np.random.default_rng(1).integers(0, np.iinfo(dtype).max, shape, dtype, endpoint=True)


def exact_gaussian(frame, sigma, size=0):
    size = size or 2 * int(6 * sigma) + 1
    return cv2.GaussianBlur(frame.astype(float), (size, size), sigma)


@pytest.mark.parametrize(
    ("width", "height", "channels"), [(300, 77, 1), (100, 70, 3), (71, 66, 4), (1, 1, 4), (4, 3, 1)]
)
def test_short_kernels_equal_opencv(blur, width, height, channels, tmp_path):
    random = np.random.default_rng(width)
    cases = [(0, 0, size) for size in range(1, 32, 2)]
    cases += [(sigma, 0, 0) for sigma in (0.08, 0.1, 0.25, 0.5, 0.75, 1, 1.2, 1.25, 2, 5, 5.08)]
    cases += [(*random.uniform(0.1, 5, 2).round(2), 0) for _ in range(8)]
    cases += [(*random.uniform(0.1, 30, 2).round(2), 2 * random.integers(16) + 1) for _ in range(8)]
    borders = random.choice(list(BORDERS), len(cases))
    frame = noise((height, width, channels))
    elements = [
        f"{blur} sigma={x} sigma-y={y} kernel-size={size} border={border}"
        for (x, y, size), border in zip(cases, borders, strict=True)
    ]
    results = through(elements, frame, FORMATS[channels], (width, height), tmp_path)
    for element, (x, y, size), border, result in zip(
        elements, cases, borders, results, strict=True
    ):
        expected = cv2.GaussianBlur(frame, (size, size), x, sigmaY=y, borderType=BORDERS[border])
        assert np.array_equal(result, expected.reshape(frame.shape)), element


def test_long_kernels_are_the_exact_gaussian(blur, tmp_path):
    frame = noise((90, 400)) // 128 * 255
    frame[:45, 200:] = 0
    cases = [(5.1, 0), (5.5, 0), (12, 0), (50, 0), (250, 0), (500, 0), (9, 33), (60, 127)]
    elements = [f"{blur} sigma={sigma} kernel-size={size}" for sigma, size in cases]
    for case, result in zip(
        cases, through(elements, frame, "gray8", (400, 90), tmp_path), strict=True
    ):
        assert np.abs(result - exact_gaussian(frame, *case)).max() < 0.65, case


@pytest.mark.parametrize(
    ("format_name", "dtype", "unit"),
    [("nv12", np.uint8, 1), ("p010-10le", np.uint16, 64), ("p016-le", np.uint16, 1)],
)
def test_chroma_gets_half_the_sigma(blur, format_name, dtype, unit, tmp_path):
    frame = noise((60, 64), dtype) // unit * unit
    (result,) = through([f"{blur} sigma=2"], frame, format_name, (64, 40), tmp_path)
    for rows, shape, sigma in ((slice(40), (40, 64), 2), (slice(40, 60), (20, 32, 2), 1)):
        plane = frame[rows].reshape(shape)
        # In 16 bits OpenCV's own weights are too coarse to compare with.
        expected = cv2.GaussianBlur(plane if dtype == np.uint8 else plane / 1.0, (0, 0), sigma)
        assert np.abs(result[rows].reshape(shape) / 1.0 - expected).max() <= 0.55 * unit


@pytest.mark.parametrize(
    ("setting", "levels"), [("", 1), ("sigma=3", 2), ("sigma=-1.2", 1), ("sigma=-8", 1)]
)
def test_it_stands_in_for_the_stock_element(blur, setting, levels, tmp_path):
    frame = cv2.resize(noise((30, 40, 4)), (120, 90))
    elements = [f"gaussianblur {setting}", f"{blur} {setting}"]
    stock, ours = through(elements, frame, "ayuv", (120, 90), tmp_path)
    # They treat the border differently.
    inside = np.s_[21:-21, 21:-21]
    assert np.abs(ours[inside].astype(int) - stock[inside]).max() <= levels
    assert np.abs(ours[inside].astype(int) - frame[inside]).max() > 10


def test_an_error_does_not_crash_a_program_that_loaded_opencv_first():
    program = (
        "import cv2, app, numpy\n"
        "try: app.run([numpy.zeros((8, 8), 'u1')], app.make('cudagaussianblur', regions='x'))\n"
        "except app.BusError as error: print(error)"
    )
    printed = subprocess.check_output([sys.executable, "-c", program], cwd=Path(__file__).parent)
    assert b"regions at character 1" in printed
