"""The camera's side of RTSP, with its packets interleaved on the same connection."""

import base64
import contextlib
import http.client
import re
import socket
import socketserver
import ssl
import struct
import threading
import time
from pathlib import Path

from odd_camera.habits import Edits, Habit
from odd_camera.login import PASSWORD, USER, Login
from odd_camera.media import CLOCK_RATE, Clip, Packet

KEEP_ALIVE_SECONDS = 3
NTP_EPOCH = 2_208_988_800


def edited(lines: list[str], edits: Edits) -> str:
    text = "".join(line + "\n" for line in lines)
    for pattern, replacement in edits:
        text = re.sub(pattern, replacement, text, flags=re.MULTILINE)
    return text.replace("\n", "\r\n")


class OddCamera(socketserver.ThreadingTCPServer):
    """Serves until the end of its `with` block. `certificate` is a PEM file with its key."""

    daemon_threads = True

    def __init__(self, habit: Habit, certificate: Path | None = None) -> None:
        super().__init__(("127.0.0.1", 0), Session)
        self.habit = habit
        self.clip = Clip(habit.codec, habit.encoder_options, habit.picture, habit.clip_frames)
        self.login = Login(habit)
        self.plays = 0
        self.frames_sent = 0
        if certificate:
            tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            tls.load_cert_chain(certificate)
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        scheme = "rtsps" if certificate else "rtsp"
        self.url = f"{scheme}://{USER}:{PASSWORD}@127.0.0.1:{self.server_address[1]}/stream"
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()

    def description(self) -> str:
        number, codec = self.habit.payload_type, self.habit.codec
        sets = [base64.b64encode(unit).decode() for unit in self.clip.parameter_sets()]
        lines = ["v=0", "o=- 0 0 IN IP4 127.0.0.1", "s=Camera", "c=IN IP4 0.0.0.0", "t=0 0"]
        lines += [f"m=video 0 RTP/AVP {number}", f"a=rtpmap:{number} {codec}/{CLOCK_RATE}"]
        if codec == "H264":
            lines += [f"a=fmtp:{number} packetization-mode=1;sprop-parameter-sets={','.join(sets)}"]
        if codec == "H265":
            lines += ["a=fmtp:{} sprop-vps={};sprop-sps={};sprop-pps={}".format(number, *sets)]
        return edited([*lines, "a=control:picture"], self.habit.description)


class Session(socketserver.StreamRequestHandler):
    server: OddCamera
    disable_nagle_algorithm = True

    def handle(self) -> None:
        self.habit = self.server.habit
        self.lock = threading.Lock()
        self.channel = 0
        self.sequence = 65_400
        self.kept_alive = time.monotonic()
        with contextlib.suppress(OSError):
            while start := self.rfile.read(1):
                if start == b"$":
                    self.rfile.read(struct.unpack(">xH", self.rfile.read(3))[0])
                else:
                    method, url, _ = (start + self.rfile.readline()).decode().split(" ", 2)
                    self.answer(method, url, http.client.parse_headers(self.rfile))

    def send(self, data: bytes) -> None:
        with self.lock:
            self.connection.sendall(data)

    def answer(self, method: str, url: str, request: http.client.HTTPMessage) -> None:
        login = self.server.login
        status, headers, body = "200 OK", [], ""
        if self.habit.challenges and not login.accepts(method, request.get("Authorization", "")):
            refusal = self.habit.refusal if "Authorization" in request else "401 Unauthorized"
            if refusal is None:
                raise ConnectionAbortedError
            status = refusal
            headers = [f"WWW-Authenticate: {challenge}" for challenge in login.challenges()]
        elif method == "DESCRIBE":
            body = self.server.description()
            headers = [f"Content-Base: {url}/", "Content-Type: application/sdp"]
        else:
            headers = self.act_on(method, url, request)
        lines = [f"RTSP/1.0 {status}", f"CSeq: {request['CSeq']}", *headers]
        reply = edited([*lines, f"Content-Length: {len(body)}", ""], self.habit.replies) + body
        self.send(reply.encode())
        if method == "PLAY" and status == "200 OK" and not self.habit.play_reply_delay:
            self.play()

    def act_on(self, method: str, url: str, request: http.client.HTTPMessage) -> list[str]:
        if method == self.habit.keep_alive:
            self.kept_alive = time.monotonic()
        if method == "OPTIONS":
            return ["Public: DESCRIBE, SETUP, PLAY, TEARDOWN, GET_PARAMETER"]
        if method == "SETUP":
            asked = int(re.findall(r"interleaved=(\d+)", request["Transport"])[0])
            channel = asked + (self.habit.first_channel or 0)
            if not url.endswith(("sound", "speaker", "events")):
                self.channel = channel
            return [
                f"Transport: RTP/AVP/TCP;unicast;interleaved={channel}-{channel + 1}",
                f"Session: 1234;timeout={KEEP_ALIVE_SECONDS if self.habit.keep_alive else 60}",
            ]
        if method == "PLAY":
            if self.habit.play_reply_delay:
                self.play()
                time.sleep(self.habit.play_reply_delay)
            return ["Session: 1234", f"RTP-Info: url={url}picture;seq={self.sequence + 1}"]
        return ["Session: 1234"]

    def play(self) -> None:
        self.server.plays += 1
        self.kept_alive = time.monotonic()
        threading.Thread(target=self.send_packets, daemon=True).start()

    def send_packets(self) -> None:
        clip, habit, start = self.server.clip, self.habit, time.monotonic()
        last_number = None
        with contextlib.suppress(OSError):
            for packet in habit.packets(clip.packets(habit.frames(clip.frames(habit.rate)))):
                # Even a sleep of no time gives up the core, and on a busy machine the camera lags.
                if (wait := start + packet.frame.due - time.monotonic()) > 0:
                    time.sleep(wait)
                if habit.keep_alive and time.monotonic() > self.kept_alive + KEEP_ALIVE_SECONDS:
                    self.connection.shutdown(socket.SHUT_RDWR)
                self.send_packet(packet)
                if packet.frame.number != last_number:
                    last_number = packet.frame.number
                    self.server.frames_sent += 1
                    if last_number % 20 == 1:
                        self.send_report(packet)

    def send_packet(self, packet: Packet) -> None:
        self.sequence += packet.step
        kind = 0x80 * packet.marker + (packet.payload_type or self.habit.payload_type)
        fields = (0x80, kind, self.sequence % 2**16, ticks_of(packet), packet.ssrc)
        data = struct.pack(">BBHII", *fields) + packet.payload
        self.send(interleaved(self.channel, data))

    def send_report(self, packet: Packet) -> None:
        ssrc = self.habit.report_ssrc or packet.ssrc
        now = int((time.time() + NTP_EPOCH) * 2**32)
        report = struct.pack(">BBHIQI8x", 0x80, 200, 6, ssrc, now, ticks_of(packet))
        name = struct.pack(">BBHIBB3s3x", 0x81, 202, 3, ssrc, 1, 3, b"cam")
        self.send(interleaved(self.channel + 1, report + name))


def ticks_of(packet: Packet) -> int:
    return round(packet.frame.stamp * CLOCK_RATE) % 2**32


def interleaved(channel: int, data: bytes) -> bytes:
    return b"$" + struct.pack(">BH", channel, len(data)) + data
