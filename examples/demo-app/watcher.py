"""Watches both pads of an element, to time it and to keep one frame from before and after."""

import time

from gstreamer import Gst, GstVideo
from PIL import Image

# Far enough in to be past a fade from black. A shorter clip shows its last frame.
SHOWN_FRAME = 30
GAP = 8


def to_image(sample: Gst.Sample) -> Image.Image:
    caps = Gst.Caps.from_string("video/x-raw, format=RGBx")
    converted = GstVideo.video_convert_sample(sample, caps, Gst.CLOCK_TIME_NONE)
    info = GstVideo.VideoInfo.new_from_caps(converted.get_caps())
    buffer = converted.get_buffer()
    pixels = buffer.extract_dup(0, buffer.get_size())
    return Image.frombytes("RGB", (info.width, info.height), pixels, "raw", "RGBX")


class Watcher:
    def __init__(self, element: Gst.Element) -> None:
        self.frames = 0
        self.busy_seconds = 0.0
        self.entered = 0.0
        self.samples: dict[str, Gst.Sample] = {}
        element.get_static_pad("sink").add_probe(Gst.PadProbeType.BUFFER, self.on_input)
        element.get_static_pad("src").add_probe(Gst.PadProbeType.BUFFER, self.on_output)

    def keep(self, pad: Gst.Pad, buffer: Gst.Buffer) -> None:
        if self.frames <= SHOWN_FRAME:
            caps = pad.get_current_caps()
            self.samples[pad.get_name()] = Gst.Sample.new(buffer.copy_deep(), caps, None, None)

    def on_input(self, pad: Gst.Pad, probe: Gst.PadProbeInfo) -> Gst.PadProbeReturn:
        self.keep(pad, probe.get_buffer())
        self.entered = time.perf_counter()
        return Gst.PadProbeReturn.OK

    def on_output(self, pad: Gst.Pad, probe: Gst.PadProbeInfo) -> Gst.PadProbeReturn:
        self.busy_seconds += time.perf_counter() - self.entered
        self.keep(pad, probe.get_buffer())
        self.frames += 1
        return Gst.PadProbeReturn.OK

    def before_and_after(self) -> Image.Image:
        before, after = to_image(self.samples["sink"]), to_image(self.samples["src"])
        both = Image.new("RGB", (2 * before.width + GAP, before.height), "white")
        both.paste(before, (0, 0))
        both.paste(after, (before.width + GAP, 0))
        return both
