"""The Helm chart, the Compose file and the systemd units, with no cluster, daemon or systemd."""

import base64
import json
import re
import shlex
import subprocess
import tempfile
from contextlib import ExitStack
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import pytest
from launch import ROOT
from restreaming import SMALL, SMALL_CLIP, make_clip, streams
from rtsp import RESTREAM, TIMEOUT, Camera, Program, Restreamer, Viewer, reserved_port

TOOLS = ROOT / ".deps/deploy/bin"
CHART = ROOT / "packaging/helm/cudafilters-restream"
COMPOSE = ROOT / "packaging/compose"
UNITS = ROOT / "tools/restream"
HELM_TEMPLATE = (TOOLS / "helm", "template", "cams", CHART, "--values=-")
URL = "rtsp://127.0.0.1:1/stream"
needs_tools = pytest.mark.skipif(
    not (TOOLS.parent / "complete").exists(), reason="needs Helm, Compose and yq"
)


def run(*command, stdin=""):
    return subprocess.run(command, input=stdin, capture_output=True, text=True, timeout=TIMEOUT)


def output(*command, stdin=""):
    result = run(*command, stdin=stdin)
    assert result.returncode == 0, result.stderr
    return result.stdout


def documents(yaml):
    lines = output(TOOLS / "yq", "-o=json", "-I=0", stdin=yaml).splitlines()
    return [document for document in map(json.loads, lines) if document]


def render(values):
    """The chart's objects, by their kind and name."""
    found = documents(output(*HELM_TEMPLATE, stdin=json.dumps(values)))
    return {(item["kind"], item["metadata"]["name"]): item for item in found}


def of_kind(objects, kind):
    return {name: item for (its_kind, name), item in objects.items() if its_kind == kind}


def pod_of(objects, group):
    return objects["Deployment", f"cams-{group}"]["spec"]["template"]


def files_of(objects, group):
    """What the kubelet would put in a pod's /config."""
    volumes = {volume["name"]: volume for volume in pod_of(objects, group)["spec"]["volumes"]}
    settings, passwords = volumes["config"]["projected"]["sources"]
    secret = objects["Secret", passwords["secret"]["name"]]["data"]
    return objects["ConfigMap", settings["configMap"]["name"]].get("data", {}) | {
        name: base64.b64decode(text).decode() for name, text in secret.items()
    }


def mount(folder, files):
    """Writes a volume as the kubelet does: a new folder, one rename, and then the new links."""
    folder.mkdir(exist_ok=True)
    version = Path(tempfile.mkdtemp(prefix="..", dir=folder))
    for name, text in files.items():
        (version / name).write_text(text.replace("=/config/", f"={folder}/"))
    (folder / "..data_tmp").symlink_to(version.name)
    (folder / "..data_tmp").rename(folder / "..data")
    for name in files:
        if not (folder / name).is_symlink():
            (folder / name).symlink_to(f"..data/{name}")
    return folder / "cameras.conf"


def one_camera(keys, name="door", **group):
    return {"groups": {"house": {"cameras": {name: {"source": URL} | keys}, **group}}}


@pytest.fixture(scope="module")
def example():
    return documents((CHART.parent / "example.yaml").read_text())[0]


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return str(make_clip(tmp_path_factory.mktemp("clip") / "clip.mkv", source=SMALL_CLIP))


@needs_tools
def test_the_example_is_valid_and_its_passwords_are_only_in_secrets(example, tmp_path):
    objects = render(example)
    for group in example["groups"]:
        output(RESTREAM, "--check", "--config", mount(tmp_path / group, files_of(objects, group)))
    assert files_of(objects, "house")["camera.door.password"] == "any#text@as/it is\n"
    assert "camera.door.password" not in files_of(objects, "street")
    assert not re.search("change-me|any#text", json.dumps(list(objects.values())))


@needs_tools
def test_changing_cameras_changes_no_deployment_and_no_address():
    values = one_camera({})
    values["groups"]["street"] = {"cameras": {"gate": {"source": URL}, "lane": {"source": URL}}}
    before = render(values)
    house, street = (values["groups"][name] for name in ("house", "street"))
    house["cameras"] |= {"lane": street["cameras"]["lane"], "plain": {"source": URL}}
    street["cameras"] |= {"lane": None, "shed": {"source": URL, "user": "a", "password": "b"}}
    street["secretSettings"] = True
    after = render(
        values | {"server": {"user": "a", "password": "b"}, "defaults": {"audio": False}}
    )

    assert of_kind(after, "Deployment") == of_kind(before, "Deployment")
    assert "subPath" not in json.dumps(of_kind(after, "Deployment"))
    for objects, group in ((before, "street"), (after, "house")):
        selector = objects["Service", "cams-lane"]["spec"]["selector"]
        assert selector == pod_of(objects, group)["metadata"]["labels"]
        assert "[camera lane]" in files_of(objects, group)["cameras.conf"]
    assert "lane" not in files_of(after, "street")["cameras.conf"]


@needs_tools
def test_a_group_has_a_gpu_unless_it_asks_for_none_and_an_empty_group_has_no_pod():
    values = one_camera({"password-file": "/passwords/door"})
    values["groups"] |= {"1": {"cameras": {"2": {"source": URL}}, "pod": {"gpus": 0}}, "spare": {}}
    objects = render(values | {"existingSecret": "mine", "metrics": {"podMonitor": True}})
    assert set(of_kind(objects, "Deployment")) == {"cams-house", "cams-1"}
    with_gpu, without = pod_of(objects, "house"), pod_of(objects, "1")
    assert with_gpu["spec"]["containers"][0]["resources"]["limits"] == {"nvidia.com/gpu": 1}
    assert "nvidia" not in json.dumps(without)
    assert without["metadata"]["labels"]["app.kubernetes.io/component"] == "1"
    assert {"name": "passwords", "secret": {"secretName": "mine"}} in with_gpu["spec"]["volumes"]
    scraped = objects["PodMonitor", "cams"]["spec"]["selector"]["matchLabels"]
    assert scraped.items() <= with_gpu["metadata"]["labels"].items()


@needs_tools
def test_text_stays_text_and_numbers_stay_plain():
    text = "a #b [camera c] {{ .d }} \"e\": 'f' --- \\n é"
    keys = {"user": text, "cudahog.min-size": 1000000, "cudabm3d.strength": 0.5, "audio": False}
    key_file = files_of(render(one_camera(keys | {"latency": 0, "timeout": None})), "house")
    assert key_file["cameras.conf"].partition("[camera door]\n")[2] == (
        "audio=false\ncudabm3d.strength=0.5\ncudahog.min-size=1000000\nlatency=0\n"
        f"source={URL}\nuser={text}\n"
    )


@needs_tools
def test_secret_settings_keep_a_url_with_a_login_out_of_the_configmap():
    objects = render(one_camera({"publish": "rtsp://me:hush@host/a"}, secretSettings=True))
    assert "hush" not in json.dumps(list(objects.values()))
    assert "publish=rtsp://me:hush@host/a\n" in files_of(objects, "house")["cameras.conf"]


REFUSED = {
    "line break": (one_camera({"user": "hush\n[camera x]"}), "door.user has a line break"),
    "return": (one_camera({"password": "hush\rx=y"}), "door.password has a line break"),
    "YAML's other break": ({"server": {"user": "hush\u2028x: y"}}, "user has a line break"),
    "name": (one_camera({}, "Front_Door"), "as in front-door"),
    "name with a break": (one_camera({}, "a\n[camera b]"), "cannot be part of a DNS name"),
    "long name": (one_camera({}, "a" * 59), "Shorten the name of the camera"),
    "unknown key": (one_camera({"Password": "hush"}), "Password"),
    "fixed key": ({"server": {"port": 554}}, "port"),
    "number": (one_camera({"password": 123}), "Put it in quotes"),
    "empty password": (one_camera({"password": ""}), "Leave the key out"),
    "two passwords": (one_camera({"password": "hush", "password-file": "/a"}), "Remove one"),
    "no Secret": (one_camera({"password-file": "/passwords/a"}), "Set existingSecret"),
    "login": (one_camera({"source": "rtsp://me:hush@camera/"}), "Use the keys user and password"),
    "query": (one_camera({"publish": "srt://host:1?passphrase=hush"}), "secretSettings"),
    "no source": (one_camera({"source": None, "audio": True}), "door has no source"),
    "half a login": ({"server": {"password": "hush"}}, "both a user and a password"),
    "twice": (
        {"groups": {name: {"cameras": {"door": {"source": URL}}} for name in "ab"}},
        "door is in the groups a and b",
    ),
    "too many": (
        {"groups": {"a": {"cameras": {f"c{i}": {"source": URL} for i in range(257)}}}},
        "over 256 cameras",
    ),
}


@needs_tools
@pytest.mark.parametrize(("values", "message"), REFUSED.values(), ids=REFUSED)
def test_the_chart_refuses(values, message):
    result = run(*HELM_TEMPLATE, stdin=json.dumps(values))
    assert result.returncode != 0
    assert message in result.stderr
    assert "hush" not in result.stderr


def test_the_schema_has_the_programs_keys(tmp_path):
    def keys_of(section):
        (tmp_path / "keys").write_text(f"[camera a]\nsource={URL}\n[{section}]\nzzz=1\n")
        message = run(RESTREAM, "--check", "--config", tmp_path / "keys").stderr
        return set(re.findall(r"[a-z-]+", message.partition(" Use ")[2])) - {"or"}

    schema = json.loads((CHART / "values.schema.json").read_text())
    server, defaults = (set(schema["properties"][x]["properties"]) for x in ("server", "defaults"))
    assert server | {"address", "port", "http-port"} == keys_of("server")
    camera = set(schema["definitions"]["camera"]["properties"])
    assert camera == defaults | {"source", "publish"} == keys_of("defaults")


@needs_tools
def test_two_pods_serve_their_cameras_and_take_a_new_one_while_they_run(clip, tmp_path):
    values = one_camera({"source": clip}) | {"server": {"user": "nvr", "password": "a-b"}}
    values["groups"]["street"] = {"cameras": {"gate": {"source": clip}}}
    objects = render(values)

    with ExitStack() as stack:

        def start(group):
            (container,) = pod_of(objects, group)["spec"]["containers"]
            key_file = mount(tmp_path / group, files_of(objects, group))
            flags = [x.replace("/config/cameras.conf", str(key_file)) for x in container["args"]]
            http = stack.enter_context(reserved_port())
            local = ("--address=127.0.0.1", "--port=0", f"--http-port={http}")
            pod = stack.enter_context(Restreamer(*flags, *local))
            pod.wait_for("playing")
            probe = f"http://127.0.0.1:{http}{container['livenessProbe']['httpGet']['path']}"
            with build_opener(ProxyHandler({})).open(probe, timeout=TIMEOUT) as reply:
                assert reply.status == 200
            return pod

        def url(pod, name):
            return pod.url(name).replace("//", "//nvr:a-b@")

        house, street = start("house"), start("street")
        assert "video" in streams(url(street, "gate"))
        assert not streams(street.url("gate"))
        assert not streams(url(street, "gate").replace("gate", "door"))
        viewer = stack.enter_context(Viewer(url(house, "door")))
        viewer.next()

        camera = stack.enter_context(Camera(*SMALL, "--password", "a #b"))
        login = {"user": "admin", "password": "a #b"}
        values["groups"]["house"]["cameras"]["shed"] = {"source": camera.url, **login}
        mount(tmp_path / "house", files_of(render(values), "house"))
        house.wait_for("settings: reloaded: 1 added, 0 changed, 0 removed")
        house.wait_for("shed: playing")
        assert streams(url(house, "shed"))["video"]["width"] == 96
        viewer.next(3)
        assert viewer.is_running()


@needs_tools
def test_compose_mounts_a_folder_and_publishes_no_stream():
    files = ("-f", COMPOSE / "compose.yaml", "-f", COMPOSE / "gpu.yaml")
    project = json.loads(output(TOOLS / "docker-compose", *files, "config", "--format=json"))
    restream = project["services"]["restream"]
    (volume,) = restream["volumes"]
    assert (Path(volume["source"]) / "cameras.conf").exists()
    assert f'--config={volume["target"]}/cameras.conf"' in (ROOT / "Containerfile").read_text()
    assert [(x["host_ip"], x["target"]) for x in restream["ports"]] == [("127.0.0.1", 8080)]
    assert "video" in restream["deploy"]["resources"]["reservations"]["devices"][0]["capabilities"]


@needs_tools
def test_frigate_gets_the_streams_that_it_expects(tmp_path):
    key_file = COMPOSE / "restream/cameras.conf"
    output(RESTREAM, "--check", "--config", key_file)
    (frigate,) = documents((COMPOSE / "frigate/config.yml").read_text())
    paths = {x["roles"][0]: x["path"] for x in frigate["cameras"]["door"]["ffmpeg"]["inputs"]}
    wide = make_clip(tmp_path / "wide.mkv", source="testsrc2=s=672x378:r=5:d=1")
    flags = ("--address=127.0.0.1", "--set=cudabm3d.strength=0", f"door={wide}")
    with Restreamer("--config", key_file, *flags) as restreamer:
        restreamer.wait_for("door: playing")
        server = restreamer.url("door").removesuffix("/door")
        record, detect = (
            streams(paths[role].replace("rtsp://restream:8554", server))["video"]
            for role in ("record", "detect")
        )
    assert record["width"] == 672
    assert all(detect[side] == frigate["detect"][side] for side in ("width", "height"))


def exec_lines(unit, key, folder):
    """A unit's commands, with `folder` for both /etc and /run. Those that may fail are left out."""
    text = (UNITS / unit).read_text().replace("\\\n", " ")
    places = {"@bindir@/cudafilters-restream": RESTREAM, "/etc/": f"{folder}/", "%t/": f"{folder}/"}
    for old, new in (places | {"$$": "$", "%%": "%"}).items():
        text = text.replace(old, new)
    return [shlex.split(line) for line in re.findall(rf"(?m)^{key}=\+?([^-].*)", text)]


def test_the_service_reloads_a_good_file_and_keeps_its_copy_of_a_bad_one(
    clip, tmp_path, monkeypatch
):
    def succeeds(key):
        lines = exec_lines("cudafilters-restream.service.in", key, tmp_path)
        return all(run(*line).returncode == 0 for line in lines)

    settings = tmp_path / "cudafilters-restream.conf"
    first = f"[server]\nport=0\n[camera door]\nsource={clip}\n"
    settings.write_text(first)
    (tmp_path / "cudafilters-restream").mkdir()
    assert succeeds("ExecStartPre")
    (start,) = exec_lines("cudafilters-restream.service.in", "ExecStart", tmp_path)
    with Program(start) as service:
        service.wait_for("door: playing")
        monkeypatch.setenv("MAINPID", str(service.process.pid))
        settings.write_text(first + "bitrate=much\n")
        assert not succeeds("ExecReload")
        assert Path(start[-1]).read_text() == first
        settings.write_text(f"{first}[camera yard]\nsource={clip}\n")
        assert succeeds("ExecReload")
        service.wait_for("settings: reloaded: 1 added, 0 changed, 0 removed")


def test_a_change_during_a_reload_is_reloaded_too(tmp_path, monkeypatch):
    settings = tmp_path / "cudafilters-restream.conf"
    settings.write_text("first\n")
    systemctl = tmp_path / "systemctl"
    systemctl.write_text(
        f"#!/bin/sh\ngrep first {settings} && echo second >{settings} || echo $1\n"
    )
    systemctl.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    (command,) = exec_lines("cudafilters-restream-reload.service", "ExecStart", tmp_path)
    assert output(*command) == "first\nreload\n"
