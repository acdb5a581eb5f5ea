"""An element between cudahog and the mask either carries the boxes, or the whole frame is masked.

Which of the two depends on GStreamer's version, so these tests also run on a newer one.
"""

import subprocess

import numpy as np
import pytest
from launch import launch

WIDTH, HEIGHT = 160, 128
# A white block appears on grey in the second frame.
SOURCE = f"filesrc location=in.yuv ! rawvideoparse width={WIDTH} height={HEIGHT}"
COVER = "cudahog model=people mode=cover hit-threshold=99"
MASK = "cudagaussianblur roi-type=person fill=solid"
LOST = "The whole frame is masked, because the 'person' boxes from cudahog were lost"


def run(line, folder):
    """Returns the log and the luma of the last frame."""
    frames = np.full((4, HEIGHT * 3 // 2, WIDTH), 128, np.uint8)
    frames[1:, 20:60, 30:50] = 235
    frames.tofile(folder / "in.yuv")
    log = launch(f"{line} ! video/x-raw,format=I420 ! y4menc ! filesink location=out.y4m", folder)
    data = (folder / "out.y4m").read_bytes()
    last = np.frombuffer(data[data.rindex(b"FRAME\n") + 6 :], np.uint8)
    return log, last[: len(last) * 2 // 3]


def carries_moved_boxes():
    version = subprocess.check_output(["gst-launch-1.0", "--version"], text=True).split()[2]
    return tuple(map(int, version.split(".")[:2])) >= (1, 28)


@pytest.mark.parametrize(
    "between",
    [
        "videoflip video-direction=horiz",
        "videoflip video-direction=90r",
        "videocrop left=24 top=16",
        "videocrop left=24 top=16 ! videoscale ! video/x-raw,width=160,height=128",
        "videobox left=-40 fill=blue",
        "videobox left=20 right=-20 fill=blue",
        "deinterlace mode=interlaced",
        "compositor background=white sink_0::xpos=40",
        "queue ! videoflip video-direction=180 ! queue",
        "videoscale ! video/x-raw,width=320,height=128,pixel-aspect-ratio=1/1",
    ],
)
@pytest.mark.parametrize("mode", ["cover", "detect"])
def test_boxes_that_are_lost_mask_the_whole_frame(between, mode, tmp_path):
    log, luma = run(f"{SOURCE} ! {COVER} mode={mode} ! {between} ! {MASK}", tmp_path)
    if LOST in log or not carries_moved_boxes():
        assert (luma == 16).all()
        assert log.count(LOST) == 1
    elif mode == "cover":
        # Only the compositor's own background may be white.
        assert np.count_nonzero(luma > 200) == 40 * HEIGHT * ("compositor" in between)


@pytest.mark.parametrize(
    "between",
    [
        "queue",
        "tee",
        "videoconvert ! video/x-raw,format=RGB ! videoconvert",
        "videoscale ! video/x-raw,width=320,height=256",
        "videoscale ! video/x-raw,width=80,height=128",
        "cudabm3d sigma=1",
        "cudahog model=people label=other hit-threshold=99",
    ],
)
def test_boxes_that_are_carried_mask_only_their_target(between, tmp_path):
    log, luma = run(f"{SOURCE} ! {COVER} ! {between} ! {MASK}", tmp_path)
    assert "masked" not in log
    assert luma.max() < 140
    assert 0.04 < np.mean(luma == 16) < 0.15


def test_lost_boxes_of_an_unwanted_type_mask_nothing(tmp_path):
    log, luma = run(
        f"{SOURCE} ! {COVER} label=car ! videoflip video-direction=180 ! {MASK}", tmp_path
    )
    assert "masked" not in log
    assert luma.min() == 128


def test_an_inverted_mask_also_hides_all_when_the_boxes_are_lost(tmp_path):
    _, luma = run(
        f"{SOURCE} ! {COVER} ! deinterlace mode=interlaced ! {MASK} invert=true", tmp_path
    )
    assert (luma == 16).all()


def test_a_detector_with_no_model_is_reported(tmp_path):
    log, _ = run(f"{SOURCE} ! cudahog ! {MASK}", tmp_path)
    assert log.count("the cudahog upstream has no model") == 1


def mosaic(second_input, folder):
    inputs = f"{SOURCE} ! {COVER} ! mix. {SOURCE} ! {second_input} ! mix."
    return run(f"{inputs} compositor name=mix sink_1::xpos={WIDTH} ! {MASK}", folder)


def test_one_detector_of_a_mosaic_does_not_vouch_for_another(tmp_path):
    _, luma = mosaic(f"{COVER} ! deinterlace mode=interlaced fields=top", tmp_path)
    assert (luma == 16).all()


def test_a_mosaic_goes_on_when_one_input_ends(tmp_path):
    log, luma = mosaic(f"identity eos-after=3 ! {COVER}", tmp_path)
    assert (LOST in log) != carries_moved_boxes()
    assert luma.max() < 200
