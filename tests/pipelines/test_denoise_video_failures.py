"""cudafilters-denoise on pipes, URLs and bad videos."""

import fcntl
import functools
import http.server
import os
import resource
import shutil
import signal
import struct
import subprocess
import termios
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from videos import (
    PICTURE,
    SOUND,
    UNFILTERED,
    command,
    denoise,
    ffmpeg,
    frame_times,
    frames,
    packets,
    pixels,
    probe,
    refusal,
)

NOISY = "-f lavfi -i testsrc2=96x64:d=2,noise=alls=30:allf=t"


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def bytes_in(pipe):
    return struct.unpack("i", fcntl.ioctl(pipe, termios.FIONREAD, bytes(4)))[0]


@contextmanager
def running(words, **options):
    with subprocess.Popen(command(words), stderr=subprocess.PIPE, **options) as process:
        try:
            yield process
        finally:
            process.kill()


class Files(http.server.SimpleHTTPRequestHandler):
    """Serves the folder. Under /live/, a file has no length and never ends."""

    def do_GET(self):
        self.server.paths.append(self.path)
        if not self.path.startswith("/live/"):
            return super().do_GET()
        self.send_response(200)
        self.end_headers()
        self.wfile.write(Path(self.path.removeprefix("/live/")).read_bytes())
        return self.rfile.read()


@pytest.fixture
def server(tmp_path):
    with http.server.ThreadingHTTPServer(
        ("127.0.0.1", 0), functools.partial(Files, directory=tmp_path)
    ) as it:
        it.paths, it.address = [], f"127.0.0.1:{it.server_port}"
        threading.Thread(target=it.serve_forever, args=[0.02]).start()
        yield it
        it.shutdown()


@pytest.mark.parametrize(
    "options",
    ["-vf setfield=tff,setsar=4/3", "-color_range pc -s 95x63"]
    + [
        f"-pix_fmt {name}"
        for name in ("yuv422p10le", "yuv444p12le", "yuv420p16le", "gray", "yuva444p")
    ],
)
def test_a_pipe_carries_any_depth(options):
    sent = ffmpeg(f"{PICTURE} {options} -strict -1 -f yuv4mpegpipe -")
    with Path("out").open("wb") as output:
        denoise(f"{UNFILTERED} - -", input=sent, stdout=output)
    assert Path("out").read_bytes() == sent


def test_a_pipe_says_what_it_leaves_out():
    ffmpeg(f"{PICTURE} {SOUND} in.mp4")
    with Path("out.y4m").open("wb") as output:
        assert "does not carry stream 1 (sound, aac)" in denoise("in.mp4 -", stdout=output)
    assert len(frames("out.y4m")) == 10


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("in.mkv", ""),
        ("in.ts", "-c:v libx264"),
        ("in.mp4", "-movflags faststart"),
        ("in.y4m", ""),
        ("in.avi", ""),
        ("in.flv", ""),
        ("in.ogv", "-q:v 7"),
    ],
)
def test_a_cut_off_file_fails(name, options):
    ffmpeg(f"{NOISY} {options} {name}")
    os.truncate(name, Path(name).stat().st_size * 2 // 3 | 1)
    assert "cut off or damaged" in refusal(f"{UNFILTERED} {name} out.mkv")
    assert "damaged" in denoise(f"{UNFILTERED} --drop damage {name} out.mkv")
    assert 10 < len(frames("out.mkv")) < 50


def test_a_cut_off_pipe_fails():
    assert "cut off" in refusal("- out.mkv", input=ffmpeg(f"{PICTURE} -f yuv4mpegpipe -")[:-1])


@pytest.mark.parametrize("options", ["-c:v libx264", "-c:v mpeg2video -q 2", "-c:v ffv1 -level 3"])
def test_a_damaged_frame_fails(options):
    ffmpeg(f"{NOISY} {options} in.mkv")
    packet = max(probe("in.mkv", "-show_packets")["packets"][1:], key=lambda it: int(it["size"]))
    with Path("in.mkv").open("r+b") as file:
        file.seek(int(packet["pos"]) + int(packet["size"]) // 3)
        file.write(bytes(int(packet["size"]) // 3))
    assert "cannot be decoded" in refusal(f"{UNFILTERED} in.mkv out.mkv")


@pytest.mark.parametrize(
    "options",
    [
        "-c:v libx264 -x264-params open-gop=1:keyint=12:b-adapt=0:scenecut=0",
        "-c:v libx265 -x265-params keyint=12:min-keyint=12:b-adapt=0:log-level=none",
        "-c:v mpeg2video -bf 2",
    ],
)
def test_a_recording_may_start_between_key_frames(options):
    whole = ffmpeg(f"{NOISY} {options} -f mpegts -")
    Path("in.ts").write_bytes(whole[len(whole) // 188 // 3 * 188 :])
    denoise(f"{UNFILTERED} in.ts out.ts")
    first_key = [frame["key_frame"] for frame in frames("in.ts")].index(1)
    assert frame_times("out.ts") == frame_times("in.ts")[first_key:]


def test_joined_recordings_follow_one_another():
    Path("in.ts").write_bytes(
        2
        * ffmpeg(f"{PICTURE} {SOUND} -c:v libx264 -mpegts_flags initial_discontinuity -f mpegts -")
    )
    assert "clock jumps" in denoise("in.ts out.mkv")
    times = frame_times("out.mkv")
    assert len(times) == 20 and times == sorted(set(times)) and times[-1] < 1.1
    sound = [float(time) for time, _ in packets("out.mkv", "a")]
    assert sound[len(sound) // 2] - sound[0] == pytest.approx(times[10] - times[0], abs=0.002)


def test_a_wrong_stated_duration_is_no_damage():
    ffmpeg(f"{PICTURE} whole.mkv")
    whole = Path("whole.mkv").read_bytes()
    Path("in.mkv").write_bytes(whole.replace(struct.pack(">d", 400), struct.pack(">d", 480)))
    assert float(probe("in.mkv")["format"]["duration"]) == 0.48
    assert "damaged" not in denoise("in.mkv out.mkv")


def test_a_change_of_size_fails():
    parts = (ffmpeg(f"{PICTURE} -s {size} -f h264 -") for size in ("96x64", "64x48"))
    Path("in.h264").write_bytes(b"".join(parts))
    assert "from 96x64 yuv420p to 64x48" in refusal("in.h264 out.mkv")


def test_memory_does_not_grow_with_length():
    """The subtitles pause for the whole film, which must not make the muxer hold the rest back."""
    Path("words.srt").write_text("1\n00:00:00,000 --> 00:00:01,000\nHello\n")

    def peak_kilobytes(seconds):
        picture = f"-f lavfi -i testsrc2=96x64:r=1:d={seconds}"
        sound = f"-f lavfi -i anullsrc=r=96000:n=16384:d={seconds} -c:a pcm_s32le"
        ffmpeg(f"-y -i words.srt {picture} {sound} -c:v ffv1 in.mkv")
        # The sanitizer would keep freed memory aside.
        environment = os.environ | {"ASAN_OPTIONS": "quarantine_size_mb=0"}
        with running("--overwrite in.mkv out.mkv", env=environment) as process:
            _, status, usage = os.wait4(process.pid, 0)
        assert status == 0
        return usage.ru_maxrss

    short = peak_kilobytes(30)
    assert peak_kilobytes(130) < short + 30000  # the sound grows by 75 MB


def test_video_may_start_after_more_sound_than_is_held_in_memory():
    loud = "-f lavfi -i anullsrc=r=192000:cl=7.1:n=16384:d=12"
    ffmpeg(f"{loud} -itsoffset 12 {PICTURE} -c:a pcm_s32le -vsync passthrough in.nut")
    denoise("in.nut out.nut")
    assert packets("out.nut", "a") == packets("in.nut", "a")
    assert frame_times("out.nut") == frame_times("in.nut")


@pytest.mark.parametrize("name", ["%d.mkv", "a:b.mkv", "concat:in.mkv", "-x.mkv", "pipe:1.mkv"])
def test_odd_names_are_only_names(name):
    ffmpeg(f"{PICTURE} plain.mkv")
    shutil.move("plain.mkv", name)
    denoise(f"-- {name} {name}.MP4")
    assert len(frames(f"./{name}.MP4")) == 10


def test_a_playlist_opens_nothing(server):
    ffmpeg(f"{PICTURE} other.ts")
    segments = "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{}\n#EXT-X-ENDLIST\n"
    for text in (
        "ffconcat version 1.0\nfile other.ts\n",
        segments.format(Path("other.ts").absolute()),
        segments.format(f"http://{server.address}/other.ts"),
    ):
        Path("in.m3u8").write_text(text)
        assert "cannot read it" in refusal("in.m3u8 out.mkv")
    assert server.paths == []


def test_what_is_no_video_gets_a_short_error():
    Path("notes.txt").write_text("Some notes.\n" * 500)
    Path("empty.mp4").touch()
    ffmpeg(f"{SOUND} {PICTURE} -map 0 sound.m4a -map 1 -frames 1 still.bmp")
    for name in ("notes.txt", "empty.mp4", "sound.m4a"):
        assert "cannot read it as a video or a picture" in refusal(f"{name} out.mkv")
    assert "PNG or TIFF" in refusal("still.bmp out.bmp")


def test_bad_choices_are_explained():
    ffmpeg(f"{PICTURE} in.mkv")
    assert "End it in .mkv" in refusal("in.mkv out.png")
    assert "Try h264" in refusal("--codec best in.mkv out.mkv")
    assert "another --codec" in refusal("--codec prores in.mkv out.webm")
    assert "subtitles" in denoise("--drop everything in.mkv out.mkv", status=2)


@pytest.mark.parametrize("kind", ["mp4", "mkv"])
def test_a_disk_that_fills_at_the_last_byte_fails(kind):
    ffmpeg(f"{PICTURE} in.mkv")
    denoise(f"in.mkv whole.{kind}")
    room = Path(f"whole.{kind}").stat().st_size - 1
    limit = functools.partial(resource.setrlimit, resource.RLIMIT_FSIZE, (room, room))
    assert "cannot be written" in refusal(f"in.mkv out.{kind}", preexec_fn=limit)


def test_a_closed_pipe_fails():
    ffmpeg(f"{PICTURE} in.mkv")
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "wb") as output:
        assert "closed the pipe" in denoise("in.mkv -", status=1, stdout=output)


@pytest.mark.parametrize("length", [10, 50000])
def test_a_stop_ends_a_wait_for_input(length):
    with running("- out.mkv", stdin=subprocess.PIPE) as process:
        process.stdin.write(ffmpeg(f"{PICTURE} -f yuv4mpegpipe -")[:length])
        process.stdin.flush()
        wait_until(lambda: bytes_in(process.stdin) == 0)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 128 + signal.SIGINT
    assert list(Path().iterdir()) == []


def test_a_stop_ends_a_wait_for_the_reader():
    ffmpeg(f"{PICTURE} -s 640x480 in.y4m")
    with running(f"{UNFILTERED} in.y4m -", stdout=subprocess.PIPE) as process:
        wait_until(lambda: bytes_in(process.stdout) > 0)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 128 + signal.SIGINT


def test_a_url_is_read_and_its_password_is_never_printed(server):
    ffmpeg(f"{PICTURE} in.mkv")
    url = f"http://user:secret@{server.address}"
    assert "secret" not in denoise(f"{url}/in.mkv out.mkv")
    assert len(frames("out.mkv")) == 10
    line = refusal(f"{url}/missing.mkv other.mkv")
    assert "404" in line and "secret" not in line


def test_a_stop_finishes_the_recording_of_a_live_stream(server):
    ffmpeg("-f lavfi -i testsrc2=96x64:d=12 -c:v libx264 -preset ultrafast in.ts")
    with running(
        f"{UNFILTERED} --codec ffv1 http://{server.address}/live/in.ts out.nut"
    ) as process:
        wait_until(lambda: any(it.stat().st_size > 0 for it in Path().glob(".cudafilters-*")))
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 0
    recorded = pixels("out.nut")
    assert recorded and pixels("in.ts").startswith(recorded[: 100 * 96 * 64])


def test_a_stop_ends_a_wait_for_the_network(server):
    Path("nothing").touch()
    with running(f"http://{server.address}/live/nothing out.mkv") as process:
        wait_until(lambda: server.paths)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 128 + signal.SIGINT


def test_software_decodes_if_nvdec_cannot_be_opened(fake_driver):
    ffmpeg(f"{PICTURE} -qp 0 in.mkv")
    environment = os.environ | fake_driver | {"GST_DEBUG": "libav:4"}
    said = denoise(f"{UNFILTERED} --set cudabm3d.backend=cpu in.mkv out.mkv", env=environment)
    assert "NVDEC cannot be opened" in said
    assert pixels("out.mkv") == pixels("in.mkv")
