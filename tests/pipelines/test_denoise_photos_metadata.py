"""What cudafilters-denoise keeps of a photograph's metadata, with and without a mask."""

import base64
import io
import re
import struct

import cv2
import numpy as np
import pytest
from launch import VTEST
from photographs import (
    CANON,
    MASK,
    REAL,
    UNFILTERED,
    encoded,
    exiftool,
    folder_of,
    pixels_of,
    png,
    run,
    said_of,
    scene,
    set_tags,
    tags_of,
    tiff,
    with_segments,
)
from PIL import Image, ImageOps, PngImagePlugin

KINDS = {"jpg": "JPEG", "png": "PNG", "tif": "TIFF", "webp": "WEBP"}
# These say how the pixels are coded, and where.
CODING = re.compile(r"ExifTool:|RIFF:.*(Scale|Version)|.*:(Strip|ThumbnailOffset)")
PORTABLE = {
    "IFD0:Make": "Canon",
    "IFD0:Orientation": "Rotate 90 CW",
    "ExifIFD:ExposureTime": "1/800",
    "ExifIFD:FNumber": 4.5,
    "ExifIFD:ExposureCompensation": "-2/3",
    "GPS:GPSLatitude": "51 deg 28' 40.12\"",
    "XMP-dc:Title": "Café <&> night",
    "ICC_Profile:ProfileDescription": "GIMP built-in sRGB",
}


def described(tags):
    return {name: value for name, value in tags.items() if not CODING.match(name)}


@pytest.fixture(scope="module")
def tagged(tmp_path_factory):
    """A small picture in each format, with a real camera's EXIF and much else."""
    files = {f"a.{e}": encoded(scene(sigma=12), k, dpi=(300, 300)) for e, k in KINDS.items()}
    folder = folder_of(tmp_path_factory.mktemp("tagged") / "in", files)
    set_tags("-tagsFromFile", CANON, "-exif:all", "-makernotes", "-icc_profile", folder)
    set_tags(
        *("-Orientation#=6", "-XMP-tiff:Orientation#=6", "-ExposureCompensation=-2/3"),
        *("-GPSLatitude=51 28 40.12", "-XMP-dc:Title=Café <&> night", "-IPTC:Keywords=harbour"),
        *(
            "-Comment=A comment",
            "-PNG:Author=Zoë",
            "-PNG:Title-de=Straße",
            "-PNG:Gamma=2.2",
            folder,
        ),
    )
    return folder


def test_each_format_keeps_every_tag(tagged, tmp_path):
    log = run(tagged, tmp_path / "out")
    before, after = tags_of(tagged), tags_of(tmp_path / "out")
    assert "Left out" not in log
    for name, tags in before.items():
        assert PORTABLE.items() <= tags.items() and "Canon:CanonModelID" in tags
        assert described(after[name]) == described(tags), name


def test_real_files_keep_every_tag_and_look_the_same(tmp_path):
    names = ["pic1/IMG-20191006-WA0002.jpg", "pic1/debian.png", "pic2/IMG_20200124_231153.jpg"]
    paths = [CANON, *(REAL / name for name in names)]
    source = folder_of(tmp_path / "in", {path.name: path.read_bytes() for path in paths})
    run(UNFILTERED, source, tmp_path / "out")
    before, after = tags_of(source), tags_of(tmp_path / "out")
    assert len(before) == len(paths)
    for name, tags in before.items():
        # One has a comment after its last scan, which ExifTool sees only once it has moved.
        assert described(tags).items() <= after[name].items(), name
        one, other = (cv2.imread(str(x / name)) for x in (source, tmp_path / "out"))
        assert cv2.PSNR(one, other) > 48, name


@pytest.mark.parametrize("first", KINDS)
def test_another_format_gets_what_it_can_hold(first, tagged, tmp_path):
    source = tagged / f"a.{first}"
    logs = {e: run(UNFILTERED, source, tmp_path / f"b.{e}") for e in KINDS if e != first}
    before, after = tags_of(source)[source.name], tags_of(tmp_path)
    for ending, log in logs.items():
        tags = after[f"b.{ending}"]
        assert PORTABLE.items() <= tags.items(), ending
        assert tags["IFD0:XResolution"] == before["IFD0:XResolution"]
        notes = {name: value for name, value in before.items() if name.startswith("Canon:")}
        assert "the maker notes" in log if first == "tif" else notes.items() <= tags.items()
        if first != "webp":
            assert tags.get("IPTC:Keywords") == "harbour" or re.search("IPTC|iptc", log), ending
        if first in ("jpg", "png"):
            assert b"A comment" in (tmp_path / f"b.{ending}").read_bytes() or "comment" in log
    if first == "jpg":
        assert after["b.png"]["IPTC:Keywords"] == after["b.tif"]["IPTC:Keywords"] == "harbour"
    if first == "tif":
        assert after["b.jpg"]["IPTC:Keywords"] == "harbour"


def test_a_png_keeps_its_colour_chunks_and_private_ones(tmp_path):
    chunks = [(b"cICP", bytes([9, 16, 0, 1])), (b"gAMA", struct.pack(">I", 100000))]
    chunks += [(b"prVt", b"may be copied"), (b"prVT", b"depends on the pixels")]
    (tmp_path / "a.png").write_bytes(png(scene(), *chunks))
    run(tmp_path / "a.png", tmp_path / "b.png")
    result = (tmp_path / "b.png").read_bytes()
    assert [kind for kind, data in chunks if kind + data not in result] == []


def two_pictures(second):
    file = io.BytesIO()
    first = Image.fromarray(scene(sigma=12))
    first.save(file, "MPO", save_all=True, append_images=[Image.fromarray(second)])
    return file.getvalue()


def test_a_phones_further_pictures_and_video_are_still_found(tmp_path):
    source, target, video = tmp_path / "a.jpg", tmp_path / "b.jpg", b"\0\0\0\x18ftypmp42" * 9
    source.write_bytes(two_pictures(scene(seed=2, sigma=30)) + video)
    assert said_of(source, run(source, target)) == []
    before, after = Image.open(source), Image.open(target)
    assert not np.array_equal(before, after)
    for picture in (before, after):
        picture.seek(1)
    assert np.array_equal(before, after)
    second = exiftool("-b", "-MPImage2", target)
    assert second.startswith(b"\xff\xd8") and second == exiftool("-b", "-MPImage2", source)
    assert target.read_bytes().endswith(video)
    (line,) = said_of(source, run(source, tmp_path / "b.png"))
    assert "MPF" in line and "bytes after its end" in line


def test_the_comparison_is_upright(tagged, tmp_path):
    run(f"--compare={tmp_path}/both.png", tagged / "a.png", tmp_path / "b.png")
    upright = np.asarray(ImageOps.exif_transpose(Image.open(tmp_path / "b.png")))
    assert np.array_equal(pixels_of(tmp_path / "both.png")[:, -51:], upright)


def test_a_mask_is_drawn_on_the_upright_picture(tmp_path):
    pixels, files = scene(64, 48), {}
    for orientation in range(1, 9):
        exif = Image.Exif()
        exif[274] = orientation
        options = {"exif": exif.tobytes(), "lossless": True, "quality": 95, "subsampling": 1}
        for ending in ("jpg", "png", "webp"):
            files[f"{orientation}.{ending}"] = encoded(pixels, KINDS[ending], **options)
        files[f"{orientation}.tif"] = tiff(pixels, {274: [orientation]})
    source, out = folder_of(tmp_path / "in", files), tmp_path / "out"
    run(UNFILTERED, *MASK, source, out)
    for name, tags in tags_of(out).items():
        wanted = np.array(ImageOps.exif_transpose(Image.open(source / f"{name[0]}.png")))
        wanted[: len(wanted) // 2, : wanted.shape[1] // 2] = 0
        assert np.abs(pixels_of(out / name) - wanted).mean() < (2 if "jpg" in name else 1e-9), name
        assert tags["IFD0:Orientation"] == "Horizontal (normal)"


def test_a_mask_keeps_the_descriptions(tagged, tmp_path):
    log = run(*MASK, tagged, tmp_path / "out")
    upright = dict.fromkeys(["IFD0:Orientation", "XMP-tiff:Orientation"], "Horizontal (normal)")
    before, after = tags_of(tagged), tags_of(tmp_path / "out")
    for name, tags in after.items():
        assert (PORTABLE | upright).items() <= tags.items(), name
        assert tags["ExifIFD:ExifImageWidth"] == before[name]["ExifIFD:ExifImageHeight"]
        assert "Canon:CanonModelID" not in tags
        assert "the maker notes" in said_of(tagged / name, log)[0]
    assert after["a.jpg"]["File:Comment"] == after["a.png"]["PNG:Comment"] == "A comment"
    assert after["a.png"]["PNG:Gamma"] == 2.2


def test_no_embedded_picture_gets_past_a_mask(tmp_path):
    pixels = scene(sigma=12)
    small = encoded(scene(16, 12, sigma=30), "JPEG", optimize=True)
    (tmp_path / "small.jpg").write_bytes(small)
    text = base64.b64encode(small)

    def xmp(properties):
        return b"<x:xmpmeta><rdf:RDF><rdf:Description %b</rdf:RDF></x:xmpmeta>" % properties

    def exif(directory):
        block = Image.Exif()
        block.update(directory)
        return block.tobytes()

    jpeg, adobe = encoded(pixels, "JPEG"), b"http://ns.adobe.com/"
    resource = b"8BIM\4\x0c\0\0" + struct.pack(">I", 28 + len(small)) + bytes(28) + small
    segments = {
        "jfif": (0xE0, b"JFIF\0\1\1\0\0\1\0\1\x0a\x08" + small[-240:]),
        "jfxx": (0xE0, b"JFXX\0\x10" + small),
        "maker-note": (0xE1, exif({0x8769: {0x927C: small}})),
        "user-comment": (0xE1, exif({0x8769: {0x9286: small}})),
        "private-tag": (0xE1, exif({0xC634: small})),
        "xmp": (0xE1, adobe + b"xap/1.0/\0" + xmp(b'GImage:Data="%b"/>' % text)),
        "xmp-title": (0xE1, adobe + b"xap/1.0/\0" + xmp(b'dc:title="%b"/>' % text)),
        "broken-xmp": (0xE1, adobe + b"xap/1.0/\0<a><" + text),
        "extended-xmp": (0xE1, adobe + b"xmp/extension/\0" + bytes(40) + text),
        "flashpix": (0xE2, b"FPXR\0" + small),
        "photoshop": (0xED, b"Photoshop 3.0\0" + resource),
        "comment": (0xFE, text),
    }
    chunks = {
        "raw-profile": (b"tEXt", b"Raw profile type exif\0\nexif\n 9\n" + small.hex().encode()),
        "private": (b"prVw", small),
    }
    webp = encoded(pixels, "WEBP", exif=exif({271: "Maker"}))
    webp += b"PREV" + struct.pack("<I", 2 * len(small)) + 2 * small
    files = {f"{name}.jpg": with_segments(jpeg, segment) for name, segment in segments.items()}
    files |= {f"{name}.png": png(pixels, chunk) for name, chunk in chunks.items()}
    files |= {"trailer.jpg": jpeg + small, "trailer.png": png(pixels) + small}
    files["mpf.jpg"] = two_pictures(pixels) + small
    files["private.webp"] = b"RIFF" + struct.pack("<I", len(webp) - 8) + webp[8:]
    files["sub-ifd.tif"] = tiff(pixels, {330: [len(tiff(pixels, {330: [0]}))]}) + small
    files |= {f"thumbnail.{e}": encoded(pixels, KINDS[e]) for e in ("jpg", "png", "webp")}
    files["xmp-thumbnail.tif"] = tiff(pixels)
    source, out = folder_of(tmp_path / "in", files), tmp_path / "out"
    set_tags(f"-ThumbnailImage<={tmp_path}/small.jpg", *source.glob("thumbnail.*"))
    set_tags(f"-XMP-xmp:ThumbnailImage<={tmp_path}/small.jpg", source / "xmp-thumbnail.tif")

    def holds_it(path):
        signs = (small[-60:-10], text[-40:-10], small[-60:-10].hex().encode())
        return any(
            sign in re.sub(rb"&#xA;|\n(?=[\w+/]{8})", b"", path.read_bytes()) for sign in signs
        )

    log = run(UNFILTERED, *MASK, source, out)
    for name in files:
        assert holds_it(source / name) and not holds_it(out / name), name
        assert ["without the mask" in line for line in said_of(source / name, log)] == [True], name


def test_a_solid_mask_covers_alpha_too(tmp_path):
    layouts = {f"{c}-{d}.png": scene(64, 48, c, d) for c in (2, 4) for d in (8, 16)}
    files = {name: png(pixels) for name, pixels in layouts.items()}
    run(*MASK, folder_of(tmp_path / "in", files), tmp_path / "out")
    for name, pixels in layouts.items():
        wanted = pixels[..., -1].copy()
        wanted[:24, :32] = np.iinfo(pixels.dtype).max
        after = cv2.imread(str(tmp_path / "out" / name), cv2.IMREAD_UNCHANGED)
        assert np.array_equal(after[..., -1], wanted) and not after[:24, :32, :3].any()


def test_people_are_hidden_in_a_picture_that_is_stored_sideways(tmp_path):
    frame = cv2.VideoCapture(str(VTEST)).read()[1][..., ::-1]
    exif = Image.Exif()
    exif[274] = 6
    files = {
        "upright.png": encoded(frame, "PNG", compress_level=1),
        "sideways.png": encoded(np.rot90(frame), "PNG", compress_level=1, exif=exif),
    }
    run(UNFILTERED, "--set=hide-people=true", folder_of(tmp_path / "in", files), tmp_path / "out")
    upright, sideways = (pixels_of(tmp_path / "out" / name) for name in files)
    is_masked = ~upright.any(axis=2)
    assert np.array_equal(upright, sideways) and is_masked.mean() < 0.3
    # These are inside the three people who walk there.
    for x, y in [(266, 265), (514, 195), (660, 280)]:
        assert is_masked[y - 30 : y + 30, x - 8 : x + 8].all()


def test_a_mask_follows_an_orientation_that_is_only_in_a_png_text(tmp_path):
    exif = Image.Exif()
    exif[0x112] = 6
    data = exif.tobytes()
    texts = PngImagePlugin.PngInfo()
    texts.add_text("Raw profile type exif", f"\nexif\n{len(data):8}\n{data.hex()}\n", zip=True)
    Image.new("RGB", (96, 64)).save(tmp_path / "in.png", pnginfo=texts)
    run(*MASK, tmp_path / "in.png", tmp_path / "out.png")
    assert Image.open(tmp_path / "out.png").size == (64, 96)
