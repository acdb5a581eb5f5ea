"""Which CUDA toolkit bootstrap chooses, and which GPUs Meson compiles for."""

import os
import re
import shutil
import subprocess

import pytest
from launch import ROOT


def stand_in(path, text):
    """Writes a program that prints `text`."""
    path.write_text(f"#!/bin/sh\necho '{text}'\n")
    path.chmod(0o755)


def banner(cuda):
    return f"| NVIDIA-SMI 550.54.15    Driver Version: 550.54.15    CUDA Version: {cuda}     |"


@pytest.fixture
def choose(tmp_path):
    """Runs packaging/toolkit with stand-ins, in a checkout that has fetched some toolkits."""
    script = tmp_path / "packaging/toolkit"
    script.parent.mkdir()
    shutil.copy(ROOT / "packaging/toolkit", script)
    for version in ["12.4", "12.9", "12.10", "13.0", "13.2", "13.3"]:
        (tmp_path / ".cuda" / version).mkdir(parents=True)
    chosen = tmp_path / ".cuda/chosen"
    chosen.write_text("earlier")

    def run(nvidia_smi, nvcc, glibc="2.36", **variables):
        release = f"Cuda compilation tools, release {nvcc}, V{nvcc}.1" if nvcc else ""
        stand_in(tmp_path / "nvidia-smi", nvidia_smi)
        stand_in(tmp_path / "nvcc", release)
        stand_in(tmp_path / "getconf", f"glibc {glibc}")
        env = {"PATH": f"{tmp_path}:{os.defpath}", "PIP_NO_INDEX": "1", **variables}
        result = subprocess.run(script, env=env, check=True, capture_output=True, text=True)
        fetched = chosen.read_text().strip() if chosen.exists() else None
        assert result.stdout.strip() == (fetched or nvcc or "")
        return fetched, result.stderr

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


@pytest.mark.parametrize(
    ("glibc", "driver", "nvcc", "fetched"),
    [
        ("2.39", "13.0", "12.0", None),
        ("2.41", "13.0", "12.4", "13.0"),
        ("2.41", "13.0", "13.0", None),
        ("2.42", "13.0", None, "13.2"),
        ("2.42", "13.0", "13.0", "13.2"),
        ("2.43", "13.1", "13.1", "13.2"),
        ("2.43", "13.0", "13.2", None),
        ("2.43", "13.3", "13.2", None),
        ("2.43", "13.3", "12.4", "13.3"),
    ],
)
def test_the_toolkit_is_new_enough_for_glibc(choose, glibc, driver, nvcc, fetched):
    assert choose(banner(driver), nvcc, glibc) == (fetched, "")


@pytest.mark.parametrize("glibc", ["2.41", "2.43"])
def test_a_new_glibc_needs_a_driver_for_cuda_13(choose, glibc):
    toolkit, log = choose(banner("12.9"), None, glibc)
    assert toolkit is None
    assert "Install driver 580" in log


@pytest.mark.parametrize(
    ("gpus", "nvcc", "fetched"),
    [("8.9", "12.4", None), ("12.0\n8.9", "12.4", "12.9"), ("12.0", "12.8", None)],
)
def test_the_toolkit_is_new_enough_for_the_gpus(choose, gpus, nvcc, fetched):
    assert choose(f"{banner('12.9')}\n{gpus}", nvcc) == (fetched, "")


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


@pytest.mark.parametrize(
    ("options", "expected"),
    [([], {75, 80, 86, 87, 89, 90}), (["-Dgpu_architectures=native"], {86, 87})],
)
def test_the_gpus_that_are_present_get_machine_code(tmp_path, monkeypatch, options, expected):
    if "-gencode" not in (ROOT / "build/build.ninja").read_text():
        pytest.skip("needs a build with CUDA")
    stand_in(tmp_path / "nvidia-smi", "8.6\n6.1\n8.7\n8.6")
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    subprocess.run(["meson", "setup", "-Dtests=disabled", *options, tmp_path, ROOT], check=True)
    commands = (tmp_path / "build.ninja").read_text()
    # Only some toolkits know sm_120.
    assert {int(code) for code in re.findall(r"code=sm_(\d+)", commands)} - {120} == expected
    assert "code=compute_75" in commands
