"""MediaMTX, as a real peer for the restreamer."""

import json
import socket
from contextlib import ExitStack

import pytest
from launch import ROOT
from rtsp import Program, reserved_port

MEDIAMTX = ROOT / ".deps/mediamtx/bin/mediamtx"
needs_mediamtx = pytest.mark.skipif(not MEDIAMTX.exists(), reason="needs MediaMTX")


def free_udp_ports():
    """An even port and the next, as RTP and RTCP need."""
    while True:
        with ExitStack() as stack:
            first, second = (
                stack.enter_context(socket.socket(type=socket.SOCK_DGRAM)) for _ in range(2)
            )
            first.bind(("127.0.0.1", 0))
            port = first.getsockname()[1]
            try:
                second.bind(("127.0.0.1", port ^ 1))
            except OSError:
                continue
            return port & ~1, port | 1


class MediaMtx(ExitStack):
    """It can be killed and started again at the same URLs, which are for the path live/cam."""

    def __init__(self, folder):
        super().__init__()
        self.file = folder / "mediamtx.yml"
        self.ports = {name: self.enter_context(reserved_port()) for name in ("rtsp", "rtmp")}
        self.urls = {name: f"{name}://127.0.0.1:{x}/live/cam" for name, x in self.ports.items()}
        self.ports["srt"] = free_udp_ports()[0]
        self.urls["srt"] = f"srt://127.0.0.1:{self.ports['srt']}?streamid=#!::m=publish,r=live/cam"

    def start(self, paths, **more):
        ports = self.ports | dict(zip(("rtp", "rtcp"), free_udp_ports(), strict=True))
        settings = {f"{name}Address": f"127.0.0.1:{port}" for name, port in ports.items()}
        settings |= {"rtspTransports": ["tcp", "udp"], "paths": paths}
        self.file.write_text(json.dumps(settings | {"hls": False, "webrtc": False} | more))
        server = self.enter_context(Program([MEDIAMTX, self.file]))
        server.wait_for(r"\[SRT\]")
        return server
