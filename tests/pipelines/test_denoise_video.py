"""What cudafilters-denoise keeps of a video."""

import re
import struct
from pathlib import Path

import numpy as np
import pytest
from launch import psnr
from videos import (
    PICTURE,
    SOUND,
    UNFILTERED,
    denoise,
    ffmpeg,
    frame_times,
    frames,
    packets,
    picked,
    pixels,
    probe,
    refusal,
    side_data,
    video,
)

SAMPLES = Path("/usr/share/forensics-samples/original-files")
LOOKS = (
    "codec_name width height pix_fmt color_range color_space color_transfer color_primaries"
    " chroma_location field_order sample_aspect_ratio"
)
X265 = "-c:v libx265 -x265-params log-level=none"
HDR = (
    f"-pix_fmt yuv420p10le {X265}:max-cll=1000,400:chromaloc=2"
    ":master-display=G(13250,34500)B(7500,3000)R(34000,16000)WP(15635,16450)L(10000000,50)"
    " -color_primaries bt2020 -color_trc smpte2084 -colorspace bt2020nc"
)
TIMED = "-vsync passthrough -enc_time_base 1/90000 -vf settb=1/90000,setpts="
UNEVEN = f"{TIMED}N*3000+N*N*137"
CORNER_MASK = "--set regions=0,0,0.25,0.25 --set regions-size=1x1"
# The a, b, c and d of a display matrix.
ORIENTATIONS = [(x, 0, 0, y) for x in (1, -1) for y in (1, -1)] + [
    (0, x, y, 0) for x in (1, -1) for y in (1, -1)
]


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def make_film(name, subtitles, extra=""):
    Path("words.srt").write_text("1\n00:00:00,100 --> 00:00:00,300\nHello\n")
    chapter = "[CHAPTER]\nTIMEBASE=1/1000\nSTART={}\nEND={}\ntitle={}\n"
    Path("tags.txt").write_text(
        ";FFMETADATA1\ntitle=Holiday\ncreation_time=2020-01-02T03:04:05Z\n"
        + chapter.format(0, 200, "One")
        + chapter.format(200, 400, "Two")
    )
    ffmpeg(f"{PICTURE} -frames 1 cover.jpg")
    ffmpeg(
        f"{PICTURE} {SOUND} -i words.srt -i tags.txt -i cover.jpg -map 1 -map 0 -map 1 -map 2"
        f" -map_metadata 3 -c:v libx264 -c:a:0 aac -c:a:1 libopus -c:s {subtitles}"
        " -metadata:s:a:0 language=deu -metadata:s:a:1 language=fra -metadata:s:s language=ita"
        f" -disposition:a:0 0 -disposition:a:1 default -disposition:s forced {extra} {name}"
    )


def make_full_film(name):
    if name.endswith(".mp4"):
        return make_film(name, "mov_text", "-map 4 -c:v:1 copy -disposition:v:1 attached_pic")
    Path("font.ttf").write_text("glyphs")
    Path("scan.webp").write_text("pixels")
    attached = [("font.ttf", "font/ttf"), ("scan.webp", "image/webp"), ("cover.jpg", "image/jpeg")]
    extra = [
        f"-attach {file} -metadata:s:t:{i} mimetype={kind}"
        for i, (file, kind) in enumerate(attached)
    ]
    return make_film(name, "srt", " ".join(extra))


def outline(name):
    found = probe(name)
    streams = [
        picked(stream, "codec_name disposition")
        | picked(stream.get("tags", {}), "language filename mimetype")
        for stream in found["streams"]
    ]
    chapters = [picked(chapter, "start_time end_time tags") for chapter in found["chapters"]]
    return (
        streams,
        chapters,
        picked(found["format"].get("tags", {}), "title creation_time location com.android.version"),
    )


def orient(name, orientation):
    """FFmpeg 5.1 cannot write a mirror, so this overwrites the matrix of the track's header."""
    data = bytearray(Path(name).read_bytes())
    a, b, c, d = (value << 16 for value in orientation)
    struct.pack_into(">5i", data, data.rindex(b"tkhd") + 44, a, b, 0, c, d)
    Path(name).write_bytes(data)


def make_with_units(name, codec, unit):
    """Puts a NAL unit, which depends on the frame's number, between the frames of a raw stream."""
    options = {
        "h264": "-bf 0 -x264-params aud=1",
        "hevc": f"-pix_fmt yuv420p10le {X265}:aud=1:bframes=0",
    }
    delimiter = {"h264": b"\0\0\0\1\x09", "hevc": b"\0\0\0\1\x46\1"}[codec]
    head, *units = ffmpeg(f"{PICTURE} {options[codec]} -f {codec} -").split(delimiter)
    Path("raw").write_bytes(head + b"".join(delimiter + unit(i, it) for i, it in enumerate(units)))
    ffmpeg(f"-f {codec} -i raw -c copy {name}")


def with_t35(header, payload):
    """Returns a function that puts a registered SEI message after a frame's delimiter."""
    return lambda i, frame: (
        frame[:1]
        + b"\0\0\1"
        + header
        + bytes([4, len(payload(i))])
        + payload(i)
        + b"\x80"
        + frame[1:]
    )


def test_noise_goes_and_the_picture_stays():
    ffmpeg(f"{PICTURE} clean.y4m")
    ffmpeg("-i clean.y4m -vf noise=alls=20:allf=t -crf 8 in.mp4")
    denoise("in.mp4 out.mp4")
    clean, noisy, result = (
        np.frombuffer(pixels(name), np.uint8) for name in ("clean.y4m", "in.mp4", "out.mp4")
    )
    assert psnr(result, clean) > psnr(noisy, clean) + 3


@pytest.mark.parametrize("kind", ["mp4", "mkv"])
def test_tracks_chapters_covers_and_tags_are_kept(kind):
    old, new = f"in.{kind}", f"out.{kind}"
    make_full_film(old)
    denoise(f"{old} {new}")
    assert outline(new) == outline(old)
    assert frame_times(new) == frame_times(old)
    for streams in ("a", "s", "v:1"):
        assert packets(new, streams) == packets(old, streams) != []
    assert (b"glyphs" in Path(new).read_bytes()) == (kind == "mkv")


@pytest.mark.parametrize(
    "name",
    ["movie1/VID_20191220_170832.mp4"]
    + [f"movie2/movie-hello.{kind}" for kind in ("mp4", "avi", "mpeg", "ogg")],
)
def test_real_recordings(name):
    old = SAMPLES / name
    if not old.exists():
        pytest.skip("needs forensics-samples-files")
    new = f"out{old.suffix}"
    if name == "movie2/movie-hello.mp4":  # too long for a test
        ffmpeg(f"-i {old} -t 1 -c copy in{old.suffix}")
        old = f"in{old.suffix}"
    denoise(f"{UNFILTERED} --quality 30 {old} {new}")
    assert outline(new) == outline(old)
    assert picked(video(new), "pix_fmt color_space") == picked(video(old), "pix_fmt color_space")
    if new.endswith(".ogg"):  # Theora merges a frame that hardly changes with the one before
        assert set(frame_times(new)) <= set(frame_times(old))
        assert len(frames(new)) > len(frames(old)) / 2
        # Most of its sound packets are empty, and the demuxer makes up wild times for them.
        assert [it[1] for it in packets(new, "a")] == [it[1] for it in packets(old, "a")]
    else:  # an MPEG program stream need not state the time of its last frame
        assert frame_times(new)[:-1] == frame_times(old)[:-1]
        assert packets(new, "a") == packets(old, "a")


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("mp4", f"{UNEVEN} -bf 0"),
        ("mp4", UNEVEN),
        ("mkv", f"{UNEVEN} -c:v libvpx-vp9"),
        (
            "mp4",
            f"{TIMED}PTS+12345 -movie_timescale 90000",
        ),
        ("mkv", "-output_ts_offset 100"),
        ("ts", "-c:v libx264 -output_ts_offset 5000"),
    ],
)
def test_each_frame_keeps_its_time(kind, options):
    old, new = f"in.{kind}", f"out.{kind}"
    ffmpeg(f"{PICTURE} {SOUND} {options} {old}")
    denoise(f"{old} {new}")
    assert frame_times(new) == frame_times(old)
    assert packets(new, "a") == packets(old, "a")
    if "-bf 0" in options:
        assert picked(video(new), "duration") == picked(video(old), "duration")


def test_an_edit_list_still_hides_what_was_trimmed():
    ffmpeg(f"{PICTURE} {SOUND} whole.mp4")
    ffmpeg("-ss 0.2 -i whole.mp4 -c copy in.mp4")
    denoise("in.mp4 out.mp4")
    assert frame_times("out.mp4") == frame_times("in.mp4") and len(frames("out.mp4")) == 5
    assert ffmpeg("-i out.mp4 -f s16le -") == ffmpeg("-i in.mp4 -f s16le -")


def test_a_broadcast_clock_starts_at_zero_in_another_container():
    ffmpeg(f"{PICTURE} {SOUND} -c:v libx264 -c:a aac -output_ts_offset 5000 in.ts")
    denoise("in.ts out.mp4")
    old, new = (
        [float(it["start_time"]) for it in probe(name)["streams"]] for name in ("in.ts", "out.mp4")
    )
    assert new == pytest.approx([start - min(old) for start in old], abs=1e-4)


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("mp4", "-pix_fmt yuvj420p -vf setsar=4/3"),
        ("mp4", "-pix_fmt yuv422p10le -color_primaries bt709 -color_trc bt709 -colorspace bt709"),
        ("mp4", "-vf setfield=tff -flags +ildct -chroma_sample_location topleft"),
        ("mkv", "-vf setfield=bff -flags +ildct -field_order bb"),
        ("mp4", "-c:v libx264rgb"),
        ("mp4", f"-pix_fmt yuv444p12le {X265}"),
        ("mkv", HDR),
        ("webm", "-pix_fmt yuv420p10le -color_range pc -colorspace bt709"),
        ("webm", "-c:v libvpx -color_range tv -colorspace bt470bg"),
        ("mp4", "-c:v libaom-av1 -cpu-used 8"),
        ("mov", "-c:v prores_ks -profile:v lt -vf setfield=tff -flags +ildct"),
        ("avi", "-c:v mjpeg -pix_fmt yuvj422p"),
        ("avi", "-c:v mpeg4"),
        ("ts", "-c:v mpeg2video -vf setfield=tff -flags +ildct"),
        ("mxf", f"{SOUND} -ar 48000"),
        (
            "dv",
            f"{SOUND} -ar 48000 -ac 2 -s ntsc -r ntsc -pix_fmt yuv411p -aspect 16:9 -t 0.1",
        ),
    ],
)
def test_the_codec_and_the_format_follow_the_input(kind, options):
    old, new = f"in.{kind}", f"out.{kind}"
    ffmpeg(f"{PICTURE} {options} {old}")
    denoise(f"{UNFILTERED} {old} {new}")
    assert picked(video(new), LOOKS) == picked(video(old), LOOKS)
    fields = "interlaced_frame top_field_first"
    assert [picked(it, fields) for it in frames(new)] == [picked(it, fields) for it in frames(old)]
    assert psnr(*(np.frombuffer(pixels(name, "yuv444p"), np.uint8) for name in (old, new))) > 38


@pytest.mark.parametrize(
    "options",
    [
        f"-c:v ffv1 -pix_fmt {name}"
        for name in (
            "yuv410p",
            "yuv440p",
            "yuv420p16le",
            "yuv422p16le",
            "yuva422p",
            "yuva444p16le",
            "gray10le",
            "gbrp10le",
            "gbrp16le",
            "bgra",
        )
    ]
    + [
        "-c:v ffv1 -s 95x63",
        "-c:v huffyuv",
        "-qp 0",
        f"{X265}:lossless=1",
        "-c:v libvpx-vp9 -lossless 1",
    ],
)
def test_lossless_stays_lossless(options):
    ffmpeg(f"{PICTURE} {options} in.mkv")
    denoise(f"{UNFILTERED} in.mkv out.mkv")
    assert picked(video("out.mkv"), "codec_name pix_fmt") == picked(
        video("in.mkv"), "codec_name pix_fmt"
    )
    assert pixels("out.mkv") == pixels("in.mkv")


def test_the_layout_that_nvdec_gives_is_repacked_exactly():
    ffmpeg(f"{PICTURE} -c:v rawvideo -pix_fmt nv12 in.nut")
    denoise(f"{UNFILTERED} in.nut out.y4m")
    assert pixels("out.y4m") == pixels("in.nut", "yuv420p")


def test_alpha_in_webm_is_kept():
    ffmpeg(f"{PICTURE} -vf format=yuva420p,lutyuv=a=100 in.webm")
    denoise("in.webm out.webm")
    alpha = ffmpeg("-c:v libvpx-vp9 -i out.webm -vf alphaextract -f rawvideo -")
    assert np.frombuffer(alpha, np.uint8).mean() == pytest.approx(100, abs=1)


@pytest.mark.parametrize("codec", ["h265", "h264"])
def test_hdr_metadata_is_in_the_container_and_the_bitstream(codec):
    ffmpeg(f"{PICTURE} {HDR} in.mp4")
    denoise(f"--codec {codec} in.mp4 out.mp4")
    for kind in ("Mastering display metadata", "Content light level metadata"):
        original = side_data(frames("in.mp4")[0])[kind]
        assert side_data(video("out.mp4"))[kind] == original

    # FFmpeg 5.1 does not read these messages from H.264.
    bare = ffmpeg("-i out.mp4 -c copy -f mpegts -")
    assert struct.pack(">4H", 13250, 34500, 7500, 3000) in bare
    assert struct.pack(">2H", 1000, 400) in bare


def test_dolby_vision_follows_each_frame():
    # The decoder passes on a unit of a type that it does not know.
    make_with_units("in.mp4", "hevc", lambda i, frame: frame + b"\0\0\1\x7c\1\x19\x18rpu%d\x80" % i)
    denoise("in.mp4 out.mp4")
    assert re.findall(rb"\x7c\x01\x19\x18rpu(\d)", Path("out.mp4").read_bytes()) == [
        b"%d" % i for i in range(10)
    ]
    assert all("Dolby Vision RPU Data" in side_data(frame) for frame in frames("out.mp4"))
    assert "Dolby Vision" in refusal("--codec h264 in.mp4 other.mp4")


def test_hdr10_plus_is_not_lost_in_silence():
    message = b"\xb5\0\x3c\0\1\4\1\x40" + b"\x22" * 3 + b"\x20" + b"\x10" * 60
    make_with_units("in.mp4", "hevc", with_t35(b"\x4e\1", lambda i: message))
    assert re.search("HDR10\\+.*--drop dynamic-hdr", refusal("in.mp4 out.mp4"))
    denoise("--drop dynamic-hdr in.mp4 out.mp4")


def test_closed_captions_are_kept():
    make_with_units(
        "in.mp4", "h264", with_t35(b"\6", lambda i: b"\xb5\0\x31GA94\3\x41\xff\xfcA%d\xff" % i)
    )
    denoise("in.mp4 out.mp4")
    assert re.findall(rb"GA94...\xfcA(\d)", Path("out.mp4").read_bytes(), re.S) == [
        b"%d" % i for i in range(10)
    ]
    assert "--drop captions" in refusal("--codec vp9 in.mp4 other.mp4")
    denoise("--drop captions in.mp4 other.mp4")
    assert b"GA94" not in Path("other.mp4").read_bytes()


@pytest.mark.parametrize("kind", ["mov", "mp4"])
def test_a_timecode_is_kept(kind):
    ffmpeg(f"{PICTURE} -timecode 01:02:03:04 in.{kind}")
    denoise(f"in.{kind} out.{kind}")
    assert [it["tags"]["timecode"] for it in probe(f"out.{kind}")["streams"]] == ["01:02:03:04"] * 2


def make_with_data_track(name, tag):
    ffmpeg(f"{PICTURE} -timecode 01:02:03:04 {name}")
    Path(name).write_bytes(Path(name).read_bytes().replace(b"tmcd", tag))


def test_gopro_telemetry_is_kept():
    make_with_data_track("in.mp4", b"gpmd")
    denoise("in.mp4 out.mp4")
    assert probe("out.mp4")["streams"][1]["codec_tag_string"] == "gpmd"
    assert packets("out.mp4", "d") == packets("in.mp4", "d") != []


def test_apple_metadata_needs_one_flag():
    make_with_data_track("in.mov", b"mebx")
    assert re.search("mebx.*--drop data", refusal("in.mov out.mov"))
    denoise("--drop data in.mov out.mov")
    assert len(probe("out.mov")["streams"]) == 1


def test_one_error_names_every_loss_and_its_flag_works():
    make_full_film("in.mkv")
    line = refusal("in.mkv out.avi")
    assert all(word in line for word in ("subrip", "font.ttf", "cover", "chapters", ".mkv file"))
    flag = re.search(r"--drop [a-z,-]+", line)[0]
    denoise(f"{flag} in.mkv out.avi")
    assert len(frames("out.avi")) == 10


@pytest.mark.parametrize(
    ("options", "words", "part"),
    [
        ("-c:v ffv1 -pix_fmt yuv420p12le", "--codec h264 in.mkv out.mkv", "depth"),
        ("-c:v ffv1 -pix_fmt yuva420p", "--codec h264 in.mkv out.mkv", "alpha"),
        ("-c:v ffv1 -pix_fmt bgr0", "--codec prores in.mkv out.mov", "chroma"),
        ("-vf setfield=tff -flags +ildct", "--codec vp9 in.mkv out.mkv", "interlacing"),
        (f"{SOUND} -c:a aac", "in.mkv out.y4m", "sound"),
        (f"{SOUND} -c:a flac", "in.mkv out.ts", "sound"),
        (UNEVEN, "in.mkv out.y4m", "timing"),
        ("-color_trc smpte2084", "--codec ffv1 in.mkv out.avi", "colour"),
    ],
)
def test_a_loss_is_an_error_until_it_is_allowed(options, words, part):
    ffmpeg(f"{PICTURE} {options} in.mkv")
    assert refusal(words).endswith(f"--drop {part}.")
    denoise(f"--drop {part} {words}")
    assert len(frames(words.split()[-1])) == 10


@pytest.mark.parametrize(
    ("size", "output", "codec"),
    [("96x64", "out.mkv", "h264"), ("96x64", "out.mp4", "h264"), ("95x63", "out.mp4", "vp9")],
)
def test_raw_video_gets_a_codec_that_holds_it(size, output, codec):
    denoise(f"- {output}", input=ffmpeg(f"{PICTURE} -s {size} -f yuv4mpegpipe -"))
    assert (
        "{codec_name} {width}x{height} {pix_fmt}".format(**video(output))
        == f"{codec} {size} yuv420p"
    )


@pytest.mark.parametrize("codec", ["h264", "hevc", "av1", "vp9", "mjpeg"])
def test_quality_rises_with_the_number(codec):
    ffmpeg(f"{PICTURE} in.y4m")
    for quality in (20, 100):
        denoise(f"{UNFILTERED} --codec {codec} --quality {quality} in.y4m {quality}.mkv")
    assert video("20.mkv")["codec_name"] == codec
    assert Path("100.mkv").stat().st_size > 1.5 * Path("20.mkv").stat().st_size


def test_a_second_video_is_copied():
    ffmpeg(f"{PICTURE} -map 0 -map 0 in.mkv")
    assert "not denoised" in denoise("in.mkv out.mkv")
    assert packets("out.mkv", "v:1") == packets("in.mkv", "v:1")
    assert "unmasked" in denoise(f"{CORNER_MASK} in.mkv masked.mkv")
    assert len(probe("masked.mkv")["streams"]) == 1


@pytest.mark.parametrize("orientation", ORIENTATIONS)
def test_rotation_is_a_tag_until_there_is_a_mask(orientation):
    ffmpeg(f"{PICTURE} -pix_fmt yuv420p10le -vf setsar=2 -qp 0 in.mp4")
    orient("in.mp4", orientation)
    denoise(f"{UNFILTERED} in.mp4 out.mp4")
    assert side_data(video("out.mp4")) == side_data(video("in.mp4"))
    assert pixels("out.mp4") == pixels("in.mp4")

    denoise(f"{UNFILTERED} {CORNER_MASK} in.mp4 masked.mp4")
    masked = video("masked.mp4")
    assert side_data(masked) == {}
    assert masked["sample_aspect_ratio"] == ("2:1" if orientation[0] else "1:2")
    expected, got = (
        np.frombuffer(pixels(name), "<u2")[: 96 * 64].reshape(-1, masked["width"]).copy()
        for name in ("in.mp4", "masked.mp4")
    )
    expected[: masked["height"] // 4, : masked["width"] // 4] = 64
    assert np.array_equal(got, expected)


@pytest.mark.parametrize("options", ["-pix_fmt yuv422p -qp 0", "-c:v png"])
def test_a_container_without_rotation_gets_upright_pixels(options):
    ffmpeg(f"{PICTURE} {options} in.mov")
    orient("in.mov", (0, 1, -1, 0))
    assert "upright" in denoise(f"{UNFILTERED} --drop tags in.mov out.nut")
    assert pixels("out.nut", "gray") == pixels("in.mov", "gray")


@pytest.mark.parametrize("kind", ["mp4", "mkv"])
def test_a_mask_lets_no_cover_out(kind):
    make_full_film(f"in.{kind}")
    assert "unmasked" in denoise(f"{CORNER_MASK} in.{kind} out.{kind}")
    written = Path(f"out.{kind}").read_bytes()
    assert Path("cover.jpg").read_bytes()[-100:] not in written and b"pixels" not in written
    assert (b"glyphs" in written) == (kind == "mkv")
    assert packets(f"out.{kind}", "a") == packets(f"in.{kind}", "a")


def test_a_mask_lets_no_thumbnail_out_in_a_tag():
    ffmpeg(f"{PICTURE} -metadata preview=/9j/{'A' * 300} -metadata title=Street in.mkv")
    denoise(f"{CORNER_MASK} in.mkv out.mkv")
    assert b"/9j/" not in Path("out.mkv").read_bytes() and b"Street" in Path("out.mkv").read_bytes()
