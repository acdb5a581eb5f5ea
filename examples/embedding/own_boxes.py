#!/usr/bin/python3
"""Hides the boxes that an application has found itself. Here they are the picture's red parts.

Usage: own_boxes.py PICTURE OUTPUT.png
"""

import sys
from collections.abc import Iterator

import gi
import numpy as np
from numpy.typing import NDArray
from PIL import Image

gi.require_version("Gst", "1.0")
gi.require_version("GstVideo", "1.0")
from gi.repository import Gst, GstVideo  # noqa: E402


def find_boxes(frame: NDArray[np.uint8]) -> Iterator[tuple[int, int, int, int]]:
    """Put your own detector here. It yields x, y, width and height, in the frame's pixels."""
    rows, columns = np.nonzero(frame[..., 0] > 2 * frame[..., 1:3].max(-1).astype(int))
    if rows.size > 0:
        yield int(columns.min()), int(rows.min()), int(np.ptp(columns)) + 1, int(np.ptp(rows)) + 1


def hide(frame: NDArray[np.uint8], output: str) -> None:
    pipeline = Gst.parse_launch(
        "appsrc name=source ! cudagaussianblur roi-type=secret margin=0.1 fill=solid"
        " ! pngenc ! filesink name=file"
    )
    pipeline.get_by_name("file").props.location = output
    source = pipeline.get_by_name("source")
    height, width = frame.shape[:2]
    source.props.caps = Gst.Caps.from_string(
        f"video/x-raw,format=RGBA,width={width},height={height}"
    )
    pipeline.set_state(Gst.State.PLAYING)

    # The boxes travel with their frame, so they can never be early or late.
    buffer = Gst.Buffer.new_wrapped(frame.tobytes())
    for box in find_boxes(frame):
        GstVideo.buffer_add_video_region_of_interest_meta(buffer, "secret", *box)
    source.emit("push-buffer", buffer)
    source.emit("end-of-stream")

    endings = Gst.MessageType.EOS | Gst.MessageType.ERROR
    message = pipeline.get_bus().timed_pop_filtered(Gst.CLOCK_TIME_NONE, endings)
    pipeline.set_state(Gst.State.NULL)
    if message.type == Gst.MessageType.ERROR:
        sys.exit(message.parse_error()[0].message)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    Gst.init(None)
    try:
        picture = np.array(Image.open(sys.argv[1]).convert("RGBA"))
    except OSError as error:
        sys.exit(str(error))
    hide(picture, sys.argv[2])
