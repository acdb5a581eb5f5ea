"""cudafilters-restream passes a camera's sound on, or does without it."""

import re
import subprocess

import numpy as np
import pytest
from restreaming import PLAYING, SMALL, record, streams
from rtsp import Camera, Restreamer, reserved_port, wait_until


def onsets(path, measure):
    """The times at which a level that FFmpeg's filter prints rises past half its peak."""
    stream, key, graph = measure
    graph += f"metadata=print:key=lavfi.{key}:file=-"
    command = ["ffmpeg", "-v", "error", "-copyts", "-i", path, "-map", f"0:{stream}"]
    text = subprocess.check_output([*command, f"-filter:{stream}", graph, "-f", "null", "-"])
    times, levels = np.array(re.findall(rb"pts_time:(\S+)\n.*=(\S+)", text), float).T
    is_high = levels > (levels.max() + levels.min()) / 2
    return times[1:][is_high[1:] & ~is_high[:-1]]


FLASHES = ("v", "signalstats.YAVG", "signalstats,")
BEEPS = ("a", "astats.1.Max_level", "asetnsamples=80,astats=metadata=1:reset=1,a")


@pytest.mark.parametrize(
    ("sent", "served", "transport"),
    [
        ("aac", "aac", "tcp"),
        ("pcmu", "pcm_mulaw", "udp"),
        ("opus", "opus", "tcp"),
        ("g722", "aac", "tcp"),
    ],
)
def test_audio_stays_with_its_picture(sent, served, transport, tmp_path):
    with (
        Camera(*SMALL, "--audio", sent) as camera,
        Restreamer(f"door={camera.url}") as restreamer,
    ):
        restreamer.wait_for(r"door: [1-9][\d.]+ fps")
        assert streams(restreamer.url("door"))["audio"]["codec_name"] == served
        record(restreamer.url("door"), tmp_path / "out.mkv", 3.5, transport)
    flashes, beeps = (onsets(tmp_path / "out.mkv", measure) for measure in (FLASHES, BEEPS))
    assert len(flashes) >= 2
    assert np.median([np.abs(beeps - flash).min() for flash in flashes]) < 0.08


@pytest.mark.parametrize("claim", ["config=(string)0400", "encoding-name=X-UNKNOWN"])
def test_audio_that_cannot_be_served_leaves_the_video(claim):
    with (
        Camera(*SMALL, "--audio", "aac", "--audio-claim", claim) as camera,
        Restreamer(f"door={camera.url}") as restreamer,
    ):
        restreamer.wait_for(f"(?s)trying without audio.*{PLAYING}")
        assert list(streams(restreamer.url("door"))) == ["video"]


def test_aac_that_is_described_without_its_config_is_served():
    with (
        Camera(*SMALL, "--audio", "aac", "--audio-claim", 'config=(string)""') as camera,
        Restreamer(f"door={camera.url}") as restreamer,
    ):
        restreamer.wait_for(PLAYING)
        wait_until(lambda: "audio" in streams(restreamer.url("door")))
        assert streams(restreamer.url("door"))["audio"]["sample_rate"] == "48000"


def test_a_camera_that_comes_back_without_audio_is_served_without():
    with (
        reserved_port() as port,
        Camera(*SMALL, "--port", port, "--audio", "pcmu") as camera,
        Restreamer(f"door={camera.url}") as restreamer,
    ):
        restreamer.wait_for(r"door: [1-9][\d.]+ fps")
        assert "audio" in streams(restreamer.url("door"))
        camera.kill()
        # The audio track is given up after 50 frames without it.
        with Camera(*SMALL, "--port", port, "--fps", 25):
            wait_until(lambda: list(streams(restreamer.url("door"))) == ["video"])


def test_audio_can_be_left_out():
    with (
        Camera(*SMALL, "--audio", "pcmu") as camera,
        Restreamer(f"door={camera.url}", "--set=audio=false") as restreamer,
    ):
        restreamer.wait_for(PLAYING)
        assert list(streams(restreamer.url("door"))) == ["video"]
