"""mode=cover on a real street: OpenCV's vtest.avi.

The clip comes with no labels. Its camera is fixed, so the people are what differs from its median.
"""

from fractions import Fraction

import app
import clips
import cv2
import numpy as np
import people
import pytest
from gi.repository import Gst


@pytest.fixture(scope="module")
def street():
    """Forty frames of the busy part of the picture, and the pixels of the people in each."""
    frames = clips.read(clips.VTEST, "crop=448:256:200:120", 448, 256, 795)
    luma = clips.luma(frames)
    differs = np.abs(luma[160:200] - np.median(luma[::20], axis=0)) > 50
    solid = [cv2.morphologyEx(np.uint8(x), cv2.MORPH_OPEN, np.ones((5, 5))) for x in differs]
    return people.Scene(frames[160:200], np.empty((0, 6), int), Fraction(10)), np.array(solid) > 0


def shown_shares(street, *settings):
    scene, is_person = street
    masks = np.array(list(people.masks(scene, *settings)))
    return (is_person & ~masks).sum((1, 2)) / is_person.sum((1, 2)), masks.mean()


def test_people_are_covered_from_the_first_frame(street, backend):
    shown, masked = shown_shares(street, "mode=cover", f"backend={backend}")
    assert shown[0] < 0.05
    assert shown[1:].max() < 0.01
    assert masked < 0.4


def test_tracks_alone_hide_far_more_than_detection(street, backend):
    tracked, _ = shown_shares(street, "mode=cover", "camera=moving", f"backend={backend}")
    detected, _ = shown_shares(street, f"backend={backend}")
    assert tracked.mean() < detected.mean() / 5


@pytest.mark.parametrize("mode", ["detect", "cover"])
def test_python_reads_every_box(street, mode):
    import gi

    gi.require_version("GstVideo", "1.0")
    from gi.repository import GstVideo

    element = app.make("cudahog", model="people", mode=mode, hit_threshold=-0.5)
    buffers, _ = app.run(list(clips.luma(street[0].frames[:3])), element)
    listed = buffers[-1].get_custom_meta("GstHogDetectionsMeta").get_structure()
    boxes = listed.get_array("detections")[1]
    assert boxes.n_values > 2
    for i in range(boxes.n_values):
        box = boxes.get_nth(i)
        assert isinstance(box, Gst.Structure)
        region = GstVideo.buffer_get_video_region_of_interest_meta_id(
            buffers[-1], box.get_value("id")
        )
        assert (region.x, region.y) == (box.get_value("x"), box.get_value("y"))
        assert mode == "cover" or region.id == i
