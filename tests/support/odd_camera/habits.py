"""The habits, most of them as reported to go2rtc, MediaMTX, gortsplib and retina."""

import base64
import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from odd_camera.media import GOP, PICTURE, START_CODE, Frame, Packet

Frames = Iterator[Frame]
Packets = Iterator[Packet]
Edits = tuple[tuple[str, str], ...]  # patterns and their replacements


@dataclass(frozen=True)
class Habit:
    codec: str = "H264"
    picture: str = PICTURE
    encoder_options: str = "qp=26"
    clip_frames: int = GOP
    rate: float = 10
    payload_type: int = 96
    description: Edits = ()
    replies: Edits = ()
    challenges: tuple[str, ...] = ()
    nonce_uses: int | None = None
    # The answer to a wrong login. With none, the camera hangs up.
    refusal: str | None = "401 Unauthorized"
    # The session ends after three seconds without this request.
    keep_alive: str | None = None
    first_channel: int | None = None
    play_reply_delay: float = 0
    report_ssrc: int | None = None
    frames: Callable[[Frames], Frames] = iter
    packets: Callable[[Packets], Packets] = iter


def described(*edits: tuple[str, str]) -> Habit:
    return Habit(description=edits)


def with_sets(*units: bytes) -> Habit:
    text = b",".join(map(base64.b64encode, units)).decode()
    return described((r"(?<=sprop-parameter-sets=).*", text))


def each_frame(change: Callable[[Frame], Frame]) -> Habit:
    return Habit(frames=lambda frames: map(change, frames))


def each_packet(change: Callable[[Packet], Packet]) -> Habit:
    return Habit(packets=lambda packets: map(change, packets))


def stamped(offset: Callable[[int], float]) -> Habit:
    return each_frame(lambda frame: replace(frame, stamp=frame.stamp + offset(frame.number)))


def after_some_frames(extra: Callable[[Packet], Packet]) -> Habit:
    def packets(regular: Packets) -> Packets:
        for packet in regular:
            yield packet
            if packet.marker and packet.frame.number % 4 == 2:
                yield extra(packet)

    return Habit(packets=packets)


def with_a_late_key_frame(frames: Frames) -> Frames:
    first, second = next(frames), next(frames)
    for frame in itertools.chain((first, second), frames):
        yield replace(frame, units=second.units) if frame.due < 12 else frame


def joined_late(frames: Frames) -> Frames:
    return itertools.islice(frames, GOP // 2, None)


def in_bursts(frame: Frame) -> Frame:
    return replace(frame, due=(frame.number // 10 + 1) * 10 / 25)


def in_one_unit(frame: Frame) -> Frame:
    return replace(frame, units=[START_CODE.join(frame.units)])


def aggregated(packet: Packet) -> Packet:
    if packet.payload[0] % 32 == 28:
        return packet
    return replace(packet, payload=b"\x78" + len(packet.payload).to_bytes(2) + packet.payload)


def with_marked_sets(packet: Packet) -> Packet:
    if packet.payload[0] % 32 not in (7, 8):
        return packet
    return replace(packet, marker=True, frame=replace(packet.frame, stamp=packet.frame.stamp - 0.1))


def b_frame_offset(number: int) -> float:
    """Between a GOP's first and last frames, each pair is sent in reverse."""
    return 0 if number % GOP in (0, GOP - 1) else 0.1 if number % 2 else -0.1


def before_video(*lines: str) -> Habit:
    return described(("^m=video", "\n".join([*lines, "m=video"])))


def after_video(*lines: str) -> Habit:
    return described((r"\Z", "\n".join([*lines, ""])))


DIGEST = 'Digest realm="cam", nonce="{nonce}"'
SHA_256 = DIGEST + ", algorithm=SHA-256"
BASIC = 'Basic realm="cam"'
NO_FMTP = (r"^a=fmtp.*\n", "")
AAC = ("m=audio 0 RTP/AVP 97", "a=rtpmap:97 MPEG4-GENERIC/16000", "a=control:sound")
AAC_FORMAT = "streamtype=5;mode=AAC-hbr;sizelength=13;indexlength=3;indexdeltalength=3"

DESCRIPTIONS = {
    "sdp-bare": described((r"(?s)\A.*?^m=", "m=")),
    "sdp-no-address": described((" IP4 .*", "")),
    "sdp-odd-origin": described(("^o=.*", "o=RTSP Session 0x2F IN IPV4 cam era")),
    "sdp-trailing-space": described(("/90000", "/90000 \na=framerate:n/a")),
    "sdp-port-too-high": described(("m=video 0", "m=video 70000")),
    "sdp-stray-line": before_video("Appversion 1.0"),
    "sdp-lower-case-codec": described(("H264", "h264")),
    "sdp-no-control": described((r"^a=control.*\n", "")),
    "sdp-wrong-codec": described(("H264", "H265"), NO_FMTP),
    "two-formats": described(("AVP 96", "AVP 98 96\na=rtpmap:98 H265/90000")),
    "fmtp-bare-word": described(("packetization-mode=1", "packetization-mode; ;")),
    "sprop-absent": described(NO_FMTP),
    "sprop-no-pps": described((r"(sprop-parameter-sets=.*,).*", r"\1")),
    "sprop-null": described((r"(?<=sprop-parameter-sets=).*", "(null),(null)")),
    "sprop-start-codes": described((r"(?<=sets=)(.*),", r"AAAB\1,AAAB")),
    "sprop-garbage": with_sets(b"\xee" * 13, b"\xb7" * 4),
    "payload-35": Habit(payload_type=35),
    "mjpeg-no-rtpmap": Habit("JPEG", payload_type=26, description=((r"^a=rtpmap.*\n", ""),)),
    "metadata-no-rtpmap": before_video("m=application 0 RTP/AVP 107", "a=control:events"),
    "backchannel": before_video("m=audio 0 RTP/AVP 0", "a=control:speaker", "a=sendonly"),
    "aac-no-config": after_video(*AAC, f"a=fmtp:97 {AAC_FORMAT}"),
    "aac-fmtp-mismatch": after_video(*AAC, f"a=fmtp:98 {AAC_FORMAT};config=1408"),
}

LOGINS = {
    "basic": Habit(challenges=(BASIC,)),
    "digest-qop": Habit(challenges=(DIGEST + ', qop="auth", opaque="a, b"',)),
    "digest-empty-opaque": Habit(challenges=(DIGEST + ', opaque=""',)),
    "digest-sha256": Habit(challenges=(SHA_256 + ', qop="auth-int, auth"',)),
    "digest-sha256-then-md5": Habit(challenges=(SHA_256, DIGEST)),
    "digest-md5-then-sha256": Habit(challenges=(DIGEST, SHA_256)),
    "digest-unknown-then-md5": Habit(challenges=(DIGEST + ", algorithm=SHA3", DIGEST)),
    "basic-offered-not-taken": Habit(challenges=(BASIC, DIGEST)),
    "nonce-expires": Habit(challenges=(DIGEST,), nonce_uses=2),
}

SESSIONS = {
    "needs-keepalive": Habit(keep_alive="GET_PARAMETER", challenges=(DIGEST + ', qop="auth"',)),
    "needs-options": Habit(keep_alive="OPTIONS", replies=((", GET_PARAMETER", ""),)),
    "own-channels": Habit(first_channel=6),
    "transport-ssrc-0x": Habit(replies=(("^Transport.*", r"\g<0>;ssrc=0x1f;mode=play"),)),
    "transport-no-channels": Habit(replies=((";interleaved=.*", ""),)),
    "transport-absent": Habit(replies=((r"^Transport.*\n", ""),)),
    "no-content-base": Habit(replies=((r"^Content-Base.*\n", ""),)),
    "rtp-info-wrong": Habit(replies=(("seq=.*", "seq=30000;rtptime=0"),)),
    "data-before-play-reply": Habit(play_reply_delay=0.4),
    "slow-start": each_frame(lambda frame: replace(frame, due=frame.due + 12)),
}

# These apply to H.265 as well.
STREAMS = {
    "plain": Habit(),
    "ssrc-per-gop": each_packet(lambda packet: replace(packet, ssrc=packet.frame.number // GOP)),
    "sequence-jump": each_packet(
        lambda packet: replace(packet, step=1 - 20_000 * (packet.frame.number % 15 == 14))
    ),
    "sequence-stuck": each_packet(lambda packet: replace(packet, step=0)),
    "foreign-payload": after_some_frames(lambda last: replace(last, payload_type=50, step=0)),
    "foreign-payload-counted": after_some_frames(lambda last: replace(last, payload_type=50)),
    "audio-on-video-channel": after_some_frames(
        lambda last: Packet(last.frame, b"\xd5" * 160, False, payload_type=8, ssrc=8, step=0)
    ),
    "empty-packets": after_some_frames(lambda last: replace(last, payload=b"")),
    "no-marker": each_packet(lambda packet: replace(packet, marker=False)),
    "rtcp-other-ssrc": Habit(report_ssrc=0xE0FE0F0C),
    "stamp-outlier-future": stamped(lambda number: 10_000 * (number % 20 == 15)),
    "stamp-outlier-past": stamped(lambda number: -10_000 * (number % 20 == 15)),
    "stamp-rewind": stamped(lambda number: -3 * (number // 25)),
    "stamp-wraps": stamped(lambda _: 2**32 / 90_000 - 4002),
    "b-frames": replace(stamped(b_frame_offset), encoder_options="bframes=1:b-adapt=0"),
    "slices": Habit(encoder_options="slices=2"),
    "late-key-frame": Habit(frames=with_a_late_key_frame, description=(NO_FMTP,)),
    "late-key-frame-sprop": Habit(frames=with_a_late_key_frame),
}

H264_STREAMS = {
    "intra-refresh": Habit(encoder_options="intra-refresh=1", clip_frames=900, frames=joined_late),
    "marked-sps": each_packet(with_marked_sets),
    "annex-b-in-fragments": each_frame(in_one_unit),
    "aggregates-of-one": each_packet(aggregated),
}

H265_STREAMS = {f"h265-{name}": replace(habit, codec="H265") for name, habit in STREAMS.items()}
H265_STREAMS["h265-sdp-wrong-codec"] = Habit("H265", description=(("H265", "H264"), NO_FMTP))

BURSTS = replace(each_frame(in_bursts), rate=25)
