"""The probe that the defaults are fitted with runs the same stages as the element."""

import clips
import numpy as np
import probe
from launch import ROOT


def test_the_probe_gives_what_the_element_gives():
    _, noisy = clips.at_night(clips.cropped(clips.VTEST, 160, 128, 6, (300, 150)), seed=1)
    # The element moves clipped samples before it filters them, and the probe does not undo that.
    noisy = noisy.clip(1, 254)
    library = ROOT / "build/kernels/libprobe.so"
    shapes = [(128, 160), (64, 80), (64, 80)]
    denoiser = probe.Probe(library, probe.built_in_weights(library), shapes, is_rgb=False)
    for frame, expected in zip(noisy, clips.denoised(noisy, "backend=cpu"), strict=True):
        denoiser.measure([frame])
        denoiser.filter()
        denoiser.finish()
        actual = np.concatenate([plane.ravel() for plane in denoiser.planes("output")]) + 128
        assert np.abs(actual.clip(0, 255) - expected.ravel()).max() < 0.51
