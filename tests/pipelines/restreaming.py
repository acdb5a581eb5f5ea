"""What the restreamer's tests share."""

import json
import socket
import subprocess

from rtsp import PATIENCE

PLAYING = "door: playing"


def streams(url):
    command = ["ffprobe", "-v", "error", "-analyzeduration", "500000", "-rtsp_transport", "tcp"]
    result = subprocess.run(
        [*command, "-show_streams", "-of", "json", url], capture_output=True, timeout=PATIENCE
    )
    return {item["codec_type"]: item for item in json.loads(result.stdout).get("streams", [])}


def record(url, path, seconds, transport="tcp"):
    command = ["ffmpeg", "-v", "error", "-rtsp_transport", transport, "-i", url, "-t", str(seconds)]
    subprocess.run([*command, "-c", "copy", path], check=True, timeout=PATIENCE)


def make_clip(path, *options, source="testsrc2=s=320x240:r=25:d=1"):
    command = ["ffmpeg", "-v", "error", "-f", "lavfi", "-i", source, *options, path]
    subprocess.run(command, check=True)
    return path


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]
