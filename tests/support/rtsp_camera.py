"""A stand-in camera: an RTSP server on loopback, at /stream. It prints its port, then a line for
each connection that plays."""

import argparse
import itertools
import threading
import time
from typing import Any

import gi
import numpy as np
import video_source

gi.require_versions({"Gst": "1.0", "GstRtsp": "1.0", "GstRtspServer": "1.0"})
from gi.repository import GLib, Gst, GstRtsp, GstRtspServer  # noqa: E402

# rtph264pay would repeat the headers before each slice, and FFmpeg takes that for a new frame.
VIDEO = {
    "h264": "x264enc tune=zerolatency speed-preset=ultrafast pass=quant quantizer=20"
    " key-int-max={gop} ! h264parse config-interval=-1 ! rtph264pay",
    "h265": "x265enc tune=zerolatency speed-preset=ultrafast qp=18 key-int-max={gop} log-level=0"
    " ! h265parse ! rtph265pay config-interval=-1",
    "mjpeg": "jpegenc quality=95 ! rtpjpegpay",
    "vp8": "vp8enc deadline=1 ! rtpvp8pay",
}
AUDIO = {
    "aac": "audio/x-raw,rate=48000 ! avenc_aac ! rtpmp4gpay pt=97",
    "pcmu": "mulawenc ! rtppcmupay",
    "opus": "opusenc ! rtpopuspay pt=97",
    "g722": "avenc_g722 ! rtpg722pay",
}
RATE = 8000


def send_frames(media: Any, options: argparse.Namespace) -> None:
    video, audio = (media.get_element().get_by_name(name) for name in ("video", "audio"))
    rng = np.random.default_rng(1)
    ended = threading.Event()
    media.connect("unprepared", lambda _: ended.set())
    start = time.monotonic()
    for number in itertools.count():
        if ended.wait(start + number / options.fps - time.monotonic()):
            return
        later = options.later_size and number >= 3 * options.fps
        width, height = options.later_size if later else options.size
        if number == 0 or (later and number == 3 * options.fps):
            size = f"width={width},height={height},framerate={options.fps}/1"
            video.props.caps = Gst.Caps.from_string("video/x-raw,format=I420," + size)
        flashes = number % options.fps < options.fps // 5
        level = video_source.FLASH if flashes else video_source.GREY
        # Each frame has new noise. The denoiser would take noise that scrolls for a moving texture.
        luma = rng.normal(level, video_source.NOISE, (height, width)).clip(0, 255).astype(np.uint8)
        video_source.stamp(luma, video_source.milliseconds())
        beep = flashes * 12000 * np.sin(np.arange(RATE // options.fps) * np.pi / 4)
        picture = luma.tobytes() + b"\x80" * (width * height // 2)
        for source, data in ((video, picture), (audio, beep.astype("<i2").tobytes())):
            buffer = Gst.Buffer.new_wrapped(data)
            buffer.pts, buffer.duration = (n * Gst.SECOND // options.fps for n in (number, 1))
            if source is not None:
                source.emit("push-buffer", buffer)


def start_sending(_factory: Any, media: Any, options: argparse.Namespace) -> None:
    threading.Thread(target=send_frames, args=(media, options), daemon=True).start()


def make_factory(options: argparse.Namespace) -> Any:
    source = "appsrc is-live=true format=time max-bytes=0 max-buffers=5 leaky-type=downstream"
    line = f"{source} name=video ! {VIDEO[options.codec].format(gop=options.fps)} name=pay0"
    if options.audio:
        caps = f"audio/x-raw,format=S16LE,layout=interleaved,channels=1,rate={RATE}"
        line += f" {source} name=audio caps={caps} ! audioconvert ! audioresample"
        claim = f" ! capssetter caps=application/x-rtp,{options.audio_claim}"
        line += f" ! {AUDIO[options.audio]}{claim if options.audio_claim else ''} name=pay1"
    factory = GstRtspServer.RTSPMediaFactory(launch=f"( {line} )", latency=0)
    factory.connect("media-configure", start_sending, options)
    if options.udp_only:
        factory.set_protocols(GstRtsp.RTSPLowerTrans.UDP)
    return factory


def require_password(server: Any, factory: Any, password: str) -> None:
    token = GstRtspServer.RTSPToken()
    token.set_string("media.factory.role", "user")
    auth = GstRtspServer.RTSPAuth()
    auth.set_supported_methods(GstRtsp.RTSPAuthMethod.DIGEST)
    auth.add_digest("admin", password, token)
    server.set_auth(auth)
    rights = "user, media.factory.access=true, media.factory.construct=true"
    factory.add_role_from_structure(Gst.Structure.new_from_string(rights))


def on_client_connected(client: Any, options: argparse.Namespace) -> None:
    client.connect("play-request", lambda *_: print("play", flush=True))
    if options.unavailable:
        status = GstRtsp.RTSPStatusCode.SERVICE_UNAVAILABLE
        client.connect("pre-describe-request", lambda *_: status)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", default="0")
    parser.add_argument("--codec", choices=VIDEO, default="h264")
    parser.add_argument("--audio", choices=AUDIO)
    parser.add_argument("--audio-claim", help="a false field to put in the audio's RTP caps")
    parser.add_argument("--size", type=int, nargs=2, default=(320, 240))
    parser.add_argument("--later-size", type=int, nargs=2, help="from the fourth second on")
    parser.add_argument("--fps", type=int, default=25)
    parser.add_argument("--password", help="of the user admin")
    parser.add_argument("--udp-only", action="store_true")
    parser.add_argument("--unavailable", action="store_true", help="answers with status 503")
    options = parser.parse_args()

    Gst.init(None)
    server = GstRtspServer.RTSPServer(address="127.0.0.1", service=options.port)
    factory = make_factory(options)
    if options.password:
        require_password(server, factory, options.password)
    server.get_mount_points().add_factory("/stream", factory)
    server.connect("client-connected", lambda _, client: on_client_connected(client, options))
    server.attach(None)
    print("port", server.get_bound_port(), flush=True)
    GLib.MainLoop().run()


if __name__ == "__main__":
    main()
