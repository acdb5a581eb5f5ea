"""cudafilters-restream between a real RTSP server and FFmpeg. The benchmark times it."""

import json
import re
import signal
import socket
import subprocess
from contextlib import ExitStack
from urllib.parse import quote, urlparse

import film
import numpy as np
import pytest
from launch import VTEST
from rtsp import PATIENCE, Camera, Program, Restreamer, Viewer, wait_until

PLAYING = "door: playing"


def streams(url):
    command = ["ffprobe", "-v", "error", "-analyzeduration", "500000", "-rtsp_transport", "tcp"]
    result = subprocess.run(
        [*command, "-show_streams", "-of", "json", url], capture_output=True, timeout=PATIENCE
    )
    return {item["codec_type"]: item for item in json.loads(result.stdout).get("streams", [])}


def record(url, path, seconds, transport="tcp"):
    command = ["ffmpeg", "-v", "error", "-rtsp_transport", transport, "-i", url, "-t", str(seconds)]
    subprocess.run([*command, "-c", "copy", path], check=True, timeout=PATIENCE)


def make_clip(path, *options, source="testsrc2=s=320x240:r=25:d=1"):
    command = ["ffmpeg", "-v", "error", "-f", "lavfi", "-i", source, *options, path]
    subprocess.run(command, check=True)
    return path


@pytest.mark.parametrize(
    ("codec", "transport"), [("h264", "tcp"), ("h264", "udp"), ("h265", "tcp"), ("mjpeg", "udp")]
)
def test_a_camera_comes_out_denoised(codec, transport):
    with (
        Camera("--codec", codec, "--fps", 10) as camera,
        Restreamer(f"door={camera.url}", f"--set=transport={transport}") as restreamer,
        Viewer(restreamer.url("door"), transport) as viewer,
    ):
        frames = viewer.next(15)
        assert all(frame.luma[60:].std() < film.NOISE / 4 for frame in frames)
        levels = {round(frame.luma[60:].mean() / 30) * 30 for frame in frames}
        assert len(levels) == 2, "both the grey and the flash"
        status = restreamer.wait_for(
            r"door: [1-9][\d.]+ fps, \d+ dropped, noise (\S+), 1 clients\n"
        )
        assert float(status[1]) == pytest.approx(film.NOISE, rel=0.3)


def onsets(path, measure):
    """The times at which a level that FFmpeg's filter prints rises past half its peak."""
    stream, key, graph = measure
    graph += f"metadata=print:key=lavfi.{key}:file=-"
    command = ["ffmpeg", "-v", "error", "-copyts", "-i", path, "-map", f"0:{stream}"]
    text = subprocess.check_output([*command, f"-filter:{stream}", graph, "-f", "null", "-"])
    times, levels = np.array(re.findall(rb"pts_time:(\S+)\n.*=(\S+)", text), float).T
    is_high = levels > (levels.max() + levels.min()) / 2
    return times[1:][is_high[1:] & ~is_high[:-1]]


FLASHES = ("v", "signalstats.YAVG", "signalstats,")
BEEPS = ("a", "astats.1.Max_level", "asetnsamples=80,astats=metadata=1:reset=1,a")


@pytest.mark.parametrize(
    ("sent", "served", "transport"),
    [
        ("aac", "aac", "tcp"),
        ("pcmu", "pcm_mulaw", "udp"),
        ("opus", "opus", "tcp"),
        ("g722", "aac", "tcp"),
    ],
)
def test_audio_stays_with_its_picture(sent, served, transport, tmp_path):
    with (
        Camera("--audio", sent, "--fps", 10) as camera,
        Restreamer(f"door={camera.url}") as restreamer,
    ):
        restreamer.wait_for(r"door: [1-9][\d.]+ fps")
        assert streams(restreamer.url("door"))["audio"]["codec_name"] == served
        record(restreamer.url("door"), tmp_path / "out.mkv", 3.5, transport)
    flashes, beeps = (onsets(tmp_path / "out.mkv", measure) for measure in (FLASHES, BEEPS))
    assert len(flashes) >= 2
    assert np.median([np.abs(beeps - flash).min() for flash in flashes]) < 0.08


@pytest.mark.parametrize(
    "claim", ["config=(string)0400", 'config=(string)""', "encoding-name=X-UNKNOWN"]
)
def test_audio_that_cannot_be_served_leaves_the_video(claim):
    with (
        Camera("--audio", "aac", "--audio-claim", claim, "--fps", 10) as camera,
        Restreamer(f"door={camera.url}") as restreamer,
    ):
        restreamer.wait_for(f"(?s)trying without audio.*{PLAYING}")
        assert list(streams(restreamer.url("door"))) == ["video"]


def test_a_camera_that_starts_a_new_stream_is_called_again():
    with (
        Camera("--fps", 10, "--restarts") as camera,
        Restreamer(f"door={camera.url}") as restreamer,
    ):
        restreamer.wait_for(f"(?s)the camera restarted its stream.*{PLAYING}")


def test_a_camera_that_comes_back_without_audio_is_served_without():
    with Camera("--audio", "pcmu") as camera, Restreamer(f"door={camera.url}") as restreamer:
        restreamer.wait_for(r"door: [1-9][\d.]+ fps")
        assert "audio" in streams(restreamer.url("door"))
        camera.kill()
        with Camera("--port", camera.port):
            wait_until(lambda: list(streams(restreamer.url("door"))) == ["video"])


def test_a_camera_that_is_still_starting_is_called_every_second():
    with Camera("--unavailable") as camera, Restreamer(f"door={camera.url}") as restreamer:
        assert restreamer.wait_for(r"status 503; attempt 4, the next in (\d+) ms")[1] == "1000"


def test_audio_can_be_left_out():
    with (
        Camera("--audio", "pcmu") as camera,
        Restreamer(f"door={camera.url}", "--set=audio=false") as restreamer,
    ):
        restreamer.wait_for(PLAYING)
        assert list(streams(restreamer.url("door"))) == ["video"]


def test_clients_share_one_connection_and_are_counted():
    with Camera("--fps", 10) as camera, Restreamer(f"door={camera.url}") as restreamer:
        with ExitStack() as stack:
            for transport in ("tcp", "udp", "tcp"):
                stack.enter_context(Viewer(restreamer.url("door"), transport)).next(3)
            restreamer.wait_for("3 clients")
        restreamer.wait_for(" 0 clients", since=len(restreamer.log))
        assert camera.log.count("play") == 1


def request(connection, method, url, headers=""):
    connection.sendall(f"{method} {url} RTSP/1.0\r\nCSeq: 1\r\n{headers}\r\n".encode())
    return connection.recv(4096).decode(errors="replace")


@pytest.mark.parametrize("transport", ["tcp", "udp"])
def test_no_packet_waits_for_the_clock(transport):
    debug = {"GST_DEBUG": "basesink:DEBUG", "GST_DEBUG_NO_COLOR": "1"}
    with (
        Camera("--fps", 10) as camera,
        Restreamer(f"door={camera.url}", env=debug) as restreamer,
        Viewer(restreamer.url("door"), transport) as viewer,
    ):
        viewer.next(5)
    outcomes = set(re.findall(r"clock returned (\d)", restreamer.log))
    assert outcomes == {"4"}, "only GST_CLOCK_BADTIME, which a sink gets when it does not sync"


def test_a_stalled_client_holds_up_no_other(tmp_path):
    clip = make_clip(tmp_path / "snow.mkv", "-vf", "noise=alls=100:allf=t", "-c:v", "ffv1")
    with (
        Restreamer(f"door={clip}", "--set=cudabm3d.sigma=0", "--set=bitrate=100000") as restreamer,
        socket.socket() as stalled,
    ):
        url = restreamer.url("door")
        stalled.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        stalled.connect(("127.0.0.1", urlparse(url).port))
        reply = request(stalled, "SETUP", f"{url}/stream=0", "Transport: RTP/AVP/TCP;unicast\r\n")
        session = re.search(r"Session: [^;\r]+", reply)[0]
        assert "200 OK" in request(stalled, "PLAY", url, session + "\r\n")
        # Some 15 MB, which no socket's buffer holds.
        with Viewer(url, "udp") as viewer, Viewer(url) as other:
            other.next(150)
            viewer.next(25)
            restreamer.wait_for("3 clients", since=len(restreamer.log))


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def test_a_client_outlasts_a_camera_that_is_down_dies_and_hangs():
    port = free_port()
    options = ("--port", port, "--fps", 10, "--audio", "pcmu")
    with (
        Camera("--fps", 10) as steady,
        Restreamer(f"door=rtsp://127.0.0.1:{port}/stream", f"yard={steady.url}") as restreamer,
        Viewer(restreamer.url("door")) as viewer,
    ):
        viewer.next(3, signal=False)
        restreamer.wait_for("door: connection refused; attempt 2, the next in 500 ms")
        restreamer.wait_for("yard: playing")
        with Viewer(restreamer.url("yard")) as neighbour:
            with Camera(*options):
                viewer.next(5)
            viewer.next(3, signal=False)
            assert set(streams(restreamer.url("door"))) == {"video", "audio"}

            with Camera(*options, "--codec", "mjpeg", "--size", 160, 120) as camera:
                viewer.next(5)
                camera.process.send_signal(signal.SIGSTOP)
                restreamer.wait_for("door: the camera sent no video for 3 s")
                viewer.next(3, signal=False)
                camera.process.send_signal(signal.SIGCONT)
                viewer.next(5)
            neighbour.next(5)
            assert all(frame.delay is not None for frame in neighbour.frames)
        assert steady.log.count("play") == 1


def test_a_mask_stays_on_its_target_when_the_camera_changes_size():
    mask = ("--set=door:regions=320,240,320,240", "--set=door:regions-size=640x480")
    with (
        Camera("--fps", 10, "--later-size", 192, 144) as camera,
        Restreamer(f"door={camera.url}", *mask) as restreamer,
        Viewer(restreamer.url("door")) as viewer,
    ):
        restreamer.wait_for("door: playing 192x144")
        viewer.next(10)
        assert streams(restreamer.url("door"))["video"]["width"] == 192
        for frame in (frame for frame in viewer.frames if frame.delay is not None):
            assert frame.luma[128:, 168:].max() < 30
            assert frame.luma[40:, :152].min() > 80


@pytest.mark.parametrize(
    "defaults",
    [
        [],
        ["cudagaussianblur.fill=solid"],
        ["cudagaussianblur.fill=blur", "cudagaussianblur.sigma=30"],
    ],
)
def test_defaults_for_masks_leave_a_camera_without_one_alone(defaults, tmp_path):
    stripes = "color=s=320x240:r=10:d=1,geq=lum='40+160*mod(floor(X/2),2)':cb=128:cr=128"
    clip = make_clip(tmp_path / "stripes.mkv", "-c:v", "ffv1", source=stripes)
    flags = (f"--set={key}" for key in ["cudabm3d.sigma=0", "regions-size=320x240", *defaults])
    with Restreamer(f"door={clip}", *flags) as server:
        server.wait_for(PLAYING)
        with Viewer(server.url("door")) as viewer:
            assert viewer.next(4)[-1].luma.std() > 70


@pytest.mark.parametrize("hides", [True, False])
def test_people_are_hidden(hides, tmp_path):
    street = f"movie={VTEST},trim=start_frame=200"
    clip = make_clip(tmp_path / "street.mkv", "-frames:v", "3", "-c:v", "ffv1", source=street)
    with (
        Restreamer(
            f"door={clip}", f"--set=hide-people={hides}", "-s", "cudabm3d.sigma=0"
        ) as server,
        Viewer(server.url("door")) as viewer,
    ):
        for frame in viewer.next(4):
            blocks = np.lib.stride_tricks.sliding_window_view(frame.luma, (40, 20))
            assert (blocks.max(axis=(2, 3)) < 25).any() == hides


def test_a_slow_filter_drops_and_counts_frames():
    slow = ("--set=gpu=none", "--set=cudabm3d.search-radius=40", "--set=cudabm3d.block-step=2")
    with (
        Camera() as camera,
        Restreamer(f"door={camera.url}", *slow, "--set=cudabm3d.n-threads=1") as restreamer,
        Viewer(restreamer.url("door")) as viewer,
    ):
        stamps = [film.read_stamp(frame.luma) for frame in viewer.next(8)]
        restreamer.wait_for(r"fps, [1-9]\d+ dropped")
    assert np.median(np.diff(stamps)) > 1.5 * 1000 / 25, "it skips ahead, and does not queue"


@pytest.mark.parametrize(
    ("name", "options", "served"),
    [
        ("a ! b 'é'.mkv", ["-c:v", "libx264", "-c:a", "libvorbis"], "aac"),
        ("clip.mp4", ["-c:v", "libx265", "-x265-params", "log-level=0", "-c:a", "aac"], "aac"),
        ("clip.ts", ["-c:v", "libx264", "-c:a", "aac"], "aac"),
        (
            "odd.avi",
            ["-c:v", "mjpeg", "-s", "161x121", "-c:a", "pcm_alaw", "-ar", "8k"],
            "pcm_alaw",
        ),
    ],
)
def test_a_file_loops_with_its_sound(name, options, served, tmp_path):
    clip = make_clip(tmp_path / name, "-f", "lavfi", "-i", "sine=d=1", *options)
    with Restreamer(f"yard={clip}") as restreamer:
        restreamer.wait_for(r"yard: [1-9][\d.]+ fps")
        assert streams(restreamer.url("yard"))["audio"]["codec_name"] == served
        with Viewer(restreamer.url("yard")) as viewer:
            frames = viewer.next(60)
        assert all(frame.delay is not None for frame in viewer.frames)
        assert len({frame.luma.tobytes() for frame in frames}) > 10
        assert "attempt" not in restreamer.log


def test_files_that_cannot_play_are_reported(tmp_path):
    (tmp_path / "text.mkv").write_text("no video " * 1000)
    sound = make_clip(tmp_path / "sound.mka", source="sine=d=1")
    with Restreamer(f"text={tmp_path}/text.mkv", f"sound={sound}") as restreamer:
        restreamer.wait_for("sound: the file has no video")
        restreamer.wait_for("text: .*; attempt 2")


def test_each_failure_has_its_cause_and_no_password():
    password = "p@ss#w?rd/5ecret"
    with Camera("--password", password) as camera, Camera("--codec", "vp8") as vp8:
        place = f"127.0.0.1:{camera.port}"
        with Restreamer(
            f"door=rtsp://admin:{quote(password, safe='@#?')}@{place}/stream",
            f"keys=rtsp://admin:old@{place}/stream",
            f"--set=keys:password={password}",
            f"wrong=rtsp://admin:5ecret@{place}/stream",
            f"none={camera.url}",
            f"lost=rtsp://{place}/user=admin_password=5ecret",
            f"down=rtsp://admin:5ecret@127.0.0.1:{free_port()}/?password=5ecret",
            f"vp8={vp8.url}",
        ) as restreamer:
            for line in (
                PLAYING,
                "keys: playing",
                "wrong: wrong password",
                "none: the camera asks for a user and password",
                "lost: the camera has no such stream",
                "down: connection refused",
                "vp8: unknown codec 'VP8'",
            ):
                restreamer.wait_for(line)
    assert "5ecret" not in restreamer.log


def test_a_url_with_only_a_user_takes_the_default_password():
    with Camera("--password", "5ecret") as camera:
        source = f"door=rtsp://admin@127.0.0.1:{camera.port}/stream"
        with Restreamer(source, "--set=password=5ecret") as restreamer:
            restreamer.wait_for(PLAYING)


def test_gstreamers_debug_log_has_no_password():
    with Camera("--password", "5ecret") as camera:
        source = f"door=rtsp://admin:5ecret@127.0.0.1:{camera.port}/stream"
        with Restreamer(source, env={"GST_DEBUG": "4,rtsp*:5"}) as restreamer:
            restreamer.wait_for(PLAYING)
    assert "5ecret" not in restreamer.log


def test_a_camera_without_tcp_is_played_over_udp():
    with Camera("--udp-only") as camera, Restreamer(f"door={camera.url}") as restreamer:
        restreamer.wait_for(f"(?s)trying over UDP.*{PLAYING}")


def test_the_server_can_ask_for_a_password():
    source = f"door=rtsp://127.0.0.1:{free_port()}/"
    with Restreamer(source, "--user=me", "--password=5ecret") as restreamer:
        url = restreamer.url("door")
        assert streams(url.replace("//", "//me:5ecret@"))["video"]["codec_name"] == "h264"
        assert not streams(url)
        assert not streams(url.replace("//", "//me:guess@"))
    assert "5ecret" not in restreamer.log


@pytest.mark.parametrize("address", [None, "127.0.0.2"])
def test_it_listens_only_where_it_is_told(address):
    flags = [f"--address={address}"] if address else []
    with Restreamer(f"door=rtsp://127.0.0.1:{free_port()}/", *flags) as restreamer:
        port = urlparse(restreamer.url("door")).port
        for host in ("127.0.0.1", "127.0.0.2"):
            with socket.socket() as caller:
                assert (caller.connect_ex((host, port)) == 0) == (host == (address or "127.0.0.1"))


def test_a_port_in_use_is_an_error():
    source = f"door=rtsp://127.0.0.1:{free_port()}/"
    with Restreamer(source) as first:
        port = urlparse(first.url("door")).port
        with Program([first.process.args[0], f"--port={port}", source]) as second:
            assert second.wait() == 1
    assert f"cannot listen on 127.0.0.1 port {port}" in second.log


def test_sigterm_ends_it_with_clients_and_a_hung_camera():
    with (
        Camera() as camera,
        Restreamer(f"door={camera.url}") as restreamer,
        Viewer(restreamer.url("door")) as viewer,
    ):
        viewer.next()
        camera.process.send_signal(signal.SIGSTOP)
        restreamer.process.terminate()
        assert restreamer.wait() == 0
        wait_until(lambda: not viewer.is_running())


def test_bitrate_is_kept(tmp_path):
    clip = make_clip(tmp_path / "snow.mkv", "-vf", "noise=alls=30:allf=t", "-c:v", "ffv1")
    with Restreamer(f"door={clip}", "--set=cudabm3d.sigma=0", "--set=bitrate=500") as restreamer:
        restreamer.wait_for(PLAYING)
        record(restreamer.url("door"), tmp_path / "out.h264", 3)
    assert 200 < (tmp_path / "out.h264").stat().st_size * 8 / 3 / 1000 < 750


@pytest.fixture(scope="module")
def small_clip(tmp_path_factory):
    path = tmp_path_factory.mktemp("clip") / "clip.mkv"
    return make_clip(path, "-c:v", "libx264", source="testsrc2=s=160x120:r=10:d=1")


def test_cameras_spread_over_the_gpus_and_use_their_codecs(fake_driver, small_clip):
    cameras = (f"{name}={small_clip}" for name in "abcde")
    with Restreamer(*cameras, "-s", "b:gpu=0", "-s", "e:gpu=none", env=fake_driver) as restreamer:
        for name, line in {
            "a": "on GPU 1 through nvh264device1dec, .* and x264enc",
            "b": "on GPU 0 through nvh264dec, .* and nvh264enc",
            "c": "on GPU 2 through nvh264device2dec, .* and nvh264device1enc",
            "d": "on GPU 0 through nvh264dec, .* and nvh264enc",
            "e": "through avdec_h264, .* and x264enc",
        }.items():
            restreamer.wait_for(f"{name}: playing 160x120 {line}\n")
        with Viewer(restreamer.url("c")) as viewer:
            assert all(frame.luma.std() > 30 for frame in viewer.next(15))
    assert sorted(re.findall(r"a context on GPU (\d)", restreamer.log)) == ["0", "1", "2"]


@pytest.mark.parametrize(
    ("fault", "line"),
    [
        ("enc", "without NVENC.*through nvh264dec, [^\n]* and x264enc"),
        ("dec", "without NVDEC.*through avdec_h264, [^\n]* and nvh264enc"),
    ],
)
@pytest.mark.parametrize("manner", [{}, {"STAND_IN_IS_SILENT": "1"}], ids=["message", "silent"])
def test_software_takes_over_from_a_codec_that_fails(fake_driver, fault, line, manner):
    env = fake_driver | manner | {"STAND_IN_FAULT": fault}
    with Camera("--fps", 10) as camera, Restreamer(f"door={camera.url}", env=env) as restreamer:
        restreamer.wait_for("(?s)" + line)


def test_a_codec_that_fails_now_and_then_is_given_up_at_the_second_time(fake_driver):
    # Long enough for each connection to count as healthy.
    env = fake_driver | {"STAND_IN_FAULT": "dec", "STAND_IN_FAULT_AT": "110"}
    with Camera("--fps", 10) as camera, Restreamer(f"door={camera.url}", env=env) as restreamer:
        restreamer.wait_for("(?s)attempt 1.*through nvh264dec.*without NVDEC.*through avdec_h264")


def test_codecs_open_no_real_display(fake_driver, small_clip):
    with Restreamer(f"door={small_clip}", env=fake_driver) as restreamer:
        restreamer.wait_for("through nvh264dec")
    assert set(re.findall(r"a display of type (\w+)", restreamer.log)) == {"GstGLDisplay"}


def test_no_exit_handler_runs_under_gstreamers_threads(fake_driver, small_clip):
    env = fake_driver | {"STAND_IN_FAULT": "exit"}
    with Restreamer(f"door={small_clip}", env=env) as restreamer:
        restreamer.wait_for("through nvh264dec")
        restreamer.process.terminate()
        assert restreamer.wait() == 0


def test_a_driver_that_cannot_start_is_named(fake_driver, small_clip):
    with Restreamer(f"door={small_clip}", env=fake_driver | {"FAKE_MISMATCH": "1"}) as restreamer:
        restreamer.wait_for("door: Running on the CPU.*CUDA could not start: mismatched driver")


def test_nvdec_feeds_the_denoiser_on_a_gpu(nvdec):
    with (
        Camera() as camera,
        Restreamer(f"door={camera.url}") as restreamer,
        Viewer(restreamer.url("door")) as viewer,
    ):
        restreamer.wait_for(r"on GPU 0 through nvh264dec, cudabm3d \(cuda\)")
        assert all(frame.luma[60:].std() < film.NOISE / 4 for frame in viewer.next(25))
