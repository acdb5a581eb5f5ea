"""cudabm3d between stock elements, through gst-launch-1.0."""

import re
import shutil

import numpy as np
import pytest
from launch import launch, psnr

TO_FILE = "videoconvert ! video/x-raw,format=I420 ! filesink location=out.yuv"


def decode(middle, source, folder, shape):
    shutil.copy(source, folder / "in.mkv")
    log = launch(
        f"filesrc location=in.mkv ! matroskademux ! h264parse ! {middle} ! {TO_FILE}", folder, "-v"
    )
    return np.fromfile(folder / "out.yuv", np.uint8).reshape(shape), log


def max_difference(a, b):
    return np.abs(np.subtract(a, b, dtype=float)).max()


def test_decoded_video_gets_cleaner(noisy_h264, clean_frames, tmp_path):
    noisy, _ = decode("decodebin", noisy_h264, tmp_path, clean_frames.shape)
    denoised, _ = decode("decodebin ! cudabm3d", noisy_h264, tmp_path, clean_frames.shape)
    assert psnr(denoised, clean_frames) > psnr(noisy, clean_frames) + 12
    assert max_difference(denoised, clean_frames) < max_difference(noisy, clean_frames) / 2


@pytest.mark.parametrize("after", ["", "! cudadownload"])
def test_nvdec_frames_arrive_as_cuda_memory(nvdec, noisy_h264, clean_frames, tmp_path, after):
    middle = f"nvh264dec ! cudabm3d name=bm3d sigma=20 temporal=false {after}"
    on_gpu, log = decode(middle, noisy_h264, tmp_path, clean_frames.shape)
    assert re.search(r"bm3d\.GstPad:sink: caps = video/x-raw\(memory:CUDAMemory\)", log)
    assert "WARNING" not in log
    on_cpu, _ = decode(
        "nvh264dec ! cudabm3d sigma=20 temporal=false backend=cpu",
        noisy_h264,
        tmp_path,
        on_gpu.shape,
    )
    assert psnr(on_gpu, on_cpu) > 52
    assert max_difference(on_gpu, on_cpu) <= 10  # half of sigma
    assert psnr(on_gpu, clean_frames) == pytest.approx(psnr(on_cpu, clean_frames), abs=0.05)


def test_a_short_raw_frame_names_the_cause(tmp_path):
    # After whole frames, since gst-launch-1.0 1.22 can hang on an error that comes before preroll.
    (tmp_path / "short.yuv").write_bytes(bytes(3 * 4608 + 1000))
    caps = "video/x-raw,format=NV12,width=64,height=48,framerate=25/1"
    log = launch(
        f"filesrc location=short.yuv blocksize=4608 ! {caps} ! cudabm3d ! fakesink",
        tmp_path,
        succeeds=False,
    )
    assert log.count("1000 bytes is too short") == 1


def test_only_the_fourier_transform_needs_cufft(gpu, tmp_path, monkeypatch):
    for version in range(11, 14):
        (tmp_path / f"libcufft.so.{version}").touch()
    monkeypatch.setenv("LD_LIBRARY_PATH", str(tmp_path), prepend=":")
    line = "videotestsrc num-buffers=2 ! cudabm3d sigma=9 transform={} ! fakesink async=false"
    launch(line.format("dct"), tmp_path)
    assert launch(line.format("fft"), tmp_path, succeeds=False).count("needs cuFFT") == 1
