"""What libavformat and libavcodec would lose in silence is kept, or else named."""

import subprocess
from pathlib import Path

import numpy as np
import pytest
from launch import DENOISE
from restreaming import make_clip
from videos import (
    PICTURE,
    SOUND,
    UNFILTERED,
    denoise,
    ffmpeg,
    frames,
    packets,
    pixels,
    probe,
    refusal,
    video,
)

PAL = "-s 720x576 -t 0.08"


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def mean_colour(name):
    return np.frombuffer(pixels(name, "rgb24"), np.uint8).reshape(-1, 3).mean(0)


def test_long_chapters_and_a_timecode_survive_in_mp4():
    chapter = "[CHAPTER]\nTIMEBASE=1/1\nSTART={}\nEND={}\ntitle=Part\n"
    Path("tags.txt").write_text(
        ";FFMETADATA1\n" + chapter.format(0, 600) + chapter.format(600, 700)
    )
    ffmpeg(
        f"-f lavfi -i color=s=32x32:r=1:d=700 {SOUND} -i tags.txt"
        " -video_track_timescale 90000 -timecode 01:02:03:00 in.mp4"
    )
    denoise(f"{UNFILTERED} in.mp4 out.mp4")
    old, new = (
        [round(float(it["start_time"])) for it in probe(name)["chapters"]]
        for name in ("in.mp4", "out.mp4")
    )
    assert new == old == [0, 600]
    assert probe("out.mp4")["streams"][0]["tags"]["timecode"].startswith("01:02:03:0")


def test_a_timecode_that_the_muxer_cannot_make_again_is_a_loss():
    ffmpeg(f"{PICTURE} -vf setpts=N*100/TB -bf 0 -vsync passthrough -timecode 01:02:03:04 in.mp4")
    assert "tmcd" in refusal("in.mp4 out.mp4")


@pytest.mark.parametrize(
    "target", ["prores out.mov", "mpeg2 out.mkv", "mpeg4 out.mov", "mpeg4 out.mp4", "vp8 out.webm"]
)
def test_full_range_keeps_its_shadows(target):
    ffmpeg("-f lavfi -i color=0x1f1f1f:96x64:d=0.08 -pix_fmt yuvj420p in.mp4")
    codec, output = target.split()
    said = denoise(f"{UNFILTERED} --codec {codec} in.mp4 {output}")
    assert ("limited range" in said) == (output != "out.mp4")
    assert mean_colour(output) == pytest.approx(mean_colour("in.mp4"), abs=2)


def test_rgb_gets_the_matrix_that_untagged_video_is_read_with():
    ffmpeg("-f lavfi -i color=0x20c040:96x64:d=0.08,format=rgb24 -c:v png in.mov")
    denoise(f"{UNFILTERED} --drop chroma in.mov out.y4m")
    assert mean_colour("out.y4m") == pytest.approx(mean_colour("in.mov"), abs=2)


@pytest.mark.parametrize(
    ("options", "words", "part"),
    [
        ("-s 256x128 -colorspace smpte170m", "--codec dnxhr in.mkv out.mov", "colour"),
        ("-colorspace bt709", "--codec mjpeg in.mkv out.mov", "colour"),
        ("-colorspace bt709", "--codec mpeg4 in.mkv out.avi", "colour"),
        ("-colorspace bt709", "--codec vp8 in.mkv out.webm", "colour"),
        ("-c:v ffv1 -color_range pc", "--codec ffv1 in.mkv out.avi", "colour"),
        (f"-itsoffset 0.3 {SOUND} -c:a aac", "in.mkv out.avi", "timing"),
        (f"{SOUND} -af 'asetpts=PTS+gt(T\\,0.2)/TB' -c:a pcm_s16le", "in.mkv out.mov", "timing"),
        (f"{PAL} -aspect 15:11", "--codec mpeg2 in.mkv out.ts", "aspect"),
        ("-vf setsar=12/11", "--codec vp9 in.mkv out.ivf", "aspect"),
        ("-metadata:s:v title=Left", "in.mkv out.ts", "tags"),
        (f"{SOUND} -c:a aac -metadata:s:a language=haw", "in.mkv out.mov", "tags"),
    ],
)
def test_a_loss_is_an_error_and_then_a_notice(options, words, part):
    ffmpeg(f"{PICTURE} {options} in.mkv")
    assert refusal(f"{UNFILTERED} {words}").endswith(f"--drop {part}.")
    assert f"--drop {part} gives up" in denoise(f"{UNFILTERED} --drop {part} {words}")


@pytest.mark.parametrize(("sound", "output"), [("aac", "out.avi"), ("pcm_s16le", "out.mov")])
def test_rounded_times_of_sound_are_no_drift(sound, output):
    ffmpeg(f"{PICTURE} -f lavfi -i sine=d=20:r=48000 -c:a {sound} in.mkv")
    denoise(f"in.mkv {output}")


def test_trimmed_sound_stays_out_without_an_edit_list():
    ffmpeg(f"{PICTURE} {SOUND} whole.mp4")
    ffmpeg("-ss 0.3 -i whole.mp4 -c copy in.mp4")
    for name in ("whole", "in"):
        denoise(f"{name}.mp4 {name}.mkv")
    assert len(packets("whole.mkv", "a")) == len(packets("whole.mp4", "a"))
    assert float(probe("in.mkv")["format"]["duration"]) < 0.25


@pytest.mark.parametrize("kind", ["avi", "wmv"])
def test_a_cut_of_less_than_a_second_is_noticed(kind):
    ffmpeg(f"-f lavfi -i testsrc2=96x64:d=1 -q 2 whole.{kind}")
    denoise(f"{UNFILTERED} whole.{kind} whole.mkv")
    cut = int(probe(f"whole.{kind}", "-show_packets")["packets"][17]["pos"])
    # An AVI packet has a header of 8 bytes.
    Path(f"in.{kind}").write_bytes(Path(f"whole.{kind}").read_bytes()[: cut - 8 * (kind == "avi")])
    assert "cut off" in refusal(f"{UNFILTERED} in.{kind} out.mkv")


def test_qtrle_becomes_ffv1_in_matroska():
    ffmpeg(f"{PICTURE} -c:v qtrle in.mov")
    denoise(f"{UNFILTERED} in.mov out.mkv")
    assert video("out.mkv")["codec_name"] == "ffv1"
    assert pixels("out.mkv", "rgb24") == pixels("in.mov", "rgb24")


@pytest.mark.parametrize("mask", ["", "--set regions=0,0,0.2,0.2 --set regions-size=1x1"])
def test_xmp_is_left_out_with_a_notice(mask):
    ffmpeg(f"{PICTURE} in.mov")
    subprocess.run(["exiftool", "-q", "-XMP:Title=Secret", "in.mov"], check=True)
    assert "xmp is left out" in denoise(f"{mask} in.mov out.mov").lower()
    assert b"Secret" not in Path("out.mov").read_bytes()


def test_a_tag_is_not_repeated_with_its_language():
    ffmpeg(f"{PICTURE} -metadata make=Canon -metadata make-eng=Canon in.mov")
    denoise("in.mov out.mp4")
    assert probe("out.mp4")["format"]["tags"]["make"] == "Canon"
    assert b"make-eng" not in Path("out.mp4").read_bytes()


def test_avi_holds_the_time_of_creation_as_its_date():
    ffmpeg(f"{PICTURE} -metadata creation_time=2003-04-05T06:07:08Z in.mkv")
    denoise("in.mkv out.avi")
    assert probe("out.avi")["format"]["tags"]["date"].startswith("2003-04-05")


def test_mov_gets_the_spelling_of_a_language_that_it_has():
    ffmpeg(
        f"{PICTURE} {SOUND} -c:a aac -metadata:s:v language=fre -metadata:s:a language=deu in.mkv"
    )
    denoise("in.mkv out.mov")
    french, german = (it["tags"]["language"] for it in probe("out.mov")["streams"])
    assert french in ("fre", "fra") and german in ("deu", "ger")


def test_programmes_keep_their_names_and_streams():
    ffmpeg(f"{PICTURE} -map 0 -map 0 -program title=A:st=0 -program title=B:st=1 in.ts")
    denoise("in.ts out.ts")
    assert [
        (it["tags"]["service_name"], [stream["index"] for stream in it["streams"]])
        for it in probe("out.ts", "-show_programs")["programs"]
    ] == [("A", [0]), ("B", [1])]
    assert "programmes" in denoise("in.ts out.mkv", status=1)


def test_lesser_tags_and_dropped_tracks_get_a_notice():
    ffmpeg(f"{PICTURE} {SOUND} -metadata genre=Drama in.mkv")
    said = denoise("--drop sound in.mkv out.ts")
    assert "genre is left out" in said and "--drop sound gives up stream 1" in said
    assert len(frames("out.ts")) == 10


@pytest.mark.parametrize("name", ["out.dv", "out.mov"])
def test_the_date_in_dvs_frames_is_kept(name, tmp_path):
    date = ("-metadata", "creation_time=2003-04-15T16:27:38Z")
    source = "testsrc2=s=720x480:r=30000/1001:d=0.1"
    clip = make_clip(tmp_path / "in.dv", "-pix_fmt", "yuv411p", *date, source=source)
    subprocess.run([DENOISE, "--set=cudabm3d.strength=0", clip, tmp_path / name], check=True)
    dates = subprocess.check_output(
        ["exiftool", "-DateTimeOriginal", "-CreateDate", tmp_path / name]
    )
    assert b"2003:04:15 16:27:38" in dates
