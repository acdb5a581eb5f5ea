"""cudafilters-restream outlasts cameras and files that fail, and says why."""

import signal
from urllib.parse import quote

from restreaming import PLAYING, SMALL, make_clip, streams
from rtsp import Camera, Restreamer, Viewer, reserved_port


def test_a_camera_that_is_still_starting_is_retried_every_second():
    with Camera(*SMALL, "--unavailable") as camera, Restreamer(f"door={camera.url}") as restreamer:
        assert restreamer.wait_for(r"status 503; attempt 4, the next in (\d+) ms")[1] == "1000"


def test_a_client_outlasts_a_camera_that_is_down_dies_and_hangs():
    with (
        reserved_port() as port,
        Camera(*SMALL) as steady,
        Restreamer(f"door=rtsp://127.0.0.1:{port}/stream", f"yard={steady.url}") as restreamer,
        Viewer(restreamer.url("door")) as viewer,
    ):
        options = (*SMALL, "--port", port, "--audio", "pcmu")
        viewer.next(3, signal=False)
        restreamer.wait_for("door: connection refused; attempt 2, the next in 500 ms")
        restreamer.wait_for("yard: playing")
        with Viewer(restreamer.url("yard")) as neighbour:
            with Camera(*options):
                viewer.next(5)
            viewer.next(3, signal=False)
            assert set(streams(restreamer.url("door"))) == {"video", "audio"}

            with Camera(*options, "--codec", "mjpeg", "--size", 128, 96) as camera:
                viewer.next(5)
                camera.process.send_signal(signal.SIGSTOP)
                restreamer.wait_for("door: the camera sent no video for 3 s")
                viewer.next(3, signal=False)
                camera.process.send_signal(signal.SIGCONT)
                viewer.next(5)
            neighbour.next(5)
            assert all(frame.delay is not None for frame in neighbour.frames)
        assert steady.log.count("play") == 1


def test_files_that_cannot_play_are_reported(tmp_path):
    (tmp_path / "text.mkv").write_text("no video " * 1000)
    sound = make_clip(tmp_path / "sound.mka", source="sine=d=1")
    with Restreamer(f"text={tmp_path}/text.mkv", f"sound={sound}") as restreamer:
        restreamer.wait_for("sound: the file has no video")
        restreamer.wait_for("text: .*; attempt 2")


def test_each_failure_has_its_cause_and_no_password():
    password = "p@ss#w?rd/5ecret"
    with (
        Camera(*SMALL, "--password", password) as camera,
        Camera(*SMALL, "--codec", "vp8") as vp8,
        reserved_port() as closed,
    ):
        host = f"127.0.0.1:{camera.port}"
        with Restreamer(
            f"door=rtsp://admin:{quote(password, safe='@#?')}@{host}/stream",
            f"keys=rtsp://admin:old@{host}/stream",
            f"--set=keys:password={password}",
            f"wrong=rtsp://admin:5ecret@{host}/stream",
            f"none={camera.url}",
            f"lost=rtsp://{host}/user=admin_password=5ecret",
            f"down=rtsp://admin:5ecret@127.0.0.1:{closed}/?password=5ecret",
            f"vp8={vp8.url}",
        ) as restreamer:
            for line in (
                PLAYING,
                "keys: playing",
                "wrong: wrong password",
                "none: the camera asks for a user and password",
                "lost: the camera has no such stream",
                "down: connection refused",
                "vp8: unknown codec 'VP8'",
            ):
                restreamer.wait_for(line)
    assert "5ecret" not in restreamer.log


def test_a_url_with_only_a_user_takes_the_default_password():
    with Camera(*SMALL, "--password", "5ecret") as camera:
        source = f"door=rtsp://admin@127.0.0.1:{camera.port}/stream"
        with Restreamer(source, "--set=password=5ecret") as restreamer:
            restreamer.wait_for(PLAYING)


def test_gstreamers_debug_log_has_no_password():
    with Camera(*SMALL, "--password", "5ecret") as camera:
        source = f"door=rtsp://admin:5ecret@127.0.0.1:{camera.port}/stream"
        with Restreamer(source, env={"GST_DEBUG": "4,rtsp*:5"}) as restreamer:
            restreamer.wait_for(PLAYING)
    assert "5ecret" not in restreamer.log


def test_a_camera_without_tcp_is_played_over_udp():
    with Camera(*SMALL, "--udp-only") as camera, Restreamer(f"door={camera.url}") as restreamer:
        restreamer.wait_for(f"(?s)trying over UDP.*{PLAYING}")
