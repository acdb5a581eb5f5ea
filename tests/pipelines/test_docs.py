"""The commands, settings and property tables in the README and docs/."""

import os
import re
import shutil
import signal
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest
from launch import DENOISE, ROOT
from PIL import Image
from rtsp import RESTREAM, TIMEOUT, Camera, Program, Restreamer, wait_until

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
CAMERA = "rtsp://camera/stream"
SERVED = "rtsp://127.0.0.1:8554/door"

NOT_RUN_HERE = {
    r"^(examples/demo|tests/run)": "test_demo.py runs one, and the other runs this",
    r"packaging/deb|^\./bootstrap|^meson install": "test_install.py runs it, on a copy",
    r"^sudo": "it changes the machine",
    r"^export ": "it only sets a variable",
}
NEEDED_ELEMENTS = ("nvh264dec", "nvh264enc", "nvvideoconvert")
NEEDS_GPU = r"device-frames|compute-sanitizer|elements-contract cuda"


def blocks(language):
    for page in PAGES:
        text = page.read_text().replace("\\\n", " ")
        for block in re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
            yield page.name, block


def commands():
    for page, block in blocks("sh"):
        for line in block.splitlines():
            if not any(re.search(pattern, line) for pattern in NOT_RUN_HERE):
                yield pytest.param(line, id=f"{page}: {line[:60]}")


@pytest.fixture(scope="module")
def inputs(noisy_h264, tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    shutil.copy(noisy_h264, folder / "noisy.mkv")
    for name in ("noisy.png", "noisy.jpg", "noisy.0.png", "noisy.1.png"):
        Image.effect_noise((64, 48), 20).convert("RGB").save(folder / name)
    # Longer than the queues and the encoder hold.
    sound = "-f lavfi -i testsrc2=s=64x48:d=5 -f lavfi -i sine=d=5 -c:a aac noisy-with-sound.mkv"
    subprocess.run(["ffmpeg", "-v", "error", *sound.split()], cwd=folder, check=True)
    subprocess.run(
        ["ffmpeg", "-v", "error", "-i", "noisy-with-sound.mkv", "-c", "copy", "holiday.mp4"],
        cwd=folder,
        check=True,
    )
    (folder / "photos").mkdir()
    shutil.copy(folder / "noisy.jpg", folder / "photos")
    ((_, settings),) = blocks("ini")
    (folder / "cameras.conf").write_text(settings)
    for name in ("build", "examples", "tests"):
        (folder / name).symlink_to(ROOT / name)
    shutil.copytree(ROOT / "docs", folder / "docs")
    return folder


def with_stand_ins(command, stack):
    if CAMERA in command:
        command = command.replace(CAMERA, stack.enter_context(Camera("--fps", 10)).url)
    if SERVED in command:
        server = stack.enter_context(Restreamer("door=noisy.mkv"))
        server.wait_for("playing")
        command = command.replace(SERVED, server.url("door"))
    if "tests/bench" in command:
        command += " --help"
    command = command.replace("v4l2src", "videotestsrc num-buffers=5")
    command = command.replace("autovideosink", "fakesink")
    return re.sub("^cudafilters-restream", "cudafilters-restream --port=0", command)


def has_output(folder):
    return any(path.stat().st_size > 100 for path in folder.glob("clean.*"))


@pytest.mark.parametrize("command", commands())
def test_a_documented_command_works(command, inputs, tmp_path, monkeypatch, request):
    for name in (name for name in NEEDED_ELEMENTS if name in command):
        if subprocess.run(["gst-inspect-1.0", "--exists", name]).returncode != 0:
            pytest.skip(f"needs {name}")
    if re.search(NEEDS_GPU, command):
        request.getfixturevalue("gpu")
    if "compute-sanitizer" in command:
        pytest.skip("takes minutes")
    shutil.copytree(inputs, tmp_path, symlinks=True, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    for program in (DENOISE, RESTREAM):
        monkeypatch.setenv("PATH", str(Path(program).parent), prepend=os.pathsep)

    with ExitStack() as stack:
        line = with_stand_ins(command, stack)
        program = stack.enter_context(Program(["bash", "-o", "pipefail", "-c", line]))
        if command.startswith("cudafilters-restream") and "--check" not in command:
            for name in re.findall(r" (\w+)=(?:rtsp|noisy)", command):
                program.wait_for(f"{name}: playing")
            program.process.terminate()
        elif CAMERA in command:
            wait_until(lambda: has_output(tmp_path), lambda: program.log)
            program.process.send_signal(signal.SIGINT)
        assert program.wait() == 0, program.log
    assert has_output(tmp_path) == ("clean." in command)


def check_tables(*pages):
    command = [ROOT / "docs/property_tables.py", "--check", *pages]
    return subprocess.run(command, capture_output=True, text=True, timeout=TIMEOUT).stderr


def test_the_property_tables_are_fresh():
    assert check_tables() == ""


def test_a_stale_property_table_is_noticed(tmp_path):
    page = tmp_path / "page.md"
    page.write_text((ROOT / "docs/cudahog.md").read_text().replace("| 1.05 |", "| 1.1 |"))
    assert "page.md has a stale property table" in check_tables(page)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]+))?\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", x.lower()).replace(" ", "-") for x in headings]
