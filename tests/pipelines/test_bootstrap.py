"""Which options bootstrap gives a build folder, as one script follows another."""

import os
import re
import shutil
import subprocess

import pytest
from launch import ROOT

STAND_INS = {
    "meson": 'mkdir -p build; touch build/build.ninja; echo "$@" >>meson.log',
    "dpkg-query": "echo installed",
    "nvidia-smi": "",
    "pkg-config": "",
    "packaging/toolkit": "",
}


def options_after(levels, checkout):
    """Runs bootstrap at each level, and returns the last value that Meson got for each option."""
    (checkout / "packaging").mkdir()
    for name in ["bootstrap", "packaging/apt.sh"]:
        shutil.copy(ROOT / name, checkout / name)
    for name, script in STAND_INS.items():
        (checkout / name).write_text(f"#!/bin/sh\n{script}\n")
        (checkout / name).chmod(0o755)
    env = {"PATH": f"{checkout}:{os.defpath}", "PIP_NO_INDEX": "1"}
    for level in levels:
        subprocess.run([checkout / "bootstrap", level], env=env, check=True, capture_output=True)
    return dict(re.findall(r"-D(\w+)=(\S+)", (checkout / "meson.log").read_text()))


@pytest.mark.parametrize(
    ("levels", "targets", "tests"),
    [
        (["demo"], "native", "disabled"),
        (["demo", "tests"], "native", "enabled"),
        (["plugin"], "all", "disabled"),
        (["demo", "plugin"], "all", "disabled"),
        (["tests", "plugin", "demo"], "all", "enabled"),
    ],
)
def test_a_build_that_may_be_installed_is_for_every_machine(levels, targets, tests, tmp_path):
    assert options_after(levels, tmp_path) == {
        "cuda": "auto",
        "cpu_targets": targets,
        "gpu_architectures": targets,
        "tests": tests,
    }
