"""The package, `meson install`, and which CUDA toolkit bootstrap chooses."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from launch import ROOT, launch
from rtsp import Program, Viewer


def output(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def plugins_dir():
    return Path(output("pkg-config", "--variable=pluginsdir", "gstreamer-1.0").strip())


@pytest.fixture(scope="module")
def packaged(tmp_path_factory):
    """A copy of the sources in which the package has been built, without CUDA to save minutes."""
    checkout = tmp_path_factory.mktemp("package") / "a checkout"
    shutil.copytree(ROOT, checkout, ignore=shutil.ignore_patterns(".*", "build", "build-*"))
    output(checkout / "packaging/deb", "-Dcuda=disabled")
    return checkout


def check_installation(prefix, clip, monkeypatch):
    (plugin,) = prefix.glob("lib/**/gstreamer-1.0/libgstcudafilters.so")
    assert "PATH)" not in output("readelf", "--dynamic", plugin)
    monkeypatch.setenv("GST_PLUGIN_PATH", str(plugin.parent))
    monkeypatch.setenv("GST_REGISTRY", str(prefix / "registry.bin"))
    chain = "cudabm3d ! cudahog model=people ! cudagaussianblur"
    launch(f"videotestsrc num-buffers=2 ! {chain} ! fakesink", prefix)
    with (
        Program([prefix / "bin/cudafilters-restream", "--port=0", f"yard={clip}"]) as server,
        Viewer(server.wait_for(r"serving (\S+)\n")[1]) as viewer,
    ):
        assert all(frame.luma.std() > 20 for frame in viewer.next(3))


def test_the_package_runs(packaged, noisy_h264, tmp_path, monkeypatch):
    (package,) = packaged.glob("build-deb/gstreamer1.0-cudafilters_*.deb")
    assert "libgstrtspserver-1.0-0" in output("dpkg-deb", "--field", package, "Depends")
    output("dpkg-deb", "--extract", package, tmp_path)
    assert (tmp_path / plugins_dir().relative_to("/") / "libgstcudafilters.so").exists()
    assert "Willow Garage" in next(tmp_path.glob("usr/share/doc/*/copyright")).read_text()
    unit = (tmp_path / "usr/lib/systemd/system/cudafilters-restream.service").read_text()
    assert "ExecStart=/usr/bin/cudafilters-restream " in unit
    check_installation(tmp_path / "usr", noisy_h264, monkeypatch)


def test_meson_installs_under_another_prefix(packaged, noisy_h264, tmp_path, monkeypatch):
    monkeypatch.setenv("BUILD_DIR", "build-deb")
    output(packaged / "bootstrap", f"--prefix={tmp_path}", "--libdir=lib")
    output("meson", "install", "-C", packaged / "build-deb")
    check_installation(tmp_path, noisy_h264, monkeypatch)


def test_the_plugin_links_no_nvidia_library():
    needed = output("readelf", "--dynamic", ROOT / "build/gst/libgstcudafilters.so")
    assert "[libgstvideo" in needed
    assert "[libcu" not in needed


def test_the_prefix_is_gstreamers_unless_one_is_given(tmp_path):
    def destinations():
        installed = json.loads(output("meson", "introspect", "--installed", tmp_path))
        return [Path(path) for path in installed.values()]

    output("meson", "setup", "-Dcuda=disabled", "-Dtests=disabled", tmp_path, ROOT)
    assert plugins_dir() / "libgstcudafilters.so" in destinations()
    output("meson", "setup", "--reconfigure", "--prefix=/opt/filters", tmp_path, ROOT)
    assert all(path.is_relative_to("/opt/filters") for path in destinations())


def banner(cuda):
    return f"| NVIDIA-SMI 550.54.15    Driver Version: 550.54.15    CUDA Version: {cuda}     |"


@pytest.fixture
def choose(tmp_path):
    """Runs packaging/toolkit with stand-ins, in a checkout that has toolkits for three drivers."""
    script = tmp_path / "packaging/toolkit"
    script.parent.mkdir()
    shutil.copy(ROOT / "packaging/toolkit", script)
    for driver in ["12.4", "12.10", "13.0"]:
        (tmp_path / ".cuda" / driver).mkdir(parents=True)
    chosen = tmp_path / ".cuda/chosen"
    chosen.write_text("earlier")

    def run(nvidia_smi, nvcc, **variables):
        release = f"Cuda compilation tools, release {nvcc}, V{nvcc}.1" if nvcc else ""
        for name, text in {"nvidia-smi": nvidia_smi, "nvcc": release}.items():
            (tmp_path / name).write_text(f"#!/bin/sh\necho '{text}'\n")
            (tmp_path / name).chmod(0o755)
        env = {"PATH": f"{tmp_path}:{os.defpath}", "PIP_NO_INDEX": "1", **variables}
        result = subprocess.run(script, env=env, check=True, capture_output=True, text=True)
        return chosen.read_text().strip() if chosen.exists() else None, result.stderr

    return run


@pytest.mark.parametrize(
    ("nvidia_smi", "nvcc", "fetched"),
    [
        (banner("12.4"), None, "12.4"),
        (banner("12.4"), "11.8", "12.4"),
        (banner("12.4"), "12.0", None),
        (banner("12.4"), "12.4", None),
        (banner("12.4"), "12.6", "12.4"),
        (banner("12.4"), "13.0", "12.4"),
        (banner("12.10"), "12.9", None),
        (banner("13.0"), "12.9", None),
        ("| KMD Version: 580.65.06    CUDA UMD Version: 13.0 |", None, "13.0"),
    ],
)
def test_the_toolkit_is_no_newer_than_the_driver(choose, nvidia_smi, nvcc, fetched):
    assert choose(nvidia_smi, nvcc) == (fetched, "")


def test_another_machines_driver_can_be_named(choose):
    assert choose(banner("13.0"), "13.0", DRIVER_CUDA="12.4") == ("12.4", "")
    with pytest.raises(subprocess.CalledProcessError):
        choose(banner("13.0"), "13.0", DRIVER_CUDA="550")


@pytest.mark.parametrize(
    ("nvidia_smi", "fetched", "advice"),
    [
        (banner("11.4"), None, "Install driver 525"),
        (banner("N/A"), "earlier", "libcuda"),
        ("Failed to initialize NVML: Driver/library version mismatch", "earlier", "reboot"),
        (banner("12.8"), None, "can be reached"),
    ],
)
def test_a_driver_that_cannot_be_served_gets_advice(choose, nvidia_smi, fetched, advice):
    toolkit, log = choose(nvidia_smi, None)
    assert toolkit == fetched
    assert advice in log
