"""cudafilters-restream's choice of GPU and codec, on stand-ins and on a real GPU."""

import re

import pytest
import video_source
from restreaming import SMALL, make_clip, streams
from rtsp import RESTREAM, Camera, Program, Restreamer, Viewer


@pytest.fixture(scope="module")
def small_clip(tmp_path_factory):
    path = tmp_path_factory.mktemp("clip") / "clip.mkv"
    return make_clip(path, "-c:v", "libx264", source="testsrc2=s=96x72:r=10:d=1")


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
            restreamer.wait_for(f"{name}: playing 96x72 {line}\n")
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
    with (
        Camera(*SMALL) as camera,
        Restreamer(f"door={camera.url}", env=env) as restreamer,
        Viewer(restreamer.url("door")) as viewer,
    ):
        restreamer.wait_for("(?s)" + line)
        viewer.next(3)


@pytest.mark.parametrize(
    ("version", "settings"),
    [
        ("22", "preset=low-latency-hq rate-control=cbr zero-reorder-delay=true"),
        ("24", "preset=p4 tune=low-latency rate-control=cbr zero-reorder-delay=true"),
        ("28", "preset=p4 tune=low-latency rc-mode=cbr zerolatency=true"),
    ],
)
def test_nvenc_gives_high_profile_with_low_latency(fake_driver, small_clip, version, settings):
    env = fake_driver | {"STAND_IN_VERSION": version}
    with Restreamer(f"door={small_clip}", "--set=bitrate=700", env=env) as restreamer:
        restreamer.wait_for("and nvh264enc")
        assert streams(restreamer.url("door"))["video"]["profile"] == "High"
    expected = {*settings.split(), "bitrate=700", "vbv-buffer-size=700", "gop-size=1000"}
    assert set(re.findall(r"NVENC has (\S+)", restreamer.log)) == expected
    assert "without NVENC" not in restreamer.log


def test_a_property_that_nvenc_lacks_is_named(fake_driver, small_clip):
    env = fake_driver | {"STAND_IN_LACKS": "vbv-buffer-size"}
    with Restreamer(f"door={small_clip}", env=env) as restreamer:
        restreamer.wait_for("(?s)NVENC does not take vbv-buffer-size=4000.*GeForce.*and x264enc")


def test_nvenc_has_a_session_only_while_a_client_watches(fake_driver):
    with Camera(*SMALL) as camera, Restreamer(f"door={camera.url}", env=fake_driver) as restreamer:
        restreamer.wait_for("(?s)and nvh264enc.* fps")
        assert "session opens" not in restreamer.log
        for _ in range(2):
            since = len(restreamer.log)
            with Viewer(restreamer.url("door")) as viewer:
                viewer.next(3)
            restreamer.wait_for("(?s)session opens.*session closes", since)
        assert camera.log.count("play") == 1


def test_a_gpu_that_is_unusable_does_not_hide_the_next(fake_driver, small_clip):
    with Restreamer(f"door={small_clip}", env=fake_driver | {"FAKE_FULL_GPU": "0"}) as restreamer:
        restreamer.wait_for("door: playing 96x72 on GPU 1")


def test_a_codec_that_fails_now_and_then_is_given_up_at_the_second_time(fake_driver):
    # Frame 110 comes after 11 s, by when a connection counts as one that has worked.
    env = fake_driver | {"STAND_IN_FAULT": "dec", "STAND_IN_FAULT_AT": "110"}
    with Camera(*SMALL) as camera, Restreamer(f"door={camera.url}", env=env) as restreamer:
        restreamer.wait_for("(?s)attempt 1.*through nvh264dec.*without NVDEC.*through avdec_h264")


def test_codecs_open_no_real_display(fake_driver, small_clip):
    with Restreamer(f"door={small_clip}", env=fake_driver) as restreamer:
        restreamer.wait_for("through nvh264dec")
    assert set(re.findall(r"a display of type (\w+)", restreamer.log)) == {"GstGLDisplay"}


def test_no_exit_handler_runs_while_gstreamer_has_threads(fake_driver, small_clip):
    env = fake_driver | {"STAND_IN_FAULT": "exit"}
    with Restreamer(f"door={small_clip}", env=env) as restreamer:
        restreamer.wait_for("through nvh264dec")
        restreamer.process.terminate()
        assert restreamer.wait() == 0


def test_a_driver_that_cannot_start_is_named(fake_driver, small_clip):
    with Restreamer(f"door={small_clip}", env=fake_driver | {"FAKE_MISMATCH": "1"}) as restreamer:
        restreamer.wait_for("door: Running on the CPU.*CUDA could not start: mismatched driver")


def test_a_dead_context_ends_the_program(fake_driver, small_clip, tmp_path):
    env = fake_driver | {"FAKE_DEATH_FILE": str(tmp_path / "dead")}
    with Program(
        [RESTREAM, "--port=0", "--status-interval=1", f"door={small_clip}"], env
    ) as server:
        server.wait_for("(?s)on GPU 0.* fps.* fps")
        assert server.is_running()
        (tmp_path / "dead").touch()
        assert server.wait() == 1
    assert "GPU 0: its context has died, with CUDA error 700" in server.log


@pytest.mark.parametrize(
    ("settings", "fault", "line"),
    [
        (["codec=h265"], "", "nvh265enc; the substream through cudascale and nvh265enc"),
        (["codec=h264"], "scale", "nvh264enc; the substream through videoscale and x264enc"),
    ],
)
def test_the_substream_is_scaled_on_the_gpu(fake_driver, small_clip, settings, fault, line):
    flags = [f"--set={setting}" for setting in ("substream=80x64@5", *settings)]
    env = fake_driver | {"STAND_IN_FAULT": fault}
    with (
        Restreamer(f"door={small_clip}", *flags, env=env) as restreamer,
        Viewer(restreamer.url("door/sub")) as viewer,
    ):
        restreamer.wait_for(line)
        assert all(frame.luma.std() > 30 for frame in viewer.next(6))
        assert streams(restreamer.url("door/sub"))["video"]["width"] == 80
        assert streams(restreamer.url("door"))["video"]["width"] == 96


def test_a_gpu_with_no_nvenc_still_scales(fake_driver, small_clip, tmp_path):
    env = fake_driver | {"STAND_IN_HAS_NO_NVENC": "1", "GST_REGISTRY": str(tmp_path / "registry")}
    with (
        Restreamer(f"door={small_clip}", "--set=substream=48x36@5", env=env) as restreamer,
        Viewer(restreamer.url("door/sub")) as viewer,
    ):
        restreamer.wait_for("x264enc; the substream through cudascale and x264enc")
        assert all(frame.luma.std() > 30 for frame in viewer.next(6))


def test_nvdec_feeds_the_denoiser_on_a_gpu(nvdec):
    with (
        Camera() as camera,
        Restreamer(f"door={camera.url}") as restreamer,
        Viewer(restreamer.url("door")) as viewer,
    ):
        restreamer.wait_for(r"on GPU 0 through nvh264dec, cudabm3d \(cuda\)")
        assert all(frame.luma[60:].std() < video_source.NOISE / 4 for frame in viewer.next(25))
