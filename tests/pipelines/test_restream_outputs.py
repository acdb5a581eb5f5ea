"""cudafilters-restream's H.265, substream and publishing."""

import json
import signal
import subprocess

import numpy as np
import pytest
from mediamtx import needs_mediamtx
from restreaming import PLAYING, SMALL, make_clip, record, streams
from rtsp import TIMEOUT, Camera, Restreamer, Viewer, reserved_port, wait_until

MASK = ("--set=regions=0.5,0.5,0.5,0.5", "--set=regions-size=1x1")


def assert_masked(viewer, count=5):
    for frame in viewer.next(count):
        assert frame.luma[140:, 180:].max() < 40
        assert frame.luma[60:, :140].min() > 70


def frames_in(path):
    command = ["ffprobe", "-v", "error", "-select_streams", "v", "-show_frames", "-of", "json"]
    return json.loads(subprocess.check_output([*command, path]))["frames"]


def test_h265_plays_behind_the_mask_and_shows_no_signal():
    with (
        Camera(*SMALL, "--audio", "aac") as camera,
        Restreamer(f"door={camera.url}", "--set=codec=H265", *MASK) as server,
    ):
        server.wait_for(PLAYING + ".* x265enc")
        with Viewer(server.url("door")) as first:
            assert_masked(first)
            with Viewer(server.url("door"), "udp") as second:
                assert_masked(second)
            tracks = streams(server.url("door"))
            camera.kill()
            first.next(3, signal=False)
    assert (tracks["video"]["codec_name"], tracks["audio"]["codec_name"]) == ("hevc", "aac")
    assert "hevc" not in first.log


@pytest.mark.parametrize("codec", ["h264", "h265"])
def test_the_substream_has_its_size_and_rate_and_the_mask(codec, tmp_path):
    flags = ("--set=substream=96x72@4", f"--set=codec={codec}", "--set=cudabm3d.sigma=0", *MASK)
    with Camera("--fps", 12) as camera, Restreamer(f"door={camera.url}", *flags) as server:
        server.wait_for(PLAYING)
        with Viewer(server.url("door/sub")) as small, Viewer(server.url("door")) as large:
            assert_masked(small)
            large.next()
            record(server.url("door/sub"), tmp_path / "sub.mkv", 3)
            assert camera.log.count("play") == 1
            camera.kill()
            small.next(2, signal=False)
    frames = frames_in(tmp_path / "sub.mkv")
    assert {(frame["width"], frame["height"]) for frame in frames} == {(96, 72)}
    intervals = np.diff([float(frame["pts_time"]) for frame in frames])
    assert np.median(intervals) == pytest.approx(0.25, abs=0.03)


def test_the_substream_does_not_alias(tmp_path):
    stripes = "color=s=480x240:r=10:d=1,geq=lum='128+100*cos(2*PI*X/3.3)':cb=128:cr=128"
    clip = make_clip(tmp_path / "stripes.mkv", "-c:v", "ffv1", source=stripes)
    flags = ("--set=substream=160x80@10", "--set=cudabm3d.sigma=0")
    with Restreamer(f"door={clip}", *flags) as server, Viewer(server.url("door/sub")) as viewer:
        assert viewer.next(4)[-1].luma[:, 20:-20].std() < 15


def test_a_camera_with_no_substream_serves_none():
    with Camera(*SMALL) as camera, Restreamer(f"door={camera.url}") as server:
        assert streams(server.url("door") + "/sub") == {}


@needs_mediamtx
@pytest.mark.parametrize(
    ("scheme", "codec", "served"),
    [
        ("rtsp", "h264", ("h264", "pcm_mulaw")),
        ("rtsp", "h265", ("hevc", "pcm_mulaw")),
        ("rtmp", "h264", ("h264", "aac")),
        ("srt", "h265", ("hevc", "aac")),
    ],
)
def test_publishing_outlasts_a_server_that_is_absent_and_dies(mediamtx, scheme, codec, served):
    flags = (f"--set=door:publish={mediamtx.urls[scheme]}", f"--set=codec={codec}", *MASK)
    with (
        Camera(*SMALL, "--audio", "pcmu") as camera,
        Restreamer(f"door={camera.url}", *flags) as server,
    ):
        server.wait_for("door: not publishing")
        for _ in range(2):
            since = len(server.log)
            peer = mediamtx.start({"live/cam": {}})
            peer.wait_for("is publishing")
            server.wait_for("door: publishing", since)
            with Viewer(mediamtx.urls["rtsp"]) as viewer:
                # FFmpeg shows H.265 as grey until it has a key frame.
                wait_until(lambda viewer=viewer: viewer.next()[0].luma[-1, -1] != 128)
                assert_masked(viewer)
            tracks = streams(mediamtx.urls["rtsp"])
            assert (tracks["video"]["codec_name"], tracks["audio"]["codec_name"]) == served
            peer.kill()
        assert camera.log.count("play") == 1
    assert "live/cam" not in server.log


@needs_mediamtx
@pytest.mark.parametrize("scheme", ["rtsp", "rtmp", "srt"])
def test_publishing_starts_again_when_a_server_hangs_up_but_stays_up(mediamtx, scheme):
    peer = mediamtx.start({"live/cam": {}})
    with (
        Camera(*SMALL) as camera,
        Restreamer(
            f"door={camera.url}", f"--set=door:publish={mediamtx.urls[scheme]}", *MASK
        ) as server,
    ):
        peer.wait_for("is publishing")
        server.wait_for("door: publishing")
        since = len(server.log)
        # MediaMTX hangs up on a publisher when another takes its path.
        rival = ["ffmpeg", "-v", "error", "-f", "lavfi", "-i", "color=s=96x72:d=0.1"]
        rival += ["-rtsp_transport", "tcp", "-f", "rtsp", mediamtx.urls["rtsp"]]
        subprocess.run(rival, timeout=TIMEOUT)
        server.wait_for("(?s)door: not publishing.*door: publishing", since)
        wait_until(lambda: peer.log.count("is publishing") >= 3, lambda: peer.log)
        with Viewer(mediamtx.urls["rtsp"]) as viewer:
            assert_masked(viewer)


@needs_mediamtx
@pytest.mark.parametrize(("scheme", "audio"), [("rtmp", "aac"), ("srt", "pcmu"), ("rtsp", "opus")])
def test_publishing_goes_on_while_a_camera_with_audio_is_down(mediamtx, scheme, audio):
    peer = mediamtx.start({"live/cam": {}})
    with (
        reserved_port() as port,
        Camera(*SMALL, "--audio", audio, "--port", port) as camera,
        Restreamer(f"door={camera.url}", f"--set=door:publish={mediamtx.urls[scheme]}") as server,
    ):
        # By then it has started again, if it began before it knew of the audio.
        peer.wait_for("2 tracks")
        with Viewer(mediamtx.urls["rtsp"]) as viewer:
            viewer.next(3)
            since = len(server.log)
            camera.kill()
            viewer.next(30, signal=False)
            with Camera(*SMALL, "--audio", audio, "--port", port):
                viewer.next(15)
        assert "publishing" not in server.log[since:]


@needs_mediamtx
def test_publishing_logs_in_and_goes_on_while_the_camera_is_down(mediamtx):
    users = [
        {"user": "me", "pass": "5ecret", "permissions": [{"action": "publish"}]},
        {"user": "any", "permissions": [{"action": "read"}]},
    ]
    peer = mediamtx.start({"all_others": {}}, authInternalUsers=users)
    url = mediamtx.urls["rtsp"]
    right, wrong = (url.replace("//", f"//me:{password}@") for password in ("5ecret", "5ecre7"))
    with (
        Camera(*SMALL, "--audio", "aac") as camera,
        Restreamer(
            *(f"door={camera.url}", f"--set=door:publish={right}"),
            *(f"yard={camera.url}", f"--set=yard:publish={wrong}2"),
        ) as server,
    ):
        server.wait_for("yard: not publishing: the server refuses the login")
        server.wait_for("door: publishing")
        with Viewer(url) as viewer:
            viewer.next(3)
            camera.kill()
            viewer.next(10, signal=False)
        # A server that hangs must not hold up the stop.
        peer.process.send_signal(signal.SIGSTOP)
    assert "5ecre" not in server.log


@pytest.mark.parametrize("scheme", ["rtsp", "rtmp", "srt"])
def test_a_server_that_is_absent_holds_up_neither_clients_nor_the_stop(scheme):
    with (
        reserved_port() as port,
        Camera(*SMALL) as camera,
        Restreamer(
            f"door={camera.url}", "-s", f"door:publish={scheme}://127.0.0.1:{port}/a/b"
        ) as server,
        Viewer(server.url("door")) as viewer,
    ):
        viewer.next(30)
    assert "door: publishing" not in server.log
