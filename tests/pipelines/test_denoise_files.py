"""cudafilters-denoise's flags, folders, and care for the files that it reads and writes."""

import os
import pty
import resource
import signal
import subprocess

import numpy as np
import pytest
from launch import DENOISE, psnr
from PIL import Image
from restreaming import SMALL_CLIP, make_clip
from rtsp import TIMEOUT, wait_until

MASK = ("--set=regions=0,0,1,0.25", "--set=regions-size=1x1")


def denoise(*arguments, **options):
    return subprocess.run(
        [DENOISE, *arguments], capture_output=True, text=True, timeout=TIMEOUT, **options
    )


def photograph(path, size=(64, 48), **options):
    noise = np.random.default_rng(1).normal(128, 15, (*size[::-1], 3))
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(noise.astype(np.uint8)).save(path, **options)
    return path


def contents(folder):
    return {str(x.relative_to(folder)): x.read_bytes() for x in folder.rglob("*") if x.is_file()}


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("a.png", "one INPUT and one OUTPUT"),
        ("a.png b.png c.png", "one INPUT and one OUTPUT"),
        ("--fast a.png b.png", "--fast"),
        ("--quality=0 a.png b.png", "from 1 to 100"),
        ("-s strength a.png b.png", "expected KEY=VALUE"),
        ("-s hide-peple=true a.png b.png", "'hide-peple' is no key"),
        ("-s cudabm3d.sigma=300 a.png b.png", "from -1 to 255"),
        ("-s regions=0,0,9,9 a.png b.png", "needs regions-size"),
        ("-s regions=0,0,9,9 -s regions=9,9,9,9 a.png b.png", "given twice"),
        ("-s gpu=200 a.png b.png", "there is no GPU 200"),
    ],
)
def test_a_wrong_flag_gets_one_line_and_nothing_is_done(arguments, words, tmp_path):
    photograph(tmp_path / "a.png")
    result = denoise(*arguments.split(), cwd=tmp_path)
    (line,) = result.stderr.splitlines()
    assert result.returncode == 2 and words in line
    assert list(contents(tmp_path)) == ["a.png"]


def test_it_replaces_a_file_only_when_told_to(tmp_path):
    source, target = photograph(tmp_path / "a.png"), tmp_path / "b.png"
    target.write_text("mine")
    result = denoise(source, target)
    assert result.returncode == 1 and "--overwrite" in result.stderr
    assert target.read_text() == "mine"
    assert denoise("--overwrite", source, target).returncode == 0
    assert np.asarray(Image.open(target)).std() < 5


@pytest.mark.parametrize(
    "arguments",
    [
        "a.png a.png",
        "a.png .",
        "a.png soft.png",
        "soft.png a.png",
        "a.png hard.png",
        "--compare=a.png a.png b.png",
        "--compare=b.png a.png b.png",
        ". .",
        "a.png fifo",
    ],
)
def test_it_never_replaces_its_input_or_a_pipe(arguments, tmp_path):
    source = photograph(tmp_path / "a.png")
    (tmp_path / "soft.png").symlink_to(source)
    (tmp_path / "hard.png").hardlink_to(source)
    before = contents(tmp_path)
    os.mkfifo(tmp_path / "fifo")
    result = denoise("--overwrite", *arguments.split(), cwd=tmp_path)
    assert result.returncode == 1 and len(result.stderr.splitlines()) == 1
    assert contents(tmp_path) == before


def test_a_result_has_the_inputs_date_and_is_as_private(tmp_path):
    source, target = photograph(tmp_path / "a.png"), tmp_path / "b.png"
    source.chmod(0o400)
    os.utime(source, (1e9, 1e9))
    assert denoise(source, target).returncode == 0
    assert (target.stat().st_mtime, target.stat().st_mode & 0o777) == (1e9, 0o600)


@pytest.mark.parametrize("kind", ["png", "jpg", "tif", "webp", "mkv", "mp4"])
def test_a_failed_write_leaves_what_was_there(kind, tmp_path):
    source, target = tmp_path / f"a.{kind}", tmp_path / f"b.{kind}"
    make_clip(source, source=SMALL_CLIP) if kind[0] == "m" else photograph(source, (200, 150))
    target.write_text("mine")
    before = contents(tmp_path)
    subprocess.run(["gst-inspect-1.0", "cudabm3d"], check=True, capture_output=True)
    result = denoise(
        *("--overwrite", "--set=cudabm3d.strength=0", source, target),
        env=os.environ | {"GST_REGISTRY_UPDATE": "no", "ORC_CODE": "backup"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000)),
    )
    assert result.returncode == 1 and "too large" in result.stderr, result.stderr
    assert contents(tmp_path) == before


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_run_leaves_no_result_and_the_next_tidies_up(number, tmp_path):
    source = make_clip(tmp_path / "a.y4m", "-pix_fmt", "yuv420p", source=SMALL_CLIP)
    target = tmp_path / "b.mkv"
    with subprocess.Popen([DENOISE, "-", target], stdin=subprocess.PIPE) as program:
        program.stdin.write(source.read_bytes())
        program.stdin.flush()
        wait_until(lambda: list(tmp_path.glob(".*.part")))
        assert "another run" in denoise(source, target).stderr
        program.send_signal(number)
        assert program.wait(TIMEOUT) == (-number if number == signal.SIGKILL else 128 + number)
    assert not target.exists()
    assert denoise(source, target).returncode == 0
    assert sorted(contents(tmp_path)) == ["a.y4m", "b.mkv"]


def test_a_folder_is_mirrored_past_bad_files_and_resumed(tmp_path):
    photos, clean = tmp_path / "photos", tmp_path / "photos/clean"
    good = [
        "-a %d #1.JPG",
        "concat:x\n\x1b[2J.png",
        os.fsdecode(b"caf\xe9.png"),
        "x" * 250 + ".png",
    ]
    for name in [*good, "2024/b.png", "cut.jpg"]:
        photograph(photos / name)
    make_clip(photos / "2024/clip.mkv", source=SMALL_CLIP)
    whole = (photos / "cut.jpg").read_bytes()
    (photos / "cut.jpg").write_bytes(whole[: len(whole) // 2])
    (photos / "notes.txt").write_text("Keep these.\n")
    (photos / "loop").symlink_to(photos)
    os.mkfifo(photos / "pipe.mkv")

    first = denoise(photos, clean)
    assert first.returncode == 1 and "6 written, 1 failed" in first.stderr, first.stderr
    assert all(name in first.stderr for name in ("cut.jpg", "notes.txt", "loop", "pipe.mkv"))
    assert sorted(contents(clean)) == sorted([*good, "2024/b.png", "2024/clip.mkv"])

    (photos / "cut.jpg").write_bytes(whole)
    (clean / "2024/b.png").write_text("done")
    second = denoise(photos, clean)
    assert second.returncode == 0 and "1 written, 0 failed" in second.stderr
    assert (clean / "2024/b.png").read_text() == "done"
    assert "7 written" in denoise("--overwrite", photos, clean).stderr


def test_a_result_never_lands_on_another_input(tmp_path):
    for name in ("photos/a.png", "photos/photos/a.png"):
        photograph(tmp_path / name)
    before = contents(tmp_path / "photos")
    result = denoise("--overwrite", tmp_path / "photos", tmp_path)
    assert result.returncode == 1 and "among the inputs" in result.stderr
    assert contents(tmp_path / "photos") == before


def test_a_name_cannot_steer_the_terminal(tmp_path):
    result = denoise(tmp_path / "a\x1b[2J\n.png", tmp_path / "b.png")
    assert result.stderr.endswith("a?[2J?.png: there is no such file\n")


@pytest.mark.parametrize("masks", [(), MASK])
def test_the_comparison_is_upright_and_has_the_masks_on_both_sides(masks, tmp_path):
    exif = Image.Exif()
    exif[0x112] = 6
    source = photograph(tmp_path / "a.jpg", exif=exif, quality=100)
    result = denoise(*masks, "--compare", tmp_path / "both.png", source, tmp_path / "b.jpg")
    assert result.returncode == 0, result.stderr
    both = np.asarray(Image.open(tmp_path / "both.png").convert("L"))
    before, after = both[:, :48], both[:, -48:]
    assert both.shape == (64, 2 * 48 + 8)
    upright = np.rot90(np.asarray(Image.open(source).convert("L")), -1)
    assert psnr(before[20:], upright[20:]) > 38 and after[20:].std() < 4
    assert (before[:16].max() < 8) == (after[:16].max() < 8) == bool(masks)


def test_a_terminal_gets_a_bar_and_a_summary(tmp_path):
    source = make_clip(tmp_path / "a.mkv", source=SMALL_CLIP)
    ours, theirs = pty.openpty()
    command = [DENOISE, "--set=cudabm3d.sigma=7", "--set=gpu=none", source, tmp_path / "b.mkv"]
    subprocess.run(command, stderr=theirs, check=True, timeout=TIMEOUT)
    shown = os.read(ours, 65536).decode()
    for descriptor in (ours, theirs):
        os.close(descriptor)
    assert f"[{'#' * 20}] 100%  frame 25, " in shown
    assert "Back end:    cpu" in shown and "Noise level: 7.0" in shown
