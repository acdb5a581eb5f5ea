"""cudafilters-restream plays cameras that have the habits of real ones."""

import re
import subprocess
from contextlib import ExitStack
from dataclasses import replace

import numpy as np
import pytest
from odd_camera import habits
from odd_camera.habits import Habit
from odd_camera.server import OddCamera
from restreaming import PLAYING, frame_sizes, frames_of
from rtsp import Restreamer, Viewer, wait_until

NO_DENOISING = "--set=cudabm3d.sigma=0"


@pytest.mark.parametrize(
    "group",
    [
        habits.DESCRIPTIONS | habits.LOGINS,
        habits.SESSIONS | habits.STREAMS | habits.H264_STREAMS | habits.H265_STREAMS,
    ],
    ids=["descriptions and logins", "sessions and streams"],
)
def test_each_habit_plays_in_one_unbroken_session(group):
    with ExitStack() as stack:
        cameras = {name: stack.enter_context(OddCamera(habit)) for name, habit in group.items()}
        sources = (f"{name}={camera.url}" for name, camera in cameras.items())
        restreamer = stack.enter_context(Restreamer(*sources, NO_DENOISING, "--set=timeout=20"))

        def waiting():
            return [name for name in cameras if frames_of(name, restreamer.log) < 60]

        wait_until(lambda: not waiting(), lambda: f"{waiting()} do not play")
        assert re.findall(r".*; (?:attempt|trying).*", restreamer.log) == []
        assert [name for name, camera in cameras.items() if camera.plays != 1] == []
        # The count in the log lags by up to a status line and a decoder's delay.
        lost = {
            name: camera.frames_sent - frames_of(name, restreamer.log, with_drops=True)
            for name, camera in cameras.items()
            if "late-key-frame" not in name
        }
        assert max(lost.values()) < np.median(list(lost.values())) + 30, lost


@pytest.mark.parametrize("challenge", [habits.DIGEST, habits.BASIC])
@pytest.mark.parametrize("refusal", ["401 Unauthorized", "403 Forbidden", None])
def test_a_wrong_password_is_sent_once_an_attempt(challenge, refusal):
    with (
        OddCamera(Habit(challenges=(challenge,), refusal=refusal)) as camera,
        Restreamer(f"door={camera.url}", "--set=door:password=wrong") as restreamer,
    ):
        restreamer.wait_for("password.*; attempt 1, the next in 30000 ms")
        # After a hang-up rtspsrc sends its request again, as some cameras do that after each 401.
        assert camera.login.refused == (1 if refusal else 2)


def test_bursts_within_the_latency_lose_no_frame():
    with (
        OddCamera(habits.BURSTS) as camera,
        Restreamer(f"door={camera.url}", NO_DENOISING, "--set=latency=600") as restreamer,
    ):
        wait_until(lambda: frames_of("door", restreamer.log) > 125)
    # A busy machine may stall once. A queue that is too short drops frames in every second.
    counts = re.findall(r"(\d+) dropped", restreamer.log)
    assert len(set(counts)) <= 2


@pytest.mark.parametrize(
    ("habit", "driver"),
    [
        (Habit("H264", encoder_options="fullrange=on"), None),
        (Habit("H264", encoder_options="fullrange=on"), "fake_driver"),
        (Habit("H265", encoder_options="range=full"), None),
        (Habit("JPEG", payload_type=26), None),
    ],
    ids=["H264", "H264 on a GPU", "H265", "JPEG"],
)
def test_full_range_keeps_its_levels(habit, driver, request):
    env = request.getfixturevalue(driver) if driver else None
    picture = "color=black:s=96x72,geq=lum='if(lt(X,W/2),20,240)':cb=128:cr=128"
    # FFmpeg takes those levels for limited range, and stretches them for JPEG.
    picture += ",scale=in_range=full:out_range=limited" if habit.codec == "JPEG" else ""
    with (
        OddCamera(replace(habit, picture=picture)) as camera,
        Restreamer(f"door={camera.url}", NO_DENOISING, env=env) as restreamer,
    ):
        restreamer.wait_for(PLAYING)
        with Viewer(restreamer.url("door")) as viewer:
            luma = wait_until(lambda: viewer.frames[3:])[0].luma
    # The viewer converts to limited range.
    assert luma[:, 20:140].mean() == pytest.approx(16 + 20 * 219 / 255, abs=3)
    assert luma[:, 180:300].mean() == pytest.approx(16 + 240 * 219 / 255, abs=3)


@pytest.mark.parametrize("rate", [5, 50])
def test_the_bit_rate_holds_at_a_frame_rate_that_is_not_stated(rate):
    # Noise takes all the bits that it is given. The stream's own header says 25 frames a second.
    habit = Habit(picture="color=gray:s=96x72,noise=alls=60:allf=t", rate=rate)
    with (
        OddCamera(replace(habit, encoder_options="qp=10")) as camera,
        Restreamer(f"door={camera.url}", NO_DENOISING, "--set=bitrate=100") as restreamer,
    ):
        wait_until(lambda: frames_of("door", restreamer.log) > 3 * rate)
        # A busy machine drops frames, and the measured rate follows. So this waits for four calm
        # seconds. It goes by the size of a frame, so that drops cannot hide too high a bit rate.
        bit_rates = []

        def holds():
            sizes = frame_sizes(restreamer.url("door"), 4 * rate)
            bit_rates.append(np.mean(sizes) * 8 * rate / 1000)
            return bit_rates[-1] == pytest.approx(100, rel=0.3)

        wait_until(holds, lambda: f"{bit_rates} kbit/s")


def make_certificate(pem):
    """Writes a key and a self-signed certificate, and returns its fingerprint."""
    make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=camera"
    address = "-addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*make.split(), *address.split(), "-keyout", pem, "-out", pem], check=True)
    show = "openssl x509 -noout -fingerprint -sha256 -in"
    return subprocess.check_output([*show.split(), pem], text=True).strip()


def test_a_self_signed_certificate_is_accepted_only_by_its_fingerprint(tmp_path):
    pem = tmp_path / "camera.pem"
    fingerprint = make_certificate(pem)
    with (
        OddCamera(Habit(challenges=(habits.BASIC,)), pem) as camera,
        OddCamera(Habit(), pem) as impostor,
        Restreamer(
            f"door={camera.url}",
            *(f"{name}={impostor.url}" for name in ("unknown", "other")),
            f"--set=door:tls-fingerprint={fingerprint}",
            f"--set=other:tls-fingerprint={'ab' * 32}",
        ) as restreamer,
    ):
        restreamer.wait_for(PLAYING)
        restreamer.wait_for("unknown: .* not trusted here. To accept it, set tls-fingerprint")
        restreamer.wait_for("other: .* does not match tls-fingerprint")
        assert (camera.plays, impostor.plays) == (1, 0)


def test_a_trusted_certificate_must_still_match_a_fingerprint(tmp_path):
    pem = tmp_path / "camera.pem"
    fingerprint = make_certificate(pem)
    # Only the restreamer's own mount namespace trusts the certificate.
    trust = 'mount --bind "$0" /etc/ssl/certs/ca-certificates.crt && exec "$@"'
    trusting = ["unshare", "--mount", "--map-root-user", "sh", "-c", trust, str(pem)]
    if subprocess.run([*trusting, "true"]).returncode != 0:
        pytest.skip("needs a mount namespace")
    with (
        OddCamera(Habit(), pem) as camera,
        Restreamer(
            *(f"{name}={camera.url}" for name in ("pinned", "trusted", "other")),
            f"--set=pinned:tls-fingerprint={fingerprint}",
            f"--set=other:tls-fingerprint={'ab' * 32}",
            under=trusting,
        ) as restreamer,
    ):
        restreamer.wait_for("other: .* does not match tls-fingerprint")
        wait_until(lambda: camera.plays >= 2)
        assert camera.plays == 2
