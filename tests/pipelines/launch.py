import os
import subprocess
from pathlib import Path

import numpy as np

ROOT = Path(__file__).parents[2]
DENOISE = os.environ.get("DENOISE", str(ROOT / "build/tools/denoise/cudafilters-denoise"))
VTEST = Path("/usr/share/doc/opencv-doc/examples/data/vtest.avi")
WIDTH, HEIGHT = 320, 240


def launch(description, folder, *options, succeeds=True):
    result = subprocess.run(
        ["gst-launch-1.0", *options, *description.split()],
        cwd=folder,
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert (result.returncode == 0) == succeeds, result.stdout + result.stderr
    assert "CRITICAL" not in result.stderr
    return result.stdout + result.stderr


def psnr(a, b):
    return 10 * np.log10(255**2 / np.mean((np.asarray(a, float) - np.asarray(b, float)) ** 2))
