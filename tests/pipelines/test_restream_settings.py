"""The key file and the flags of cudafilters-restream."""

import random
import subprocess

import pytest
from launch import ROOT
from rtsp import RESTREAM, TIMEOUT, Camera, Restreamer, Viewer

DOOR = "[camera door]\nsource=rtsp://admin:5ecret@127.0.0.1:1/stream\n"


def check(*arguments):
    return subprocess.run(
        [RESTREAM, "--check", *arguments],
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        timeout=TIMEOUT,
    )


def assert_refused(result, *words):
    assert result.returncode == 2
    assert result.stderr.count("\n") == 1
    assert "5ecret" not in result.stderr + result.stdout
    assert all(word in result.stderr for word in words), result.stderr


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("bitrat=500", "'bitrat' is no key here. Use audio, bitrate"),
        ("pasword=5ecret", "'pasword' is no key"),
        ("bitrate=4M", "bitrate takes a whole number from 10 to 200000, not '4M'"),
        ("bitrate=500 # slow", "not '500 # slow'"),
        ("bitrate[de]=500", "is no key"),
        ("audio=of", "audio takes one of true, false"),
        ("codec=hevc", "h264, h265"),
        *((f"substream={x}", "WxH@FPS") for x in ("640x360", "641x360@5", "8x8@5", "64x64@0", "")),
        ("publish=http://me:5ecret@server/", "rtsp, rtsps, rtmp, rtmps or srt"),
        ("publish=rtmp://server/5ecret\ncodec=h265", "RTMP takes only codec=h264"),
        ("publish=srt://me:5ecret@server:9000", "SRT has no user"),
        ("publish=rtsp://server/5ecret # the NVR", "a space or an invisible"),
        ("password-file=5ecret", "No such file"),
        ("password-file=/dev/null", "must hold one line"),
        ("pasword-file=x", "'pasword-file' is no key"),
        ("transport=http", "auto, tcp, udp"),
        ("gpu=first", "auto, none"),
        ("gpu=200", "there is no GPU 200"),
        ("source=rtsp://camera/other", "this key is given twice; see also"),
        ("[camera door]", "this camera is given twice"),
        ("[camera yard]", "no source is given for a camera named yard"),
        ("[camera a ! b]", "cannot be a camera's name"),
        ("[door]", "this is no group"),
        ("[sever]", "'sever' is no group"),
        ("password 5ecret==", "this is no key"),
        ("5ecret=", "this is no key"),
        ("5ecret.x=", "is no element"),
        ("[5ecret]", "this is no group"),
        ("tls-fingerprint=ab:cd", "32 pairs of digits"),
        (f"tls-fingerprint={'ab' * 32}", "needs a source that starts with rtsps://"),
        ("rtsp://admin:5ecret@camera/stream", "expected [group], key=value"),
        ("rtsp://admin:5ecret@camera/?channel=1", "this is no key"),
        ("regions=0,0,10,10", "regions needs regions-size"),
        ("regions=0,0,10,x", "regions"),
        *(
            (f"regions={region}\nregions-size=1920x1080", "regions-size=1x1")
            for region in ("0.1,0.1,0.4,0.4", "2000,0,99,99", "9,9,0,50", "0,0,50,50,99,99")
        ),
        ("cudahog.hit-threshold=9\nhide-people=true", "hardly anyone would be found"),
        ("cudahog.mode=cover", "Set model=people"),
        ("cudahog.mode=detect\nhide-people=true", "hide-people needs cudahog.mode=cover"),
        ("regions-size=1920", "regions-size"),
        ("cudabm3d.sigm=3", "'sigm' is no property to set on cudabm3d. Use"),
        ("cudabm3d.name=x", "is no property"),
        ("cudabm3d.measured-sigma=3", "is no property"),
        ("cudabm3d.cuda-device-id=1", "set gpu instead"),
        ("cudabm3d.sigma=300", "takes a number from -1 to 255, not '300'"),
        ("cudabm3d.sigma=1,5", "not '1,5'"),
        ("cudabm3d.sigma=nan", "not 'nan'"),
        ("cudabm3d.sigma=", "not ''"),
        ("cudabm3d.preset=good", "fast, balanced, best"),
        ("cudabm3d.group-size=5", "group-size"),
        ("cudablur.sigma=3", "'cudablur' is no element"),
        ("cudahog.model=missing.xml", "missing.xml"),
        ("cudagaussianblur.invert=true\nhide-people=true", "could show what hide-people hides"),
        ("cudahog.model=\nhide-people=true", "nothing would be found to hide"),
        ("cudagaussianblur.roi-type=person", "nothing would be found to hide"),
        ("cudagaussianblur.roi-type=people\ncudahog.model=people", "what it finds 'person'"),
        *(
            (
                f"cudagaussianblur.fill=blur\nhide-people=true\ncudagaussianblur.{weak}",
                "hides nothing",
            )
            for weak in (
                "relative-sigma=0",
                "relative-sigma=0.001",
                "sigma=1",
                "sigma=20\ncudagaussianblur.sigma-y=0.1",
                "sigma=20\ncudagaussianblur.kernel-size=3",
            )
        ),
        ("user=\udce9", "not UTF-8"),
        ("user=a\0b", "not UTF-8"),
    ],
)
def test_an_error_in_the_file_is_refused_with_its_line(line, words, tmp_path):
    path = tmp_path / "cameras.conf"
    path.write_text(f"{DOOR}{line}\n", errors="surrogateescape")
    assert_refused(check("--config", path), f"{path}, line 3: ", words)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("", "no camera"),
        ("rtsp://admin:5ecret@camera/stream", "expected NAME=SOURCE"),
        ("rtsp://admin:5ecret@camera/?channel=1", "cannot be a camera's name"),
        ("--door=rtsp://admin:5ecret@camera/", "'--door' is unknown"),
        ("door=rtps://admin:5ecret@camera/", "cannot open 'rtps' URLs"),
        ("door=rtsp://admin:5ecret/x@camera/", "%2F"),
        ("door=rtsp://admin:12/5ecret@10.0.0.2/live", "%2F"),
        ("door=rtsp://j.doe:12/5ecret@10.0.0.2/live", "%2F"),
        ("door=rtsp://admin:12/5ecret?4@camera", "%2F"),
        ("door=rtspt://admin:5ecret@camera/", "The key transport chooses"),
        ("a=rtsp://x -pHunter2", "'-p' is unknown"),
        ("a=rtsp://x --set 5ecret", "expected KEY=VALUE"),
        ("a=rtsp://x 5ecret==", "no file to be read"),
        ("--config a.conf --config b.conf", "--config: it is given twice"),
        ("door=missing.mkv", "No such file"),
        ("door=/", "not a plain file"),
        ("a=rtsp://x a=rtsp://y", "camera 2 on the command line: this key is given twice"),
        ("a=rtsp://x --port=80000", "--port: port takes a whole number"),
        ("a=rtsp://x --address=localhost", "takes an IP address"),
        ("a=rtsp://x --user=me", "both a user and a password"),
        ("a=rtsp://x --set b:bitrate=100", "no source is given for a camera named b"),
        ("a=rtsp://x --set bitrate", "expected KEY=VALUE"),
        ("a=rtsp://x --set source=rtsp://y", "each camera has its own source"),
        ("a=rtsp://x -s codec=h265 -s substream=48x32@5", "must be 64 or more"),
        ("a=rtsp://x --set publish=rtsp://y", "each camera has its own URL"),
        ("a=rtsp://x b=rtsp://x -s a:publish=srt://y -s b:publish=srt://y", "a already publishes"),
        ("a=rtsp://x --password=5ecret --password-file=/proc/version", "password or password-file"),
        ("--config missing.conf", "No such file"),
        ("--config /", "directory"),
        ("--config /dev/zero", "1 MiB at most"),
        (" ".join(f"c{i}=rtsp://x" for i in range(257)), "256 cameras at most"),
    ],
    ids=lambda text: text[:50],
)
def test_an_error_in_the_flags_is_refused(arguments, words):
    assert_refused(check(*arguments.split()), words)


@pytest.mark.parametrize("tail", [" # the door", "\N{NO-BREAK SPACE}", "\N{ZERO WIDTH SPACE}"])
def test_what_follows_a_url_is_refused(tail, tmp_path):
    (tmp_path / "cameras.conf").write_text(f"{DOOR.strip()}{tail}\n")
    assert_refused(check("-c", tmp_path / "cameras.conf"), "line 2", "a space or an invisible")


@pytest.mark.parametrize(
    "url", ["rtsp://nvr:554/cam@1.0/main", "rtsp://nvr/?password=a@b", "rtsp://10.0.0.2/a@b"]
)
def test_an_at_sign_in_a_path_is_no_login(url):
    assert check(f"door={url}").returncode == 0


def test_a_mask_may_name_the_detectors_label_among_others():
    keys = ("cudahog.model=people", "cudahog.label=guest", "cudagaussianblur.roi-type=car, Guest")
    assert check("door=rtsp://127.0.0.1:1/", *(f"--set={key}" for key in keys)).returncode == 0


@pytest.mark.parametrize(
    ("line", "flag"),
    [("regions=0,0,9,9", "regions=50,50,9,9"), ("hide-people=false", "hide-people=true")],
)
def test_a_mask_from_a_flag_is_not_dropped_for_a_cameras_own(line, flag, tmp_path):
    path = tmp_path / "cameras.conf"
    path.write_text(f"{DOOR}{line}\nregions-size=100x100\n")
    assert_refused(check("-c", path, "-s", flag), f"{path}, line 3", "use --set door:")
    assert check("-c", path, "-s", f"door:{flag}").returncode == 0

    path.write_text(f"{path.read_text()}[defaults]\n{flag}\n")
    result = check("-c", path)
    assert result.returncode == 0
    assert f"line 3 replaces that from {path}, line 6" in result.stdout


@pytest.mark.parametrize("group", ["[defaults]", ""])
@pytest.mark.parametrize(
    ("flag", "words"), [("regions-size=50x50", "moves the regions"), ("regions=", "replaces that")]
)
def test_a_flag_that_changes_the_files_mask_is_logged(group, flag, words, tmp_path):
    path = tmp_path / "cameras.conf"
    path.write_text(f"{DOOR}{group}\nregions=0,0,9,9\nregions-size=100x100\n")
    result = check("-c", path, "-s", flag if group else f"door:{flag}")
    assert result.returncode == 0
    assert f"{words} from {path}, line 4" in result.stdout


def test_a_file_as_people_save_it_works_and_flags_override_it(tmp_path):
    with Camera("--fps", 10) as camera:
        lines = [
            "\ufeff# Café",
            " [Defaults] ",
            "; for all",
            "audio = Off",
            "cudabm3d.sigma = 3",
            "Regions-Size = 320x240 ",
            "",
            "[camera  door]",
            f"\tSource = {camera.url.replace('rtsp', 'RTSP')}  ",
            "regions = 0, 120, 160, 120; ",
            "cudagaussianblur.fill = Solid ",
            "cudagaussianblur.fill-color = 0xffffffff",
            "cudabm3d.sigma = 5",
            "cudabm3d.strength = 3",
        ]
        (tmp_path / "cameras.conf").write_bytes("\r\n".join(lines).encode())
        flags = ("--config", tmp_path / "cameras.conf", "--set=door:cudabm3d.strength=2")
        with Restreamer(*flags) as restreamer, Viewer(restreamer.url("door")) as viewer:
            restreamer.wait_for("noise 10.0,")
            assert viewer.next()[0].luma[128:, :152].min() > 225


@pytest.mark.parametrize(
    "path", ["tools/restream/cudafilters-restream.conf", "tests/pipelines/restream-1.conf"]
)
def test_stored_configurations_open(path):
    result = check("--config", ROOT / path)
    assert (result.returncode, result.stderr) == (0, "")


def test_a_damaged_file_is_accepted_or_refused(tmp_path):
    whole = (ROOT / "tests/pipelines/restream-1.conf").read_bytes()
    for seed in range(40):
        rng, damaged = random.Random(seed), bytearray(whole)
        for _ in range(rng.randint(1, 3)):
            offset = rng.randrange(len(damaged))
            damaged[offset : offset + rng.randrange(3)] = rng.choice(
                b"[]=\n\r :.%@\0\xff"
            ).to_bytes()
        (tmp_path / "damaged.conf").write_bytes(damaged)
        if (result := check("--config", tmp_path / "damaged.conf")).returncode != 0:
            assert_refused(result, "damaged.conf, line ")
