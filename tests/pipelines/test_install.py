"""Where `meson install` puts the plugin, and which CUDA toolkit bootstrap chooses."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from launch import ROOT, launch


def output(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def plugins_dir():
    return Path(output("pkg-config", "--variable=pluginsdir", "gstreamer-1.0").strip())


@pytest.fixture
def destdir(tmp_path):
    # The log of a real installation is root's, and `ninja uninstall` needs it.
    log = ROOT / "build/meson-logs/install-log.txt"
    kept = log.rename(log.with_suffix(".kept")) if log.exists() else None
    try:
        output("meson", "install", "-C", ROOT / "build", "--no-rebuild", "--destdir", tmp_path)
    finally:
        if kept:
            kept.replace(log)
    return tmp_path


def test_the_installed_plugin_runs(destdir, tmp_path, monkeypatch):
    (plugin,) = destdir.glob("**/gstreamer-1.0/libgstcudafilters.so")
    dynamic = output("readelf", "--dynamic", plugin)
    assert "PATH)" not in dynamic
    assert "[libcu" not in dynamic

    # Only these two plugins, since scanning all of the system's takes seconds.
    (plugin.parent / "libgstcoreelements.so").symlink_to(plugins_dir() / "libgstcoreelements.so")
    monkeypatch.setenv("GST_PLUGIN_PATH", str(plugin.parent))
    monkeypatch.setenv("GST_PLUGIN_SYSTEM_PATH", "")
    monkeypatch.setenv("GST_REGISTRY", str(tmp_path / "registry.bin"))
    launch(
        "fakesrc num-buffers=2 sizetype=fixed sizemax=16384 filltype=pattern"
        " ! video/x-raw,format=GRAY8,width=128,height=128,framerate=25/1"
        " ! cudabm3d ! cudagaussianblur ! cudahog ! fakesink",
        tmp_path,
    )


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
