"""cudafilters-restream takes new settings while it runs."""

import re
import signal
import subprocess
from itertools import groupby

import pytest
from launch import VTEST
from restreaming import PLAYING, SMALL, SMALL_CLIP, make_clip, streams
from rtsp import RESTREAM, Camera, Restreamer, Viewer, reserved_port, wait_until

LEFT = "regions=0,0.5,0.5,0.5\nregions-size=1x1\n"
RIGHT = "regions=48,36,48,36\nregions-size=96x72\n"


@pytest.fixture(scope="module")
def camera():
    with Camera(*SMALL) as camera:
        yield camera


@pytest.fixture
def file(tmp_path):
    return tmp_path / "cameras.conf"


def group(name, camera, more=""):
    return f"[camera {name}]\nsource={camera.url}\n{more}"


def outcome(server, change):
    """Makes the change, and returns what the server says of it."""
    since = len(server.log)
    change()
    return server.wait_for(r"settings: (.*)\n", since)[1]


def rewrite(server, file, text):
    return outcome(server, lambda: file.write_text(text))


def hang_up(server):
    return outcome(server, lambda: server.process.send_signal(signal.SIGHUP))


def masks_in(frame):
    halves = {"left": frame.luma[140:, :140], "right": frame.luma[140:, 180:]}
    return [name for name, luma in halves.items() if luma.mean() < 40]


def wait_for_masks(viewer, names):
    wait_until(lambda: masks_in(viewer.next()[0]) == names)


def test_cameras_come_and_go_and_the_others_lose_nothing(camera, file):
    with Camera(*SMALL) as steady:
        door = group("door", steady)
        file.write_text(door + group("yard", camera))
        with Restreamer("-c", file) as server:
            server.wait_for(PLAYING)
            with Viewer(server.url("door")) as viewer, Viewer(server.url("yard")) as leaving:
                viewer.next()
                leaving.next()
                assert hang_up(server) == "reloaded: 0 added, 0 changed, 0 removed"
                text = "# A new order.\n" + group("gate", camera) + door
                assert rewrite(server, file, text) == "reloaded: 1 added, 0 changed, 1 removed"
                wait_until(lambda: not leaving.is_running())
                assert streams(server.url("yard")) == {}
                assert "video" in streams(server.url("gate"))
                viewer.next(3)
        assert steady.log.count("play") == 1
    assert all(frame.delay is not None for frame in viewer.frames)
    assert server.log.count(PLAYING) == 1


@pytest.mark.parametrize("environment", ["plain", "fake_driver"])
def test_each_frame_has_the_old_mask_or_the_new(environment, file, request):
    env = {} if environment == "plain" else request.getfixturevalue(environment)
    with Camera(*SMALL) as camera:
        file.write_text(group("door", camera))
        with Restreamer("-c", file, env=env) as server:
            server.wait_for(PLAYING)
            with Viewer(server.url("door")) as viewer:
                viewer.next()
                for lines, names in [(LEFT, ["left"]), (RIGHT, ["right"])] * 3 + [("", [])]:
                    assert "1 changed" in rewrite(server, file, group("door", camera, lines))
                    wait_for_masks(viewer, names)
        assert camera.log.count("play") == 1
    seen = [key for key, _ in groupby(masks_in(x) for x in viewer.frames if x.delay is not None)]
    assert seen == [[], *[["left"], ["right"]] * 3, []]
    assert server.log.count("door: the new settings take a mask off") == 1


def test_a_new_strength_holds_with_no_new_connection(file):
    with Camera(*SMALL) as camera:
        file.write_text(group("door", camera, "cudabm3d.sigma=10\n"))
        with Restreamer("-c", file) as server:
            server.wait_for("noise 10.0")
            rewrite(server, file, group("door", camera, "cudabm3d.sigma=10\ncudabm3d.strength=3\n"))
            since = server.wait_for("noise 30.0").end()
            # A line that is taken away gives the default back.
            rewrite(server, file, group("door", camera, "cudabm3d.sigma=10\n"))
            server.wait_for("noise 10.0", since)
        assert camera.log.count("play") == 1


def test_people_are_hidden_from_a_reload_on(file, tmp_path):
    street = f"movie={VTEST},trim=start_frame=200"
    clip = make_clip(tmp_path / "street.mkv", "-frames:v", "30", "-c:v", "ffv1", source=street)
    text = f"[camera door]\nsource={clip}\ncudabm3d.sigma=0\n"
    file.write_text(text)

    def black_share():
        return (viewer.next()[0].luma < 20).mean()

    with Restreamer("-c", file) as server, Viewer(server.url("door")) as viewer:
        plain = black_share()
        rewrite(server, file, text + "hide-people=true\n")
        wait_until(lambda: plain + 0.02 < black_share() < 0.6)
    assert "whole frame" not in server.log


def test_a_new_source_never_goes_out_under_the_old_mask(camera, file, tmp_path):
    white = make_clip(tmp_path / "white.mkv", "-c:v", "ffv1", source="color=white:s=96x72:r=25:d=1")
    file.write_text(group("door", camera, LEFT))
    with Restreamer("-c", file) as server:
        server.wait_for(PLAYING)
        with Viewer(server.url("door")) as viewer:
            viewer.next()
            rewrite(server, file, f"[camera door]\nsource={white}\n{RIGHT}")
            wait_for_masks(viewer, ["right"])
    for frame in (frame for frame in viewer.frames if frame.delay is not None):
        assert masks_in(frame) == (["right"] if frame.luma[60:100].mean() > 220 else ["left"])


def test_a_mistake_changes_nothing_and_is_reported(camera, file):
    good = "[server]\nmax-clients=9\n" + group("door", camera, LEFT)
    unmasked = "[server]\nmax-clients=9\n" + group("door", camera)
    file.write_text(good)
    with Restreamer("-c", file) as server:
        server.wait_for(PLAYING)
        with Viewer(server.url("door")) as viewer:
            viewer.next()
            for text, cause in {
                unmasked + "bitrat=5\n": "line 5: 'bitrat' is no key",
                unmasked + "cudabm3d.strength=99\n": "line 5: cudabm3d.strength takes",
                unmasked + "gpu=200\n": "line 5: there is no GPU 200",
                unmasked + "password-file=/no/5ecret\n": "line 5: cannot read the file",
                "[server]\nhttp-port=0\n" + group("door", camera): "only with a restart",
                unmasked[:-2]: "half written",
                "": "half written",
            }.items():
                assert re.match("not reloaded: .*" + cause, rewrite(server, file, text))
            assert "cannot read the file" in outcome(server, file.unlink)
            assert rewrite(server, file, good) == "reloaded: 0 added, 0 changed, 0 removed"
            viewer.next(2)
    assert all(masks_in(frame) == ["left"] for frame in viewer.frames if frame.delay is not None)
    assert "5ecret" not in server.log


@pytest.mark.parametrize("is_new_file", [False, True])
def test_a_file_is_not_read_while_its_writer_has_it_open(camera, file, is_new_file):
    file.write_text(group("door", camera, LEFT))
    with Restreamer("-c", file) as server:
        server.wait_for(PLAYING)
        if is_new_file:
            file.unlink()
        with file.open("w") as writer:
            writer.write(group("door", camera))
            writer.flush()
            server.wait_for("not reloaded: .*half written, and will be read")
            assert "half written" in hang_up(server)
            writer.write(RIGHT)
        server.wait_for("reloaded: 0 added, 1 changed")
    assert "take a mask off" not in server.log


def test_a_last_line_with_no_line_break_and_a_lost_clip_block_no_mask(camera, file, tmp_path):
    clip = make_clip(tmp_path / "clip.mkv", source=SMALL_CLIP)
    text = f"[camera yard]\nsource={clip}\n" + group("door", camera)
    file.write_text(text)
    with Restreamer("-c", file) as server:
        server.url("door")
        clip.unlink()
        assert rewrite(server, file, text + LEFT.strip()).startswith("reloaded: 0 added, 1 changed")


def test_a_file_as_windows_saves_it_reloads(camera, file):
    def save(text):
        file.write_bytes(b"\xef\xbb\xbf" + text.strip().replace("\n", "\r\n").encode())

    save(group("door", camera))
    with Restreamer("-c", file) as server:
        server.url("door")
        assert "1 changed" in outcome(server, lambda: save(group("door", camera, LEFT)))


def test_a_folder_that_kubernetes_swaps_reloads(camera, tmp_path):
    def publish(version, text):
        (tmp_path / version).mkdir()
        (tmp_path / version / "cameras.conf").write_text(text)
        (tmp_path / "..data_tmp").symlink_to(version)
        (tmp_path / "..data_tmp").rename(tmp_path / "..data")

    publish("..0", group("c0", camera))
    (tmp_path / "cameras.conf").symlink_to("..data/cameras.conf")
    with Restreamer("-c", tmp_path / "cameras.conf") as server:
        server.url("c0")
        for n in (1, 2):
            said = outcome(server, lambda n=n: publish(f"..{n}", group(f"c{n}", camera)))
            assert said == "reloaded: 1 added, 0 changed, 1 removed"


def test_a_new_password_in_its_file_shuts_out_the_old(camera, file, tmp_path):
    secret = tmp_path / "secret"
    secret.write_bytes(b"first \r\n")
    file.write_text(f"[server]\nuser=nvr\npassword-file={secret}\n" + group("door", camera))
    with Restreamer("-c", file) as server:
        old, new = (server.url("door").replace("//", f"//nvr:{x}@") for x in ("first", "second"))
        with Viewer(old) as viewer:
            viewer.next()
            assert rewrite(server, secret, "second").startswith("reloaded")
            wait_until(lambda: not viewer.is_running())
        assert streams(old) == {}
        assert "video" in streams(new)
        rewrite(server, file, group("door", camera))
        assert "video" in streams(server.url("door"))


def test_a_mended_password_is_tried_at_once(file, tmp_path):
    secret = tmp_path / "secret"
    secret.write_text("wrong\n")
    with Camera(*SMALL, "--password", "right") as camera:
        file.write_text(group("door", camera, f"user=admin\npassword-file={secret}\n"))
        with Restreamer("-c", file) as server:
            server.wait_for("the next in 30000 ms")
            rewrite(server, secret, "right\n")
            server.wait_for(PLAYING)
    assert "attempt 2" not in server.log


def test_settings_from_a_pipe_outlast_a_reload(camera):
    script = 'exec "$@" --config <(printf "%s" "$SETTINGS")'
    env = {"SETTINGS": group("door", camera)}
    with Restreamer(env=env, under=["bash", "-c", script, "bash"]) as server:
        server.url("door")
        assert hang_up(server) == "reloaded: 0 added, 0 changed, 0 removed"


def test_publishing_starts_and_ends_with_no_new_connection(file):
    with Camera(*SMALL) as camera, reserved_port() as port:
        file.write_text(group("door", camera))
        with Restreamer("-c", file) as server:
            server.wait_for(PLAYING)
            rewrite(server, file, group("door", camera, f"publish=rtsp://127.0.0.1:{port}/a\n"))
            server.wait_for("door: not publishing")
            rewrite(server, file, group("door", camera))
            server.wait_for("0 clients", len(server.log))
        assert camera.log.count("play") == 1


def test_the_version_is_the_plugins():
    printed = subprocess.check_output([RESTREAM, "--version"], text=True)
    plugin = subprocess.check_output(["gst-inspect-1.0", "cudafilters"], text=True)
    assert printed.split() == ["cudafilters-restream", re.search(r"Version +(\S+)", plugin)[1]]
