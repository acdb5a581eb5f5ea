"""cudafilters-restream with MediaMTX, and with sources that are not RTSP."""

import re
import sys
import time

import pytest
from mediamtx import free_udp_ports, needs_mediamtx
from restreaming import PLAYING, SMALL, SMALL_CLIP, frames_of, make_clip
from rtsp import Camera, Program, Restreamer, Viewer, reserved_port, wait_until

LIVE = ["ffmpeg", "-v", "error", "-re", "-f", "lavfi", "-i", "testsrc2=s=96x72:r=10"]
H264 = ["-c:v", "libx264", "-tune", "zerolatency", "-g", "10"]
WEB_SERVER = [sys.executable, "-um", "http.server", 0, "--bind", "127.0.0.1", "--directory"]


def wait_for_frames(restreamer, *names):
    def all_play():
        return all(frames_of(name, restreamer.log) > 20 for name in names)

    wait_until(all_play, lambda: restreamer.log)


@needs_mediamtx
def test_mediamtx_is_a_source_and_its_absent_publisher_is_retried_quickly(mediamtx):
    mediamtx.start({"live/cam": {}})
    urls = mediamtx.urls
    publish = [*LIVE, *H264, "-f", "flv", urls["rtmp"]]
    sources = (f"tcp={urls['rtsp']}", f"udp={urls['rtsp']}", f"rtmp={urls['rtmp']}")
    with Restreamer(*sources, "-s", "tcp:transport=tcp", "-s", "udp:transport=udp") as restreamer:
        with Program(publish):
            wait_for_frames(restreamer, "tcp", "udp", "rtmp")
        since = len(restreamer.log)
        restreamer.wait_for(r"tcp: .*\(404\).*; attempt 4, the next in 1000 ms", since)
        since = len(restreamer.log)
        with Program(publish):
            for name in ("tcp", "udp", "rtmp"):
                restreamer.wait_for(f"{name}: playing", since)


@needs_mediamtx
@pytest.mark.parametrize("transport", ["tcp", "udp"])
def test_mediamtx_is_a_client(mediamtx, transport):
    with (
        Camera(*SMALL, "--audio", "pcmu") as camera,
        Restreamer(f"door={camera.url}", "--user=nvr", "--password=5ecret") as restreamer,
    ):
        restreamer.wait_for(PLAYING)
        source = restreamer.url("door").replace("//", "//nvr:5ecret@")
        path = {"source": source, "rtspTransport": transport, "sourceOnDemand": True}
        mediamtx.start({"live/cam": path})
        with Viewer(mediamtx.urls["rtsp"]) as viewer:
            viewer.next(10)


def test_a_playlist_and_a_transport_stream_play_at_their_own_pace(tmp_path):
    make_clip(tmp_path / "clip.ts", *H264, source="testsrc2=s=96x72:r=10:d=30")
    make_clip(
        tmp_path / "live.m3u8",
        *(*H264, "-hls_time", "4", "-hls_flags", "omit_endlist"),
        source="testsrc2=s=96x72:r=10:d=20",
    )
    with Program([*WEB_SERVER, tmp_path]) as web:
        site = web.wait_for(r"http://127.0.0.1:\d+")[0]
        with Restreamer(f"ts={site}/clip.ts", f"hls={site}/live.m3u8") as restreamer:
            wait_until(lambda: frames_of("hls", restreamer.log) > 60, lambda: restreamer.log)
            seconds = time.monotonic() - restreamer.started
    assert "attempt" not in restreamer.log
    for name in ("ts", "hls"):
        assert frames_of(name, restreamer.log, with_drops=True) < 10 * (seconds + 1)


def test_srt_and_http_are_sources(tmp_path):
    make_clip(tmp_path / "clip.mkv", source=SMALL_CLIP)
    srt = f"srt://127.0.0.1:{free_udp_ports()[0]}"
    with (
        reserved_port() as port,
        Program([*LIVE, *H264, "-f", "mpegts", f"{srt}?mode=listener"]),
        Program(
            [
                *(*LIVE, "-f", "mpjpeg", "-listen", 1),
                *("-content_type", "multipart/x-mixed-replace;boundary=ffmpeg"),
                f"http://127.0.0.1:{port}",
            ]
        ),
        Program([*WEB_SERVER, tmp_path]) as web,
    ):
        site = web.wait_for(r"http://127.0.0.1:\d+")[0]
        with Restreamer(
            f"srt={srt}",
            f"mjpeg=http://127.0.0.1:{port}",
            f"clip={site}/clip.mkv",
            f"lost={site}/5ecret.mkv",
            "webcam=v4l2:///dev/null",
        ) as restreamer:
            wait_for_frames(restreamer, "srt", "mjpeg", "clip")
            restreamer.wait_for("lost: the source was not found")
            restreamer.wait_for("webcam: .*'/dev/null'.*; attempt")
    assert not re.search("5ecret|clip: .*attempt", restreamer.log)
