"""What the restreamer is asked to hide stays hidden."""

import subprocess

import numpy as np
import pytest
from launch import VTEST
from restreaming import PLAYING, SMALL, make_clip, streams
from rtsp import Camera, Restreamer, Viewer, reserved_port, wait_until

UNFILTERED = "--set=cudabm3d.sigma=0"


def test_a_mask_stays_on_its_target_when_the_camera_changes_size():
    mask = ("--set=door:regions=320,240,320,240", "--set=door:regions-size=640x480")
    with (
        Camera("--fps", 10, "--later-size", 192, 144) as camera,
        Restreamer(f"door={camera.url}", *mask) as restreamer,
        Viewer(restreamer.url("door")) as viewer,
    ):
        restreamer.wait_for("door: playing 192x144")
        viewer.next(10)
        assert streams(restreamer.url("door"))["video"]["width"] == 192
        for frame in (frame for frame in viewer.frames if frame.delay is not None):
            assert frame.luma[128:, 168:].max() < 30
            assert frame.luma[40:, :152].min() > 80


@pytest.mark.parametrize(
    "defaults",
    [
        [],
        ["cudagaussianblur.fill=solid"],
        ["cudagaussianblur.fill=blur", "cudagaussianblur.sigma=30"],
    ],
)
def test_defaults_for_masks_leave_a_camera_without_one_alone(defaults, tmp_path):
    stripes = "color=s=320x240:r=10:d=1,geq=lum='40+160*mod(floor(X/2),2)':cb=128:cr=128"
    clip = make_clip(tmp_path / "stripes.mkv", "-c:v", "ffv1", source=stripes)
    flags = (f"--set={key}" for key in ["cudabm3d.sigma=0", "regions-size=320x240", *defaults])
    with Restreamer(f"door={clip}", *flags) as server:
        server.wait_for(PLAYING)
        with Viewer(server.url("door")) as viewer:
            assert viewer.next(4)[-1].luma.std() > 70


@pytest.mark.parametrize("hides", [True, False])
def test_people_are_hidden(hides, tmp_path):
    street = f"movie={VTEST},trim=start_frame=200"
    clip = make_clip(tmp_path / "street.mkv", "-frames:v", "3", "-c:v", "ffv1", source=street)
    with (
        Restreamer(
            f"door={clip}", f"--set=hide-people={hides}", "-s", "cudabm3d.sigma=0"
        ) as server,
        Viewer(server.url("door")) as viewer,
    ):
        for frame in viewer.next(4):
            blocks = np.lib.stride_tricks.sliding_window_view(frame.luma, (40, 20))
            assert (blocks.max(axis=(2, 3)) < 25).any() == hides


def test_a_camera_that_turns_to_portrait_is_masked_whole_and_the_log_says_why(tmp_path):
    clip = make_clip(tmp_path / "tall.mkv", "-c:v", "ffv1", source="color=white:s=72x96:r=10:d=1")
    mask = ("--set=regions=0,0,100,100", "--set=regions-size=640x480")
    with Restreamer(f"door={clip}", UNFILTERED, *mask) as server:
        server.wait_for("door: The whole frame is masked, because regions was drawn for 640x480")
        with Viewer(server.url("door")) as viewer:
            assert served(viewer).max() < 30
        assert server.log.count("whole frame") == 1


def test_fractions_keep_their_shape_when_the_camera_comes_back_turned():
    mask = ("--set=regions=0,0,0.5,0.5", "--set=regions-size=1x1")
    with (
        reserved_port() as port,
        Camera(*SMALL, "--port", port) as camera,
        Restreamer(f"door={camera.url}", *mask) as server,
    ):
        server.wait_for(PLAYING)
        camera.kill()
        with Camera("--size", 96, 128, "--fps", 10, "--port", port):
            server.wait_for("door: The whole frame is masked, because regions was drawn for 96x72")


def served(viewer):
    """The luma of a frame, whether or not it looks like "no signal"."""
    return wait_until(lambda: viewer.frames[4:])[0].luma


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_a_phones_video_is_turned_upright_before_it_is_masked(degrees, tmp_path):
    corner = "color=gray:s=128x96:r=10:d=1,drawbox=w=64:h=48:c=white:t=fill"
    stored = make_clip(tmp_path / "stored.mp4", source=corner)
    clip = tmp_path / "phone.mp4"
    tag = ("-c", "copy", "-metadata:s:v", f"rotate={degrees}")
    subprocess.run(["ffmpeg", "-v", "error", "-i", stored, *tag, clip], check=True)
    # FFmpeg turns it upright, as players do.
    as_played = ("-frames:v", "1", "-s", "320x240", "-pix_fmt", "yuv420p", "-f", "rawvideo", "-")
    data = subprocess.check_output(["ffmpeg", "-v", "error", "-i", clip, *as_played])
    expected = np.frombuffer(data, np.uint8).reshape(360, 320)[:240].copy()
    assert expected[60, 80] < 200
    expected[:60] = 16

    mask = ("--set=regions=0,0,1,0.25", "--set=regions-size=1x1")
    with Restreamer(f"door={clip}", UNFILTERED, *mask) as server:
        server.wait_for(PLAYING + (" 128x96" if degrees == 180 else " 96x128"))
        with Viewer(server.url("door")) as viewer:
            assert np.abs(served(viewer) - expected.astype(int)).mean() < 4
