"""Decodes a video or a picture, denoises it, and encodes it again."""

from collections.abc import Callable
from pathlib import Path

from gstreamer import GLib, Gst, GstPbutils

# Constants all: what the user types is set as a property afterwards.
DENOISE = (
    "queue name=video ! videoconvert ! videoflip video-direction=auto ! videoconvert"
    " ! capsfilter name=format ! cudabm3d name=denoiser ! queue"
)
PICTURE = DENOISE + " ! pngenc ! filesink name=file"
VIDEO = (
    DENOISE + " ! x264enc speed-preset=veryfast pass=quant quantizer=18"
    " ! matroskamux name=mux ! filesink name=file"
)
# The last queue has no limit, because sound waits there for the video encoder's look-ahead.
SOUND = (
    " queue name=audio ! audioconvert ! audioresample ! opusenc"
    " ! queue max-size-buffers=0 max-size-bytes=0 max-size-time=0 ! mux."
)


class DemoError(Exception):
    """What went wrong, in the user's terms."""


class Job:
    def __init__(self, uri: str, folder: Path, sigma: float) -> None:
        try:
            media = GstPbutils.Discoverer.new(15 * Gst.SECOND).discover_uri(uri)
        except GLib.Error as error:
            raise DemoError(f"cannot read it as a video or a picture: {error.message}") from None
        if not media.get_video_streams():
            raise DemoError("it holds no video or picture that GStreamer can decode")
        stream = media.get_video_streams()[0]

        if stream.is_image():
            self.result, formats = folder / "denoised.png", "{ GRAY8, RGB, RGBA }"
            description = PICTURE
        else:
            # H.264 cannot subsample an odd size.
            is_even = stream.get_width() % 2 == 0 and stream.get_height() % 2 == 0
            self.result, formats = folder / "denoised.mkv", "I420" if is_even else "Y444"
            description = VIDEO + (SOUND if media.get_audio_streams() else "")
        if uri == Gst.filename_to_uri(str(self.result.resolve())):
            raise DemoError("the result would overwrite it; choose another folder with --output")

        self.pipeline = Gst.parse_launch("uridecodebin name=source " + description)
        element = self.pipeline.get_by_name
        self.denoiser = element("denoiser")
        self.denoiser.props.sigma = sigma
        element("format").props.caps = Gst.Caps.from_string(f"video/x-raw, format={formats}")
        element("file").props.location = str(self.result)
        element("source").props.uri = uri
        element("source").connect("pad-added", self.link_stream)

    def link_stream(self, _source: Gst.Element, pad: Gst.Pad) -> None:
        kind = pad.query_caps(None).get_structure(0).get_name().split("/")[0]
        branch = self.pipeline.get_by_name(kind)
        if branch and not branch.get_static_pad("sink").is_linked():
            pad.link(branch.get_static_pad("sink"))

    def fraction_done(self) -> float | None:
        has_position, position = self.denoiser.query_position(Gst.Format.TIME)
        has_duration, duration = self.denoiser.query_duration(Gst.Format.TIME)
        return position / duration if has_position and has_duration and duration > 0 else None

    def end_early(self) -> None:
        """Ends the stream where it is, so that the file is still whole."""
        self.pipeline.send_event(Gst.Event.new_eos())

    def play(self, on_tick: Callable[[], None], on_warning: Callable[[str], None]) -> None:
        """Returns at the end of the stream, with the pipeline still playing."""
        self.pipeline.set_state(Gst.State.PLAYING)
        kinds = Gst.MessageType.EOS | Gst.MessageType.ERROR | Gst.MessageType.WARNING
        while True:
            message = self.pipeline.get_bus().timed_pop_filtered(250 * Gst.MSECOND, kinds)
            if message is None:
                on_tick()
            elif message.type == Gst.MessageType.WARNING:
                on_warning(message.parse_warning()[0].message)
            elif message.type == Gst.MessageType.ERROR:
                raise DemoError(message.parse_error()[0].message)
            else:
                return

    def stop(self) -> None:
        self.pipeline.set_state(Gst.State.NULL)
