"""Runs the elements from Python, as an application would."""

import itertools

import gi
import numpy as np

gi.require_version("Gst", "1.0")
from gi.repository import Gst  # noqa: E402

Gst.init(None)


class BusError(Exception):
    pass


def make(factory, **properties):
    element = Gst.ElementFactory.make(factory)
    for name, value in properties.items():
        Gst.util_set_object_arg(element, name.replace("_", "-"), str(value))
    return element


def run(frames, *elements):
    """The buffers and element messages that grey or BGR frames, as OpenCV has them, give."""
    height, width = frames[0].shape[:2]
    format_name = "BGR" if frames[0].ndim == 3 else "GRAY8"
    caps = f"video/x-raw,format={format_name},width={width},height={height},framerate=10/1"
    source, sink = make("appsrc", caps=caps), make("appsink", sync=False)
    pipeline, chain = Gst.Pipeline(), [source, *elements, sink]
    for element in chain:
        pipeline.add(element)
    for upstream, downstream in itertools.pairwise(chain):
        assert upstream.link(downstream)
    buffers = []
    sink.props.emit_signals = True
    sink.connect("new-sample", lambda _: buffers.append(sink.emit("pull-sample").get_buffer()) or 0)
    pipeline.set_state(Gst.State.PLAYING)
    for frame in frames:
        rows = frame.reshape(height, -1)
        padded = np.pad(rows, ((0, 0), (0, -rows.shape[1] % 4)))
        source.emit("push-buffer", Gst.Buffer.new_wrapped(padded.tobytes()))
    source.emit("end-of-stream")
    messages = []
    wanted = Gst.MessageType.EOS | Gst.MessageType.ERROR | Gst.MessageType.ELEMENT
    try:
        while (message := pipeline.get_bus().timed_pop_filtered(120 * Gst.SECOND, wanted)).type != (
            Gst.MessageType.EOS
        ):
            if message.type == Gst.MessageType.ERROR:
                raise BusError(message.parse_error()[0].message)
            messages.append(message.get_structure().copy())
    finally:
        pipeline.set_state(Gst.State.NULL)
    return buffers, messages


def descriptor(frame, **properties):
    (buffer,), _ = run([frame], make("cudahog", **properties))
    data = buffer.get_custom_meta("GstHogMeta").get_structure().get_value("data")
    return np.frombuffer(data.extract_dup(0, data.get_size()), np.float32)


def detections(frames, **properties):
    """For each frame, the score of each (x, y, width, height)."""

    def boxes(message):
        array = message.get_array("detections")[1]
        items = (array.get_nth(i) for i in range(array.n_values))
        return {
            tuple(item.get_value(name) for name in ("x", "y", "width", "height")): item.get_value(
                "score"
            )
            for item in items
        }

    _, messages = run(frames, make("cudahog", post_messages=True, **properties))
    return [boxes(message) for message in messages]
