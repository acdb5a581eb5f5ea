import subprocess

import numpy as np
import pytest
from launch import HEIGHT, ROOT, WIDTH, launch
from mediamtx import MediaMtx


@pytest.fixture(scope="session")
def clean_frames():
    """Ten I420 frames, with luma and chroma as one array of rows."""
    y, x = np.mgrid[: HEIGHT * 3 // 2, :WIDTH]
    return np.array(
        [128 + 50 * np.sin((x + 3 * t) / 17) + 30 * (y // 40 % 2) for t in range(10)]
    ).round()


@pytest.fixture(scope="session")
def noisy_h264(clean_frames, tmp_path_factory):
    folder = tmp_path_factory.mktemp("h264")
    noisy = clean_frames + np.random.default_rng(1).normal(0, 20, clean_frames.shape)
    noisy.round().clip(0, 255).astype(np.uint8).tofile(folder / "noisy.yuv")
    launch(
        f"filesrc location=noisy.yuv ! rawvideoparse format=i420 width={WIDTH} height={HEIGHT}"
        " ! x264enc pass=quant quantizer=12 ! matroskamux ! filesink location=noisy.mkv",
        folder,
    )
    return folder / "noisy.mkv"


@pytest.fixture(scope="session")
def nvdec():
    if subprocess.run(["gst-inspect-1.0", "--exists", "nvh264dec"]).returncode != 0:
        pytest.skip("needs a GPU with NVDEC")


@pytest.fixture(scope="session")
def gpu():
    line = "videotestsrc num-buffers=1 ! cudagaussianblur ! fakesink"
    log = launch(line, ".")
    if "Running on the CPU" in log:
        pytest.skip("needs a GPU")


@pytest.fixture(scope="session")
def fake_driver(tmp_path_factory):
    """The environment for three stand-in GPUs, of which the second has no NVENC."""
    build = ROOT / "build"
    if not (build / "tests/fake-driver/libcuda.so.1").exists():
        pytest.skip("needs a build with CUDA")
    return {
        "FAKE_GPUS": "3",
        "LD_LIBRARY_PATH": str(build / "tests/fake-driver"),
        "GST_PLUGIN_PATH": f"{build}/gst:{build}/tests/stand-in-nvcodec",
        "GST_REGISTRY": str(tmp_path_factory.mktemp("registry") / "registry.bin"),
    }


@pytest.fixture
def mediamtx(tmp_path):
    with MediaMtx(tmp_path) as server:
        yield server


@pytest.fixture(params=["cpu", "cuda"])
def backend(request):
    if request.param == "cuda":
        request.getfixturevalue("gpu")
    return request.param
