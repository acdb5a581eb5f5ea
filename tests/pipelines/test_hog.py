"""cudahog against scikit-image and OpenCV."""

import itertools

import app
import cv2
import numpy as np
import pytest
import skimage.feature
from launch import VTEST, launch

# With several threads, detectMultiScale can give one scale's boxes the scores of another.
cv2.setNumThreads(1)


@pytest.fixture(scope="module")
def street():
    if not VTEST.exists():
        pytest.skip("needs Debian's opencv-doc")
    video = cv2.VideoCapture(str(VTEST))
    return [frame for i in range(600) if (frame := video.read()[1]) is not None and i % 100 == 50]


def picture(channels, width=92, height=75):
    random = np.random.default_rng(1)
    smooth = cv2.resize(random.uniform(20, 235, (9, 11, 3)), (width, height))
    frame = (smooth + random.normal(0, 4, smooth.shape)).round().astype(np.uint8)
    return frame if channels == 3 else frame[..., 0].copy()


def opencv(window, block=(16, 16), stride=(8, 8), cell=(8, 8), bins=9, gamma=True, signed=False):
    return cv2.HOGDescriptor(window, block, stride, cell, bins, 1, -1, 0, 0.2, gamma, 64, signed)


def boxes_of(detector, frame, **options):
    boxes, scores = detector.detectMultiScale(frame, **options)
    return dict(zip(map(tuple, boxes), np.ravel(scores), strict=True))


def people():
    detector = cv2.HOGDescriptor()
    detector.setSVMDetector(cv2.HOGDescriptor.getDefaultPeopleDetector())
    return detector


@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize(
    ("cell", "block", "bins"), [(8, 2, 9), (8, 3, 9), (5, 1, 8), (16, 4, 7), (3, 2, 12)]
)
def test_descriptors_equal_scikit_images(backend, channels, cell, block, bins):
    frame = picture(channels)
    for norm, gamma in itertools.product(["L2", "L2-Hys", "L1", "L1-sqrt"], [False, True]):
        expected = skimage.feature.hog(
            frame[..., ::-1] if channels == 3 else frame,
            bins,
            (cell, cell),
            (block, block),
            norm,
            transform_sqrt=gamma,
            channel_axis=-1 if channels == 3 else None,
        )
        options = {"cell_size": cell, "block_size": block, "bins": bins, "norm": norm.lower()}
        actual = app.descriptor(frame, backend=backend, gamma=gamma, **options)
        assert np.abs(actual - expected).max() < 1e-4, (norm, gamma)


def test_every_gradient_falls_in_scikit_images_bin(backend):
    dy, dx = np.mgrid[-255:256, -255:256]
    frame = np.zeros((3 * 511, 3 * 511), np.uint8)
    frame[1::3, 2::3], frame[1::3, 0::3] = dx.clip(0), (-dx).clip(0)
    frame[2::3, 1::3], frame[0::3, 1::3] = dy.clip(0), (-dy).clip(0)
    frame = np.pad(frame, (0, 3))
    expected = skimage.feature.hog(frame, 9, (8, 8), (2, 2), "L2")
    assert np.abs(app.descriptor(frame, backend=backend) - expected).max() < 1e-4


@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize(
    ("cell", "block", "bins"), [(8, 2, 9), (8, 3, 9), (5, 1, 8), (16, 4, 18), (2, 3, 2), (1, 2, 4)]
)
def test_descriptors_equal_opencvs(backend, channels, cell, block, bins):
    frame = picture(channels)
    window = (92 // cell * cell, 75 // cell * cell)
    for gamma, signed in itertools.product([False, True], repeat=2):
        oracle = opencv(
            window, (block * cell,) * 2, (cell, cell), (cell, cell), bins, gamma, signed
        )
        options = {"cell_size": cell, "block_size": block, "bins": bins, "signed_gradient": signed}
        actual = app.descriptor(frame, backend=backend, variant="opencv", gamma=gamma, **options)
        assert np.abs(actual - oracle.compute(frame).ravel()).max() < 1e-4, (gamma, signed)


def test_a_real_colour_frame_equals_both(backend, street):
    frame = street[0]
    actual = app.descriptor(frame, backend=backend, model="people")
    assert np.abs(actual - opencv((768, 576)).compute(frame).ravel()).max() < 1e-4
    expected = skimage.feature.hog(frame[..., ::-1], 9, (8, 8), (2, 2), "L2", channel_axis=-1)
    assert np.abs(app.descriptor(frame, backend=backend) - expected).max() < 1e-4


def test_a_descriptor_file_is_plain_floats(backend, tmp_path):
    frames = np.stack([picture(1), picture(1)[::-1]])
    frames.tofile(tmp_path / "in.raw")
    launch(
        "filesrc location=in.raw ! rawvideoparse format=gray8 width=92 height=75"
        f" ! cudahog backend={backend} ! application/x-hog ! filesink location=out.hog",
        tmp_path,
    )
    expected = [skimage.feature.hog(frame, 9, (8, 8), (2, 2), "L2") for frame in frames]
    assert np.abs(np.fromfile(tmp_path / "out.hog", "<f4").reshape(2, -1) - expected).max() < 1e-4


@pytest.mark.parametrize("grey", [False, True])
def test_people_are_opencvs_boxes_and_scores(backend, street, grey):
    frames = [cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY) for frame in street] if grey else street
    found = app.detections(frames, backend=backend, model="people")
    assert sum(map(len, found)) > 10
    for frame, actual in zip(frames, found, strict=True):
        assert actual == pytest.approx(boxes_of(people(), frame), abs=1e-4)


@pytest.mark.parametrize(
    ("geometry", "suffix"),
    [
        ({"window": (48, 96)}, "yml"),
        ({"window": (64, 64), "gamma": False}, "xml"),
        ({"window": (72, 136)}, "YAML"),
        (
            {
                "window": (36, 40),
                "block": (12, 24),
                "stride": (6, 4),
                "cell": (6, 8),
                "bins": 5,
                "signed": True,
            },
            "xml",
        ),
    ],
)
@pytest.mark.parametrize("stride", [4, 8])
def test_saved_models_give_opencvs_score_for_every_window(
    backend, geometry, suffix, stride, tmp_path
):
    detector = opencv(**geometry)
    weights = np.random.default_rng(2).normal(0, 0.05, detector.getDescriptorSize() + 1)
    detector.setSVMDetector(weights.astype(np.float32))
    detector.save(str(path := tmp_path / f"my model.{suffix}"))
    frame = picture(1, 131, 170)
    options = {"hit_threshold": -99, "scale_step": 1.2, "window_stride": stride}
    (actual,) = app.detections([frame], backend=backend, model=path, group_threshold=0, **options)
    expected = boxes_of(
        detector, frame, hitThreshold=-99, scale=1.2, winStride=(stride, stride), groupThreshold=0
    )
    assert actual == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(("hit", "group"), [(-1, 1), (-2, 3), (-99, 2)])
def test_crowds_of_hits_are_grouped_as_opencv_groups_them(backend, street, hit, group):
    frame = street[0][100:400, 300:700].copy()
    options = {"hit_threshold": hit, "group_threshold": group, "window_stride": 4}
    (actual,) = app.detections([frame], backend=backend, model="people", **options)
    expected = boxes_of(people(), frame, hitThreshold=hit, groupThreshold=group, winStride=(4, 4))
    assert expected and actual == pytest.approx(expected, abs=1e-4)


def test_the_three_elements_hide_people(backend, street):
    chain = [
        app.make("cudabm3d", backend=backend, sigma=2, preset="fast"),
        app.make("cudahog", backend=backend, model="people"),
        app.make("cudagaussianblur", backend=backend, roi_type="person", fill="solid"),
    ]
    (buffer,), _ = app.run(street[:1], *chain)
    out = np.frombuffer(buffer.extract_dup(0, buffer.get_size()), np.uint8).reshape(576, 768, 3)
    boxes = boxes_of(people(), street[0])
    assert boxes
    for x, y, width, height in boxes:
        assert (out[y : y + height, x : x + width] == 0).mean() > 0.9
    assert (out == 0).mean() < 0.3
