"""The package and `meson install`."""

import json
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
    """A copy of the sources in which the package has been built.

    It is built without CUDA, and otherwise like build/, so that ccache has nearly all its objects.
    """
    checkout = tmp_path_factory.mktemp("package") / "a checkout"
    shutil.copytree(ROOT, checkout, ignore=shutil.ignore_patterns(".*", "build", "build-*"))
    shutil.copytree(ROOT / ".deps", checkout / ".deps", symlinks=True)
    options = json.loads(output("meson", "introspect", "--buildoptions", ROOT / "build"))
    alike = [
        f"-D{x['name']}={x['value']}" for x in options if x["name"] in ("werror", "cpu_targets")
    ]
    output(checkout / "packaging/deb", "-Dcuda=disabled", *alike)
    return checkout


def check_installation(prefix, clip, monkeypatch):
    (plugin,) = prefix.glob("lib/**/gstreamer-1.0/libgstcudafilters.so")
    assert "PATH)" not in output("readelf", "--dynamic", plugin)
    monkeypatch.setenv("GST_PLUGIN_PATH", str(plugin.parent))
    monkeypatch.setenv("GST_REGISTRY", str(prefix / "registry.bin"))
    chain = "cudabm3d ! cudahog model=people ! cudagaussianblur"
    launch(f"videotestsrc num-buffers=2 ! {chain} ! fakesink", prefix)
    output(prefix / "bin/cudafilters-denoise", clip, prefix / "clean.mkv")
    assert (prefix / "clean.mkv").stat().st_size < clip.stat().st_size
    with (
        Program([prefix / "bin/cudafilters-restream", "--port=0", f"yard={clip}"]) as server,
        Viewer(server.wait_for(r"serving (\S+)\n")[1]) as viewer,
    ):
        assert all(frame.luma.std() > 20 for frame in viewer.next(3))


@pytest.mark.xdist_group("packaged")
def test_the_package_runs(packaged, noisy_h264, tmp_path, monkeypatch):
    (package,) = packaged.glob("build-deb/gstreamer1.0-cudafilters_*.deb")
    assert "libgstrtspserver-1.0-0" in output("dpkg-deb", "--field", package, "Depends")
    output("dpkg-deb", "--extract", package, tmp_path)
    assert (tmp_path / plugins_dir().relative_to("/") / "libgstcudafilters.so").exists()
    assert "Willow Garage" in next(tmp_path.glob("usr/share/doc/*/copyright")).read_text()
    unit = (tmp_path / "usr/lib/systemd/system/cudafilters-restream.service").read_text()
    assert "ExecStart=/usr/bin/cudafilters-restream " in unit
    check_installation(tmp_path / "usr", noisy_h264, monkeypatch)


@pytest.mark.xdist_group("packaged")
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
