"""What cudafilters-denoise does to a photograph's pixels, and what it refuses."""

import io
import mmap
import random
import signal
import struct
import subprocess
import zlib
from pathlib import Path

import numpy as np
import pytest
from launch import DENOISE, psnr
from photographs import (
    MASK,
    UNFILTERED,
    decoded,
    encoded,
    folder_of,
    pixels_of,
    png,
    run,
    said_of,
    scene,
    tiff,
    with_segments,
)
from PIL import Image, JpegImagePlugin
from rtsp import wait_until

LAYOUTS = [(channels, depth) for depth in (8, 16) for channels in (1, 2, 3, 4)]


def test_photographs_of_one_size_share_their_buffers(tmp_path, monkeypatch):
    monkeypatch.setenv("GST_DEBUG", "cudafilters:5")
    monkeypatch.setenv("GST_DEBUG_FILE", str(tmp_path / "log"))
    files = {f"{i}.png": png(scene(70, 51, 3, sigma=12)) for i in range(5)}
    run(folder_of(tmp_path / "in", files), tmp_path / "out", "--set=gpu=none")
    assert (tmp_path / "log").read_text().count("is the pool for the output") == 1


def test_depth_grey_and_alpha_are_kept(tmp_path):
    noisy = {layout: scene(70, 51, *layout, sigma=12) for layout in LAYOUTS}
    writers = {"png": png, "tif": tiff}
    files = {f"{c}-{d}.{e}": writers[e](x) for (c, d), x in noisy.items() for e in writers}
    run(folder_of(tmp_path / "in", files), tmp_path / "out")
    for (channels, depth), before in noisy.items():
        name, colours = f"{channels}-{depth}", 1 if channels < 3 else 3
        after = decoded(tmp_path / f"out/{name}.png", before)
        # The type and the depth are in the header.
        assert (tmp_path / f"out/{name}.png").read_bytes()[:29] == files[f"{name}.png"][:29]
        assert (tmp_path / f"out/{name}.tif").read_bytes() == tiff(after)
        assert np.array_equal(after[..., colours:], before[..., colours:])
        truth = scene(70, 51, colours)
        assert psnr(after[..., :colours] / (257 if depth == 16 else 1), truth) > 35, name
        assert depth == 8 or len(np.unique(after[..., 0])) > 1000


def test_a_tiff_keeps_its_layout(tmp_path):
    pixels = scene(channels=4, depth=16, sigma=12)
    layouts = [{}, {"order": ">"}, {"tile": 32}, {"planar": True}, {"tile": 16, "planar": True}]
    files = {f"{i}.tif": tiff(pixels, **layout) for i, layout in enumerate(layouts)}
    methods = ["raw", "tiff_lzw", "tiff_adobe_deflate", "packbits"]
    files |= {f"{m}.tif": encoded(scene(sigma=12), "TIFF", compression=m) for m in methods}
    grey = scene(channels=1, sigma=12)
    files |= {"black.tif": tiff(grey), "white.tif": tiff(255 - grey, {262: [0]})}
    out = tmp_path / "out"
    run(folder_of(tmp_path / "in", files), out)
    clean = decoded(out / "0.tif", pixels)
    for i, layout in enumerate(layouts):
        assert (out / f"{i}.tif").read_bytes() == tiff(clean, **layout), layout
    for method in methods:
        assert Image.open(out / f"{method}.tif").info["compression"] == method
        assert np.array_equal(pixels_of(out / f"{method}.tif"), pixels_of(out / "raw.tif"))
    assert np.array_equal(pixels_of(out / "white.tif"), pixels_of(out / "black.tif"))


def test_premultiplied_colours_stay_within_their_alpha(tmp_path):
    straight = scene(channels=4, sigma=12)
    alpha = straight[..., 3:]
    stored = np.dstack([(straight[..., :3] / 255 * alpha).round(), alpha]).astype(np.uint8)
    source = tmp_path / "a.tif"
    source.write_bytes(tiff(stored, {338: [1]}))
    run("--set=cudabm3d.sigma=40", source, tmp_path / "b.tif")
    after = np.frombuffer((tmp_path / "b.tif").read_bytes(), np.uint8, stored.size, 8)
    after = after.reshape(stored.shape)
    assert np.array_equal(after[..., 3:], alpha) and (after <= alpha).all()
    run(UNFILTERED, source, tmp_path / "b.png")
    assert np.abs(pixels_of(tmp_path / "b.png") - straight)[alpha[..., 0] > 128].max() <= 1


def test_what_must_be_expanded_looks_the_same_and_gets_a_notice(tmp_path):
    picture = Image.fromarray(scene(sigma=12))
    source = folder_of(tmp_path / "in", {})
    picture.quantize().save(source / "palette.png", transparency=bytes(range(256)))
    picture.quantize().save(source / "palette.tif")
    picture.convert("1").save(source / "1-bit.png")
    picture.convert("1").save(source / "1-bit.tif", compression="group4")
    picture.convert("YCbCr").save(source / "Deflate.tif", compression="jpeg")
    picture.save(source / "key.png", transparency=picture.getpixel((3, 3)))
    picture.convert("L").save(source / "grey-key.png", transparency=110)
    log = run(UNFILTERED, source, tmp_path / "out")
    for path in source.iterdir():
        before, after = (
            Image.open(x).convert("RGBA") for x in (path, tmp_path / "out" / path.name)
        )
        assert np.array_equal(before, after), path.name
        assert [path.stem in line for line in said_of(path, log)] == [True] * (
            "key" not in path.stem
        )


def test_a_jpeg_keeps_its_coding_at_any_size(tmp_path):
    codings = [{"subsampling": n} for n in range(3)] + [{"progressive": True}]
    sizes = [(1, 1), (15, 17), (70, 51), (64, 48)]
    files = {
        f"{i}-{w}.jpg": encoded(scene(w, h), "JPEG", quality=90, **coding)
        for i, coding in enumerate(codings)
        for w, h in sizes
    }
    files["grey.jpg"] = encoded(scene(channels=1), "JPEG")
    source = folder_of(tmp_path / "in", files)
    for layout in ("yuvj440p", "yuvj444p"):
        command = ["ffmpeg", "-v", "error", "-i", source / "0-70.jpg", "-pix_fmt", layout]
        subprocess.run([*command, source / f"{layout}.jpg"], check=True)
    run(UNFILTERED, source, tmp_path / "out")
    for path in source.iterdir():
        before, after = Image.open(path), Image.open(tmp_path / "out" / path.name)
        assert [x[1:3] for x in before.layer] == [x[1:3] for x in after.layer]
        assert before.info.get("progressive") == after.info.get("progressive")
        assert np.abs(np.asarray(before, int) - after).mean() < 0.7, path.name


@pytest.mark.parametrize(("kind", "ending"), [("JPEG", "jpg"), ("WEBP", "webp")])
def test_lossy_formats_are_denoised_at_the_quality_asked_for(kind, ending, tmp_path):
    source = tmp_path / f"a.{ending}"
    source.write_bytes(encoded(scene(sigma=12), kind, quality=99))
    best, worst = tmp_path / f"b.{ending}", tmp_path / f"c.{ending}"
    run(source, best)
    run("--quality=1", "--codec=h265", source, worst)
    assert psnr(pixels_of(best), scene()) > psnr(pixels_of(source), scene()) + 5
    assert psnr(pixels_of(best), scene()) > psnr(pixels_of(worst), scene()) + 2
    if kind == "JPEG":
        assert Image.open(best).quantization == Image.open(source).quantization


def test_a_lossless_webp_stays_so(tmp_path):
    pixels = scene(channels=4, sigma=12)
    (tmp_path / "a.png").write_bytes(png(pixels))
    run(UNFILTERED, tmp_path / "a.png", tmp_path / "b.webp")
    run(UNFILTERED, "--quality=10", tmp_path / "b.webp", tmp_path / "c.webp")
    run(UNFILTERED, "--quality=10", tmp_path / "a.png", tmp_path / "lossy.webp")
    assert np.array_equal(pixels_of(tmp_path / "c.webp"), pixels)
    lossy = pixels_of(tmp_path / "lossy.webp")
    assert np.array_equal(lossy[..., 3], pixels[..., 3]) and not np.array_equal(lossy, pixels)


def test_the_outputs_ending_chooses_the_format(tmp_path):
    source = tmp_path / "a.odd"
    source.write_bytes(png(scene()))
    names = {"b.JPeG": "JPEG", "b.TIFF": "TIFF", "b.WebP": "WEBP", "b.ODD": "PNG"}
    for name, kind in names.items():
        run(UNFILTERED, source, tmp_path / name)
        assert Image.open(tmp_path / name).format == kind
        assert np.abs(pixels_of(tmp_path / name) - scene()).mean() < (1 if kind == "JPEG" else 1e-9)
    assert JpegImagePlugin.get_sampling(Image.open(tmp_path / "b.JPeG")) == 0
    for target in (tmp_path / "b.mp4", "-"):
        (line,) = said_of(source, run(source, target, status=1))
        assert "ends in .jpg, .png, .tif or .webp" in line


@pytest.mark.parametrize(
    ("data", "ending", "words"),
    [
        (lambda: png(scene(channels=4, depth=16)), "jpg", "its 16 bits or its alpha channel"),
        (lambda: png(scene(depth=16)), "webp", "its 16 bits"),
        (lambda: png(scene(16384, 1)), "webp", "more than 16383 pixels"),
        (lambda: png(scene(), (b"cICP", bytes([9, 16, 0, 1]))), "tif", "cICP"),
        (lambda: png(scene(), (b"gAMA", struct.pack(">I", 100000))), "jpg", "gAMA"),
        (lambda: png(scene(), (b"eXIf", b"II*\0" + bytes(70000))), "jpg", "EXIF"),
    ],
)
def test_what_the_output_cannot_hold_is_an_error(data, ending, words, tmp_path):
    source = folder_of(tmp_path / "in", {"a.png": data()}) / "a.png"
    (line,) = said_of(source, run(UNFILTERED, source, tmp_path / f"b.{ending}", status=1))
    assert "cannot hold" in line and words in line and "ends in .png" in line
    assert [path.name for path in tmp_path.iterdir()] == ["in"]


def saved(picture, kind, **options):
    file = io.BytesIO()
    picture.save(file, kind, **options)
    return file.getvalue()


def test_what_is_not_supported_is_one_error_that_names_it(tmp_path):
    picture = Image.fromarray(scene())
    several = {"save_all": True, "append_images": [picture.rotate(90)]}
    jpeg = bytearray(saved(picture, "JPEG"))
    struct.pack_into(">HH", jpeg, jpeg.index(b"\xff\xc0") + 5, 60000, 60000)
    files = {
        "CMYK.jpg": saved(picture.convert("CMYK"), "JPEG"),
        "CMYK.tif": saved(picture.convert("CMYK"), "TIFF"),
        "floating-point.tif": saved(picture.convert("F"), "TIFF"),
        "several pages.tif": saved(picture, "TIFF", **several),
        "animated.png": saved(picture, "PNG", **several),
        "animated.webp": saved(picture, "WEBP", **several),
        "raw file.nef": tiff(scene()),
        "raw file.tif": tiff(scene(), {50706: [1, 4, 0, 0]}),
        "raw file.tiff": tiff(scene(channels=1), {262: [32803]}),
        "5 channels.tif": tiff(np.zeros((4, 4, 5), np.uint8), {338: [0, 0]}),
        "16385x1.png": png(scene(16385, 1)),
        "60000x60000.jpg": jpeg,
        "2000000000x2000000000.png": png(scene(), size=(2_000_000_000,) * 2),
        "100000x51.tif": tiff(scene(), {256: [100000]}),
    }
    source = folder_of(tmp_path / "in", files)
    log = run(source, tmp_path / "out", status=1)
    for path in source.iterdir():
        (line,) = said_of(path, log)
        assert path.stem in line and ". " in line
    assert not list((tmp_path / "out").iterdir())


def samples():
    pixels, exif = scene(sigma=12), Image.Exif()
    exif.update({271: "Maker", 274: 6, 0x8769: {0x829A: 0.01, 0x927C: b"notes" * 9}})
    more = {"exif": exif.tobytes(), "xmp": b'<rdf:RDF><a tiff:Orientation="6">b</a></rdf:RDF>'}
    picture = Image.fromarray(pixels)
    return {
        "baseline.jpg": encoded(pixels, "JPEG", **more),
        "progressive.jpg": encoded(pixels, "JPEG", progressive=True),
        "two.jpg": saved(picture, "MPO", save_all=True, append_images=[picture]),
        "a.png": encoded(pixels, "PNG", **more),
        "plain.tif": encoded(pixels, "TIFF", exif=more["exif"]),
        "lzw.tif": encoded(pixels, "TIFF", compression="tiff_lzw"),
        "jpeg.tif": encoded(pixels, "TIFF", compression="jpeg"),
        "tiles.tif": tiff(scene(20, 20, 4, 16), tile=16, planar=True),
        "lossy.webp": encoded(pixels, "WEBP", **more),
        "lossless.webp": encoded(pixels, "WEBP", lossless=True),
    }


def test_a_cut_off_or_damaged_file_is_an_error(tmp_path):
    whole = samples()
    files = {
        f"{share}-{name}": data[: int(len(data) * share)]
        for name, data in whole.items()
        for share in (0.05, 0.6, 0.98)
    }
    for name in ("baseline.jpg", "progressive.jpg", "a.png"):
        files[f"gap-{name}"] = whole[name][:-300] + whole[name][-150:]
    source = folder_of(tmp_path / "in", files)
    log = run(UNFILTERED, source, tmp_path / "out", status=1)
    for path in source.iterdir():
        assert ["damaged or cut off" in line for line in said_of(path, log)] == [True], path.name
    assert not list((tmp_path / "out").iterdir())


@pytest.mark.filterwarnings("ignore:Corrupt EXIF")
def test_harmless_quirks_of_a_jpeg_are_no_error(tmp_path):
    plain = encoded(scene(sigma=12), "JPEG")
    files = {
        "plain.jpg": plain,
        "no-end-marker.jpg": plain[:-2],
        "padded-scan.jpg": plain[:-2] + bytes(500) + plain[-2:],
        "stray-bytes.jpg": plain.replace(b"\xff\xdb", b"stray bytes in the header\xff\xdb", 1),
        "jfif-2.jpg": plain.replace(b"JFIF\0\1", b"JFIF\0\2"),
        "zero-scan-header.jpg": plain.replace(b"\3\x11\0\x3f\0", b"\3\x11\0\0\0"),
        "broken-exif.jpg": with_segments(plain, (0xE1, b"Exif\0\0MM\0*\xff\xff\xff\xff")),
    }
    assert len(set(files.values())) == len(files)
    out = tmp_path / "out"
    run(UNFILTERED, folder_of(tmp_path / "in", files), out)
    for name in files:
        assert np.array_equal(pixels_of(out / name), pixels_of(out / "plain.jpg"))


def with_checksums(data):
    """Mends a PNG's checksums, which would otherwise catch all damage before it is parsed."""
    start = 8
    while (end := start + 8 + int.from_bytes(data[start : start + 4], "big")) + 4 <= len(data):
        struct.pack_into(">I", data, end, zlib.crc32(data[start + 4 : end]))
        start = end + 4
    return data


@pytest.mark.parametrize("flags", [(), MASK])
def test_random_damage_gives_a_result_or_an_error(flags, tmp_path):
    rng, files = random.Random(len(flags)), {}
    for name, data in samples().items():
        for i in range(40):
            damaged = bytearray(data)
            # Headers and directories are at the two ends. The signature stays.
            places = [*range(12, 300), *range(-200, 0)] if i % 4 else range(12, len(data))
            for place in rng.sample(places, rng.choice([1, 2, 8])):
                damaged[place] = rng.choice([0, 1, 127, 255, rng.randrange(256)])
            # An ending that is not its own has it converted.
            ending = rng.choice(["", "", ".jpg", ".png", ".tif", ".webp"])
            files[f"{i}-{name}{ending}"] = with_checksums(damaged) if "png" in name else damaged
    source, out = folder_of(tmp_path / "in", files), tmp_path / "out"
    log = run(UNFILTERED, *flags, source, out, status=1)
    assert all((out / name).exists() or said_of(source / name, log) for name in files)
    # No library has printed anything.
    own = (f"{source}/", "Running on", "[", "Back end", "Noise level", "Frame rate", "Files")
    assert [line for line in log.splitlines() if not line.startswith(own)] == []


@pytest.mark.parametrize("flags", [(), MASK, ("--set=hide-people=true",)])
def test_a_result_is_the_same_alone_and_in_a_folder(flags, tmp_path):
    # Neighbours differ only in their noise, which is what a video's history would merge.
    sizes = [(160, 136), (160, 136), (136, 160), (160, 136), (136, 160), (136, 160)]
    files = {
        f"{i}.jpg": encoded(scene(*size, sigma=8 + i, seed=i), "JPEG", quality=95)
        for i, size in enumerate(sizes)
    }
    source = folder_of(tmp_path / "in", files)
    run(*flags, source, tmp_path / "out")
    for name in files:
        run(*flags, source / name, tmp_path / name)
        assert (tmp_path / name).read_bytes() == (tmp_path / "out" / name).read_bytes(), name


def test_a_signal_abandons_a_slow_picture(tmp_path):
    source = tmp_path / "a.tif"
    source.write_bytes(tiff(np.tile(scene(500, 500, sigma=20), (8, 8, 1))))
    # To the end, this would take minutes.
    slow = [
        f"--set=cudabm3d.{x}" for x in ("backend=cpu", "preset=best", "n-threads=1", "sigma=20")
    ]
    with subprocess.Popen([DENOISE, *slow, source, tmp_path / "b.tif"]) as program:
        try:
            # Its memory grows past this once the denoiser is at work.
            wait_until(lambda: resident_megabytes(program.pid) > 400)
            program.send_signal(signal.SIGINT)
            assert program.wait(60) == 128 + signal.SIGINT
        finally:
            program.kill()
    assert list(tmp_path.iterdir()) == [source]


def resident_megabytes(process):
    return int(Path(f"/proc/{process}/statm").read_text().split()[1]) * mmap.PAGESIZE >> 20
