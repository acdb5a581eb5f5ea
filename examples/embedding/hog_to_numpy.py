#!/usr/bin/python3
"""Reads cudahog's descriptor of each frame into a numpy array.

Usage: hog_to_numpy.py VIDEO_OR_PICTURE OUTPUT.npy
"""

import sys
from collections.abc import Iterator
from typing import Any

import gi
import numpy as np
from numpy.typing import NDArray

gi.require_version("Gst", "1.0")
from gi.repository import Gst  # noqa: E402


def descriptor(buffer: Any) -> NDArray[np.float32]:
    """By block y, block x, cell y, cell x and bin, which is the order of variant=skimage."""
    fields = buffer.get_custom_meta("GstHogMeta").get_structure()
    data = fields.get_value("data")
    sides = ("blocks-y", "blocks-x", "block-size-y", "block-size", "bins")
    values = np.frombuffer(data.extract_dup(0, data.get_size()), np.float32)
    return values.reshape([fields.get_value(side) for side in sides])


def descriptors(path: str) -> Iterator[NDArray[np.float32]]:
    pipeline = Gst.parse_launch(
        "filesrc name=file ! decodebin ! videoconvert ! cudahog"
        " ! video/x-raw ! appsink name=sink sync=false max-buffers=2"
    )
    pipeline.get_by_name("file").props.location = path
    sink = pipeline.get_by_name("sink")
    pipeline.set_state(Gst.State.PLAYING)
    try:
        while True:
            if sample := sink.emit("try-pull-sample", Gst.SECOND // 10):
                yield descriptor(sample.get_buffer())
            elif message := pipeline.get_bus().pop_filtered(Gst.MessageType.ERROR):
                sys.exit(message.parse_error()[0].message)
            elif sink.props.eos:
                return
    finally:
        pipeline.set_state(Gst.State.NULL)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    Gst.init(None)
    np.save(sys.argv[2], np.array(list(descriptors(sys.argv[1]))))
