"""What the restreamer's tests share."""

import json
import re
import subprocess

from rtsp import TIMEOUT

PLAYING = "door: playing"
# A camera that the CPU denoises easily, for tests that do not measure noise. A narrower picture
# would have no room for the words "no signal", by which Viewer knows that frame.
SMALL = ("--size", 96, 72, "--fps", 10)
SMALL_CLIP = "testsrc2=s=96x72:r=25:d=1"
FFPROBE = ("ffprobe", "-v", "error", "-analyzeduration", "500000", "-rtsp_transport", "tcp")


def frames_of(name, log, with_drops=False):
    """About how many frames a camera has given, by its status lines, which come each second."""
    lines = re.findall(rf"(?m)^{name}: ([\d.]+) fps, (\d+) dropped", log)
    drops = int(lines[-1][1]) if lines and with_drops else 0
    return sum(float(rate) for rate, _ in lines) + drops


def streams(url):
    result = subprocess.run(
        [*FFPROBE, "-show_streams", "-of", "json", url], capture_output=True, timeout=TIMEOUT
    )
    return {item["codec_type"]: item for item in json.loads(result.stdout).get("streams", [])}


def frame_sizes(url, count):
    """The bytes in each of the stream's next frames."""
    options = ["-read_intervals", f"%+#{count}", "-show_entries", "packet=size", "-of", "json"]
    output = subprocess.check_output([*FFPROBE, *options, url], timeout=TIMEOUT)
    return [int(packet["size"]) for packet in json.loads(output)["packets"]]


def record(url, path, seconds, transport="tcp"):
    command = ["ffmpeg", "-v", "error", "-rtsp_transport", transport, "-i", url, "-t", str(seconds)]
    subprocess.run([*command, "-c", "copy", path], check=True, timeout=TIMEOUT)


def make_clip(path, *options, source="testsrc2=s=320x240:r=25:d=1"):
    command = ["ffmpeg", "-v", "error", "-f", "lavfi", "-i", source, *options, path]
    subprocess.run(command, check=True)
    return path
