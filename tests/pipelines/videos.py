"""Makes tiny videos with FFmpeg, runs cudafilters-denoise on them, and reads them with ffprobe."""

import functools
import json
import shlex
import subprocess
from fractions import Fraction
from pathlib import Path

from launch import DENOISE

PICTURE = "-f lavfi -i testsrc2=96x64:d=0.4"
SOUND = "-f lavfi -i sine=d=0.4"
MAIN_VIDEO = "-select_streams V:0 -show_streams -show_frames"
# With this, the elements leave each pixel as it is.
UNFILTERED = "--set cudabm3d.strength=0"


def ffmpeg(words, program="ffmpeg"):
    result = subprocess.run(
        [program, "-v", "error", *shlex.split(words)], input=b"", capture_output=True, timeout=120
    )
    assert result.returncode == 0, result.stderr.decode()
    return result.stdout


def command(words):
    return [DENOISE, *shlex.split(words)]


def denoise(words, status=0, **options):
    """Returns what it says."""
    options.setdefault("stdout", subprocess.PIPE)
    result = subprocess.run(command(words), stderr=subprocess.PIPE, timeout=120, **options)
    said = result.stderr.decode()
    assert result.returncode == status, said
    assert "CRITICAL" not in said and " @ 0x" not in said and "[info]" not in said
    return said


def refusal(words, **options):
    """Returns the one line of the error. The last word is an output, which must not appear."""
    said = denoise(words, status=1, **options)
    assert not Path(shlex.split(words)[-1]).exists() and not list(Path().glob(".cudafilters-*"))
    (line,) = [
        line for line in said.splitlines() if not line.startswith(("Running on", "frame", "["))
    ]
    return line


def probe(name, what="-show_streams -show_format -show_chapters"):
    return json.loads(probe_once(Path(name).absolute(), Path(name).stat().st_ctime_ns, what))


@functools.lru_cache(16)
def probe_once(path, _version, what):
    """Starting ffprobe takes longer than denoising one of these files."""
    return ffmpeg(f"-of json {what} {shlex.quote(str(path))}", "ffprobe")


def video(name):
    return probe(name, MAIN_VIDEO)["streams"][0]


def frames(name):
    return probe(name, MAIN_VIDEO)["frames"]


def frame_times(name):
    unit = Fraction(video(name)["time_base"])
    return [frame.get("best_effort_timestamp", 0) * unit for frame in frames(name)]


def packets(name, streams):
    """The time and the hash of each packet, stream by stream."""
    found = probe(name, f"-select_streams {streams} -show_packets -show_data_hash md5")["packets"]
    found.sort(key=lambda packet: packet["stream_index"])
    return [(packet.get("pts_time"), packet["data_hash"]) for packet in found]


def pixels(name, pixel_format=None):
    """They are upright, since FFmpeg follows the rotation."""
    choice = f"-pix_fmt {pixel_format}" if pixel_format else ""
    return ffmpeg(f"-i {name} -map 0:V:0 -vsync passthrough {choice} -f rawvideo -")


def picked(entry, keys):
    return {key: entry.get(key) for key in keys.split()}


def side_data(entry):
    return {item["side_data_type"]: item for item in entry.get("side_data_list", [])}
