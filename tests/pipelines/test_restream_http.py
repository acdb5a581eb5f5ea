"""cudafilters-restream's HTTP server: health, metrics, snapshots, and who may see them."""

import base64
import io
import json
import re
import shutil
import socket
import subprocess
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest
import requests
from launch import ROOT
from PIL import Image
from restreaming import PLAYING, SMALL, SMALL_CLIP, make_clip
from rtsp import RESTREAM, TIMEOUT, Camera, Program, Viewer, reserved_port, wait_until
from web import WebRestreamer

PROMTOOL = shutil.which("promtool", path=ROOT / ".deps/prometheus/usr/bin")
PRIVATE = ["/", "/main.js", "/api/cameras", "/api/server", "/cameras/door.jpg?width=48&view=before"]
PASSWORD = 'p:a"ss word'
# A busy machine must not make a camera count as down.
PATIENT = "--set=timeout=60"
NOISY_CLIP = "color=gray:s=160x120:r=5:d=60,noise=c0s=30:c0f=t"

# The tests of a group run in one process, and so share its restreamer.
open_group = pytest.mark.xdist_group("http-open")
locked_group = pytest.mark.xdist_group("http-locked")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """It has no login. The camera door is noisy and has a mask, and gone is down."""
    clip = make_clip(tmp_path_factory.mktemp("http") / "door.mkv", "-qp", "4", source=NOISY_CLIP)
    mask = ("--set=door:regions=0,0,0.4,0.4", "--set=door:regions-size=1x1")
    with reserved_port() as port:
        gone = f"gone=rtsp://admin:secret@127.0.0.1:{port}/secret"
        with WebRestreamer(f"door={clip}", gone, *mask, PATIENT) as restreamer:
            restreamer.jpeg("door")
            yield restreamer


@pytest.fixture(scope="module")
def locked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("http")
    (folder / "login.conf").write_text(f"[server]\nuser=nvr\npassword={PASSWORD}\n")
    clip = make_clip(folder / "door.mkv", source="testsrc2=s=96x72:r=5:d=60")
    with WebRestreamer(f"--config={folder}/login.conf", f"door={clip}", PATIENT) as restreamer:
        wait_until(lambda: metrics(restreamer)['camera_up{camera="door"}'])
        yield restreamer


def metrics(restreamer):
    text = restreamer.request("/metrics").body.decode()
    return {name: float(x) for name, x in re.findall(r"(?m)^cudafilters_(\S+) (\S+)$", text)}


def luma(jpeg):
    return np.asarray(Image.open(io.BytesIO(jpeg)).convert("L"), float)


def status_of_raw(restreamer, request):
    with socket.create_connection(restreamer.address, TIMEOUT) as connection:
        connection.sendall(request)
        return int(connection.recv(4096)[9:12])


def test_a_port_that_is_taken_is_reported():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with Program([RESTREAM, "--port=0", f"--http-port={port}", f"door={__file__}"]) as program:
            assert program.wait() == 1
    assert re.search(f"cannot listen on 127.0.0.1 port {port} .* --http-port", program.log)


def test_the_metrics_follow_a_camera_and_its_clients():
    def door(name):
        return metrics(restreamer)[name + '{camera="door"}']

    with Camera(*SMALL) as camera, WebRestreamer(f"door={camera.url}") as restreamer:
        restreamer.wait_for(PLAYING)
        with Viewer(restreamer.url("door")) as viewer:
            viewer.next(10)
            assert (door("camera_up"), door("clients")) == (1, 1)
            assert door("frames_total") >= 10
            assert door("filter_seconds_total") > 0
        wait_until(lambda: door("clients") == 0)
        reconnections = door("reconnections_total")
        camera.kill()
        wait_until(lambda: door("camera_up") == 0 and door("reconnections_total") > reconnections)
        assert restreamer.request("/cameras/door.jpg").status == 503
        assert restreamer.request("/healthz").status == 200


@open_group
@pytest.mark.skipif(not PROMTOOL, reason="needs promtool, which tests/run fetches")
def test_promtool_finds_no_fault_in_the_metrics(server):
    text = server.request("/metrics").body
    assert b'cudafilters_frames_total{camera="gone"} 0\n' in text
    result = subprocess.run([PROMTOOL, "check", "metrics"], input=text, capture_output=True)
    assert (result.returncode, result.stderr) == (0, b"")


@open_group
def test_the_docs_list_every_metric_and_member(server):
    page = (ROOT / "docs/monitoring.md").read_text()
    names = re.findall(r"# TYPE (\w+)", server.request("/metrics").body.decode())
    members = [*server.cameras()["door"], *json.loads(server.request("/api/server").body)]
    assert [name for name in names + members if f"`{name}`" not in page] == []


@open_group
def test_the_api_gives_states_and_causes_but_no_source(server):
    wait_until(lambda: server.cameras()["gone"]["reconnections"])
    door, gone = server.cameras().values()
    assert (door["up"], door["cause"], door["width"], door["height"]) == (True, None, 160, 120)
    assert (door["regions"], door["regions_size"]) == ("0,0,0.4,0.4", "1x1")
    assert not gone["up"]
    assert gone["cause"] in server.log
    assert f":{json.loads(server.request('/api/server').body)['rtsp_port']}/" in server.url("door")
    for path in ("/api/cameras", "/api/server", "/metrics", "/cameras/gone.jpg"):
        assert not re.search(rb"secret|admin|rtsp://|door\.mkv", server.request(path).body)


@open_group
def test_before_is_noisy_and_after_is_clean_and_both_are_masked(server):
    wait_until(lambda: luma(server.jpeg("door"))[64:].std() < 4)
    before, after = np.split(luma(server.jpeg("door", "view=compare")), 2)
    alone = luma(server.jpeg("door", "view=before"))
    assert min(before[64:].std(), alone[64:].std()) > 2 * after[64:].std()
    for picture in (before, after, alone, luma(server.jpeg("door"))):
        assert picture.shape == (120, 160)
        assert picture[:48, :64].max() < 3


def test_the_halves_of_a_comparison_are_one_frame(tmp_path):
    flashing = "color=s=96x72:r=25:d=1,geq=lum='40+7*N':cb=128:cr=128"
    with WebRestreamer(f"door={make_clip(tmp_path / 'door.mkv', source=flashing)}") as restreamer:
        levels = set()
        while len(levels) < 5:
            before, after = np.split(luma(restreamer.jpeg("door", "view=compare")), 2)
            assert abs(np.median(before) - np.median(after)) < 4
            levels.add(np.median(before))


def test_a_snapshot_reads_frames_that_are_on_a_gpu(fake_driver, tmp_path):
    clip = make_clip(tmp_path / "door.mkv", source="color=gray:s=98x72:r=5:d=20")
    mask = ("--set=regions=0,0,48,72", "--set=regions-size=98x72")
    with WebRestreamer(f"door={clip}", *mask, env=fake_driver) as restreamer:
        restreamer.wait_for("playing 98x72 on GPU 0 through nvh264dec")
        both = luma(restreamer.jpeg("door", "view=compare"))
    assert both[:, :48].max() < 3
    assert np.abs(both[:, 48:] - 128).max() < 4


@pytest.mark.parametrize(
    ("pixels", "matrix", "levels"),
    [
        ("yuv420p", "bt470bg", "tv"),
        ("yuv420p", "bt709", "tv"),
        ("yuv420p", "bt709", "pc"),
        ("yuv420p10le", "bt709", "tv"),
    ],
)
def test_a_snapshot_has_the_colours_of_the_source(pixels, matrix, levels, tmp_path):
    colours = np.array([[0, 0, 0], [255, 255, 255], [220, 30, 30], [30, 200, 60], [40, 60, 230]])
    bars = np.tile(colours.repeat(32, axis=0), (64, 1, 1)).astype(np.uint8)
    Image.fromarray(bars).save(tmp_path / "bars.png")
    convert = f"scale=out_color_matrix={matrix}:out_range={levels},format={pixels}"
    tags = f"-colorspace {matrix} -color_range {levels} -color_primaries bt709 -color_trc bt709"
    source = f"movie={tmp_path}/bars.png,loop=20:1,{convert}"
    clip = make_clip(tmp_path / "bars.mkv", "-qp", "4", *tags.split(), source=source)
    with WebRestreamer(f"door={clip}") as restreamer:
        jpeg = restreamer.jpeg("door")
    decode = "ffmpeg -v error -i - -pix_fmt rgb24 -f rawvideo -"
    rgb = subprocess.run(decode.split(), input=jpeg, capture_output=True, check=True).stdout
    found = np.frombuffer(rgb, np.uint8).reshape(bars.shape)[32, 16::32]
    assert np.abs(found - colours).max() <= 6


@open_group
@pytest.mark.parametrize(("width", "shape"), [(80, (60, 80)), (17, (13, 17)), (9999, (120, 160))])
def test_width_scales_a_snapshot_down_but_never_up(server, width, shape):
    assert luma(server.jpeg("door", f"width={width}")).shape == shape


@open_group
@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("/cameras/gone.jpg", 503),
        ("/cameras/other.jpg", 404),
        ("/cameras/.jpg", 404),
        ("/cameras/door.png", 404),
        ("/cameras/door.jpg?width=0", 400),
        ("/cameras/door.jpg?width=99999999999999999999", 400),
        ("/cameras/door.jpg?view=raw", 400),
        ("/cameras/door.jpg?&=&%ff&t=1", 200),
        ("/files.xml", 404),
        ("/%00", 404),
    ],
)
def test_each_path_has_its_status_and_the_safety_headers(server, path, status):
    reply = server.request(path)
    assert reply.status == status
    assert reply.headers["Cache-Control"] == "no-store"
    assert reply.headers["X-Content-Type-Options"] == "nosniff"
    assert "default-src 'none'" in reply.headers["Content-Security-Policy"]
    assert "Access-Control-Allow-Origin" not in reply.headers


@open_group
def test_only_get_and_head_are_served(server):
    head = server.request("/cameras/door.jpg", "HEAD")
    assert (head.status, head.headers["Content-Type"]) == (200, "image/jpeg")
    assert server.request("/healthz", Range="bytes=0-0,1-1").body == b"ok\n"
    for method in ("POST", "PUT", "DELETE", "OPTIONS"):
        reply = server.request("/api/cameras", method)
        assert (reply.status, reply.headers["Allow"]) == (405, "GET, HEAD")


@open_group
@pytest.mark.parametrize(
    "announcement",
    [
        "Content-Length: 5",
        "Content-Length: 99999999999",
        "Content-Length: 5\r\nExpect: 100-continue",
        "Transfer-Encoding: chunked",
    ],
)
def test_a_body_is_refused_before_it_is_sent(server, announcement):
    for method, status in (("POST", 405), ("GET", 413)):
        request = f"{method} /healthz HTTP/1.1\r\nHost: localhost\r\n{announcement}\r\n\r\n"
        assert status_of_raw(server, request.encode()) == status


@open_group
def test_with_no_login_a_foreign_host_gets_only_health_and_metrics(server):
    for path in PRIVATE:
        refused = server.request(path, Host="cameras.example:80")
        assert refused.status == 403
        assert b"Use its IP address, or set user and password" in refused.body
        for host in ("localhost:1", "192.0.2.1", "[::1]:80"):
            assert server.request(path, Host=host).status == 200
    for path in ("/healthz", "/metrics"):
        assert server.request(path, Host="cameras.example").status == 200


@locked_group
def test_with_a_login_a_stranger_gets_only_health_and_metrics(locked):
    basic = "Basic " + base64.b64encode(f"nvr:{PASSWORD}".encode()).decode()
    for path in PRIVATE:
        for reply in (locked.request(path), locked.request(path, Authorization=basic)):
            assert reply.status == 401
            assert [x.split()[0] for x in reply.headers.get_all("WWW-Authenticate")] == ["Digest"]
    assert [locked.request(path).status for path in ("/healthz", "/metrics")] == [200, 200]


def by_curl(url, user, password):
    command = ["curl", "-s", "--noproxy", "*", "--digest", "-u", f"{user}:{password}", url]
    command += ["-H", "Host: cameras.example", "-o", "/dev/null", "-w", "%{http_code}"]
    return int(subprocess.run(command, capture_output=True, timeout=TIMEOUT).stdout)


def by_urllib(url, user, password):
    logins = urllib.request.HTTPPasswordMgrWithDefaultRealm()
    logins.add_password(None, url, user, password)
    handlers = urllib.request.ProxyHandler({}), urllib.request.HTTPDigestAuthHandler(logins)
    try:
        with urllib.request.build_opener(*handlers).open(url, timeout=TIMEOUT) as reply:
            return reply.status
    except urllib.error.HTTPError as error:
        return error.code


def by_requests(url, user, password):
    with requests.Session() as session:
        session.trust_env = False
        login = requests.auth.HTTPDigestAuth(user, password)
        return session.get(url, auth=login, timeout=TIMEOUT).status_code


@locked_group
@pytest.mark.parametrize("get", [by_curl, by_urllib, by_requests])
def test_a_client_logs_in_by_digest(locked, get):
    for path in [*PRIVATE, "/api/cameras?t=a%20b,%2C%41"]:
        assert get(locked.site + path, "nvr", PASSWORD) == 200
    assert get(locked.site + "/", "nvr", "wrong") == 401
    assert get(locked.site + "/", "other", PASSWORD) == 401


@open_group
def test_snapshots_survive_clients_that_hang_up(server):
    request = b"GET /cameras/door.jpg?view=compare HTTP/1.1\r\nHost: localhost\r\n\r\n"
    assert status_of_raw(server, request) == 200
    for _ in range(30):
        with socket.create_connection(server.address) as connection:
            connection.sendall(request)
    with ThreadPoolExecutor(8) as pool:
        assert {luma(x).shape for x in pool.map(server.jpeg, ["door"] * 24)} == {(120, 160)}


def test_idle_and_slow_connections_take_few_files_and_keep_no_client_out(tmp_path):
    def open_files():
        return len(list(Path(f"/proc/{restreamer.process.pid}/fd").iterdir()))

    clip = make_clip(tmp_path / "door.mkv", source=SMALL_CLIP)
    limit = ["prlimit", "--nofile=256"]
    # The connections are still open when the restreamer is told to stop.
    with ExitStack() as slow, WebRestreamer(f"door={clip}", under=limit) as restreamer:
        restreamer.jpeg("door")
        at_rest = open_files()
        for start in [b"", b"GET / HTTP/1.1\r\nHost: loc", b"G"] * 150:
            slow.enter_context(socket.create_connection(restreamer.address)).sendall(start)
        assert restreamer.request("/healthz").status == 200
        assert open_files() < at_rest + 64
        assert luma(restreamer.jpeg("door")).shape == (72, 96)
