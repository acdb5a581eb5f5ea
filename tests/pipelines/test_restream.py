"""cudafilters-restream between a real RTSP server and FFmpeg. The benchmark times it."""

import re
import signal
import socket
from contextlib import ExitStack
from urllib.parse import urlparse

import numpy as np
import pytest
import video_source
from restreaming import PLAYING, SMALL, SMALL_CLIP, make_clip, record, streams
from rtsp import Camera, Program, Restreamer, Viewer, reserved_port, wait_until


def brightness_levels(frames):
    return {round(frame.luma[60:].mean() / 30) for frame in frames}


@pytest.fixture
def absent_camera():
    with reserved_port() as port:
        yield f"door=rtsp://127.0.0.1:{port}/"


@pytest.mark.parametrize(
    ("codec", "transport"), [("h264", "tcp"), ("h264", "udp"), ("h265", "tcp"), ("mjpeg", "udp")]
)
def test_a_camera_comes_out_denoised(codec, transport):
    with (
        Camera("--codec", codec, "--fps", 10) as camera,
        Restreamer(f"door={camera.url}", f"--set=transport={transport}") as restreamer,
        Viewer(restreamer.url("door"), transport) as viewer,
    ):
        frames = viewer.next(15)
        # A busy machine drops frames, and may drop all those of a flash.
        while len(brightness_levels(frames)) < 2 and len(frames) < 60:
            frames += viewer.next(5)
        assert all(frame.luma[60:].std() < video_source.NOISE / 4 for frame in frames)
        assert len(brightness_levels(frames)) == 2, "both the grey and the flash"
        status = restreamer.wait_for(
            r"door: [1-9][\d.]+ fps, \d+ dropped, noise (\S+), 1 clients\n",
            since=len(restreamer.log),
        )
        assert float(status[1]) == pytest.approx(video_source.NOISE, rel=0.3)


def test_clients_share_one_connection_and_are_counted():
    with Camera(*SMALL) as camera, Restreamer(f"door={camera.url}") as restreamer:
        with ExitStack() as stack:
            for transport in ("tcp", "udp", "tcp"):
                stack.enter_context(Viewer(restreamer.url("door"), transport)).next(3)
            restreamer.wait_for("3 clients")
        restreamer.wait_for(" 0 clients", since=len(restreamer.log))
        assert camera.log.count("play") == 1


def request(connection, method, url, headers=""):
    connection.sendall(f"{method} {url} RTSP/1.0\r\nCSeq: 1\r\n{headers}\r\n".encode())
    return connection.recv(4096).decode(errors="replace")


@pytest.mark.parametrize("transport", ["tcp", "udp"])
def test_no_packet_waits_for_the_clock(transport):
    debug = {"GST_DEBUG": "basesink:DEBUG", "GST_DEBUG_NO_COLOR": "1"}
    with (
        Camera(*SMALL) as camera,
        Restreamer(f"door={camera.url}", env=debug) as restreamer,
        Viewer(restreamer.url("door"), transport) as viewer,
    ):
        viewer.next(5)
    outcomes = set(re.findall(r"clock returned (\d)", restreamer.log))
    assert outcomes == {"4"}, "only GST_CLOCK_BADTIME, which a sink gets when it does not sync"


def test_a_stalled_client_holds_up_no_other(tmp_path):
    clip = make_clip(tmp_path / "snow.mkv", "-vf", "noise=alls=100:allf=t", "-c:v", "rawvideo")
    with (
        Restreamer(f"door={clip}", "--set=cudabm3d.sigma=0", "--set=bitrate=100000") as restreamer,
        socket.socket() as stalled,
    ):
        url = restreamer.url("door")
        stalled.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        stalled.connect(("127.0.0.1", urlparse(url).port))
        reply = request(stalled, "SETUP", f"{url}/stream=0", "Transport: RTP/AVP/TCP;unicast\r\n")
        session = re.search(r"Session: [^;\r]+", reply)[0]
        assert "200 OK" in request(stalled, "PLAY", url, session + "\r\n")
        # This prints a line for each frame, and does not decode it.
        options = "-c copy -flush_packets 1 -f framecrc -"
        with Program(f"ffmpeg -v error -rtsp_transport tcp -i {url} {options}".split()) as other:
            # 150 frames are some 15 MB, which no socket's buffer holds.
            wait_until(lambda: other.log.count("\n0,") >= 150, lambda: other.log[-999:])
            with Viewer(url, "udp") as viewer:
                viewer.next(25)
                restreamer.wait_for("3 clients", since=len(restreamer.log))


def test_a_slow_filter_drops_and_counts_frames():
    slow = ("--set=gpu=none", "--set=cudabm3d.search-radius=40", "--set=cudabm3d.block-step=2")
    # On a busy machine a frame can take so long that the camera would count as down.
    slow += ("--set=timeout=60",)
    with (
        Camera("--size", 160, 120, "--fps", 50) as camera,
        Restreamer(f"door={camera.url}", *slow, "--set=cudabm3d.n-threads=1") as restreamer,
        Viewer(restreamer.url("door")) as viewer,
    ):
        stamps = [video_source.read_stamp(frame.luma) for frame in viewer.next(8)]
        restreamer.wait_for(r"fps, [1-9]\d+ dropped")
    assert np.median(np.diff(stamps)) > 1.5 * 1000 / 50, "it skips ahead, and does not queue"


@pytest.mark.parametrize(
    ("name", "options", "served"),
    [
        ("a ! b 'é'.mkv", ["-c:v", "libx264", "-c:a", "libvorbis"], "aac"),
        ("clip.mp4", ["-c:v", "libx265", "-x265-params", "log-level=0", "-c:a", "aac"], "aac"),
        ("clip.ts", ["-c:v", "libx264", "-c:a", "aac"], "aac"),
        (
            "odd.avi",
            ["-c:v", "mjpeg", "-s", "97x73", "-c:a", "pcm_alaw", "-ar", "8k"],
            "pcm_alaw",
        ),
    ],
)
def test_a_file_loops_with_its_sound(name, options, served, tmp_path):
    clip = make_clip(tmp_path / name, "-f", "lavfi", "-i", "sine=d=1", *options, source=SMALL_CLIP)
    with Restreamer(f"yard={clip}") as restreamer:
        restreamer.wait_for(r"yard: [1-9][\d.]+ fps")
        assert streams(restreamer.url("yard"))["audio"]["codec_name"] == served
        with Viewer(restreamer.url("yard")) as viewer:
            frames = viewer.next(60)
        assert all(frame.delay is not None for frame in viewer.frames)
        assert len({frame.luma.tobytes() for frame in frames}) > 10
        assert "attempt" not in restreamer.log


def test_the_server_can_ask_for_a_password(absent_camera):
    with Restreamer(absent_camera, "--user=me", "--password=5ecret") as restreamer:
        url = restreamer.url("door")
        assert streams(url.replace("//", "//me:5ecret@"))["video"]["codec_name"] == "h264"
        assert not streams(url)
        assert not streams(url.replace("//", "//me:guess@"))
    assert "5ecret" not in restreamer.log


@pytest.mark.parametrize("address", [None, "127.0.0.2"])
def test_it_listens_only_where_it_is_told(address, absent_camera):
    flags = [f"--address={address}"] if address else []
    with reserved_port() as port, Restreamer(absent_camera, f"--port={port}", *flags) as restreamer:
        assert urlparse(restreamer.url("door")).port == port
        for host in ("127.0.0.1", "127.0.0.2"):
            with socket.socket() as caller:
                assert (caller.connect_ex((host, port)) == 0) == (host == (address or "127.0.0.1"))


def test_a_port_in_use_is_an_error(absent_camera):
    with Restreamer(absent_camera) as first:
        port = urlparse(first.url("door")).port
        with Program([first.process.args[0], f"--port={port}", absent_camera]) as second:
            assert second.wait() == 1
    assert f"cannot listen on 127.0.0.1 port {port}" in second.log


def test_sigterm_ends_it_with_clients_and_a_hung_camera():
    with (
        Camera(*SMALL) as camera,
        Restreamer(f"door={camera.url}") as restreamer,
        Viewer(restreamer.url("door")) as viewer,
    ):
        viewer.next()
        camera.process.send_signal(signal.SIGSTOP)
        restreamer.process.terminate()
        assert restreamer.wait() == 0
        wait_until(lambda: not viewer.is_running())


def test_bitrate_is_kept(tmp_path):
    clip = make_clip(tmp_path / "snow.mkv", "-vf", "noise=alls=30:allf=t", "-c:v", "rawvideo")
    with Restreamer(f"door={clip}", "--set=cudabm3d.sigma=0", "--set=bitrate=500") as restreamer:
        restreamer.wait_for(PLAYING)
        record(restreamer.url("door"), tmp_path / "out.h264", 3)
    assert 200 < (tmp_path / "out.h264").stat().st_size * 8 / 3 / 1000 < 750
