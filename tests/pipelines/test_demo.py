import subprocess
import sys

import numpy as np
import pytest
from launch import ROOT, launch, psnr
from PIL import Image


def demo(folder, *arguments):
    command = [sys.executable, ROOT / "examples/demo-app/main.py", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=300)


def roughness(picture):
    return np.median(np.abs(np.diff(np.asarray(picture, float), axis=1)))


def decoded_bytes(decoder, folder):
    # One stream at a time: given two, decodebin 1.22 sometimes hangs gst-launch.
    source = "filesrc location=demo-output/denoised.mkv ! matroskademux"
    launch(f"{source} ! {decoder} ! filesink location=out.raw", folder)
    return (folder / "out.raw").stat().st_size


def test_the_drawn_scene(tmp_path):
    result = demo(tmp_path)
    assert result.returncode == 0, result.stderr
    assert all(words in result.stderr for words in ("100%  frame 60", "Back end:", "Frame rate:"))
    both = np.asarray(Image.open(tmp_path / "demo-output/before-after.png"))
    assert roughness(both[:, -640:]) < roughness(both[:, :640]) / 5
    launch("filesrc location=demo-output/denoised.mkv ! decodebin ! fakesink", tmp_path)


@pytest.mark.parametrize("mode", ["L", "RGB", "RGBA"])
def test_a_picture_with_an_awkward_name_keeps_its_size_and_channels(tmp_path, mode):
    clean = Image.new(mode, (101, 75), "grey")
    noise = np.random.default_rng(1).normal(0, 15, np.shape(clean))
    noisy = Image.fromarray((clean + noise).clip(0, 255).astype(np.uint8))
    name = "my 100% ! 'photo' #1 %s.PNG"
    noisy.save(tmp_path / name)
    result = demo(tmp_path, name, "--output", "a ! b")
    assert result.returncode == 0, result.stderr
    denoised = Image.open(tmp_path / "a ! b/denoised.png")
    assert (denoised.mode, denoised.size) == (mode, clean.size)
    assert psnr(denoised.convert("RGB"), clean.convert("RGB")) > 38
    if mode == "RGBA":
        assert denoised.getchannel("A").tobytes() == noisy.getchannel("A").tobytes()


def test_an_odd_sized_video_by_uri_keeps_its_sound(tmp_path):
    launch(
        "videotestsrc num-buffers=90 ! video/x-raw,width=81,height=63 ! jpegenc"
        " ! matroskamux name=m ! filesink location=in.mkv"
        " audiotestsrc num-buffers=130 ! vorbisenc ! m.",
        tmp_path,
    )
    result = demo(tmp_path, (tmp_path / "in.mkv").as_uri())
    assert "100%  frame 90" in result.stderr, result.stderr
    video = "jpegdec ! videoconvert ! video/x-raw,format=RGBA,width=81,height=63"
    assert decoded_bytes(video, tmp_path) == 90 * 81 * 63 * 4
    sound = "vorbisdec ! audioconvert ! audio/x-raw,format=S16LE,channels=1"
    assert decoded_bytes(sound, tmp_path) / 2 / 44100 == pytest.approx(130 * 1024 / 44100, abs=0.05)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("missing.mkv", "no such file"),
        ("notes.txt", "cannot read it"),
        ("demo-output/denoised.png", "would overwrite it"),
    ],
)
def test_bad_input_gets_one_line(tmp_path, name, cause):
    (tmp_path / "notes.txt").write_text("not a video\n")
    (tmp_path / "demo-output").mkdir()
    Image.new("RGB", (32, 32)).save(tmp_path / "demo-output/denoised.png")
    result = demo(tmp_path, name)
    assert result.returncode == 1
    (line,) = result.stderr.strip().splitlines()
    assert name in line and cause in line
