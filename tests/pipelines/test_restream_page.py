"""cudafilters-restream's web page, in headless Chromium."""

import io
import shutil
import signal
from contextlib import contextmanager

import numpy as np
import pytest
from PIL import Image
from restreaming import make_clip
from rtsp import Camera, reserved_port, wait_until
from web import WebRestreamer

webdriver = pytest.importorskip("selenium.webdriver")
DRIVER = shutil.which("chromedriver")
pytestmark = [
    pytest.mark.skipif(not DRIVER, reason="needs chromium-driver, which tests/run installs"),
    # One browser serves them all.
    pytest.mark.xdist_group("page"),
]

WIDTH, HEIGHT = 160, 120
# The browser takes this name for 127.0.0.1. Unlike that address, it is no secure context.
PLAIN_HOST = "cameras.test"
DELETE, ENTER, CONTROL, RIGHT = "\ue017", "\ue007", "\ue009", "\ue014"


class Page:
    def __init__(self, browser):
        self.browser = browser
        self.run = browser.execute_script

    def find(self, selector):
        return wait_until(lambda: self.browser.find_elements("css selector", selector))[0]

    def text(self, selector):
        """What a reader sees of the element, which is nothing if it is hidden."""
        found = "const found = document.querySelector(arguments[0]);"
        return self.run(found + "return found?.checkVisibility() ? found.innerText : ''", selector)

    def wait_for(self, selector, text):
        wait_until(lambda: text in self.text(selector), lambda: self.text("body"))

    def lines(self):
        return self.find("#lines").get_property("value")

    def pictures_asked_for(self):
        urls = self.run("return performance.getEntriesByType('resource').map(x => x.name)")
        return {url.split("/")[-1].split(".jpg")[0] for url in urls if ".jpg" in url}

    def pixels(self, selector):
        png = self.find(selector).screenshot_as_png
        return np.asarray(Image.open(io.BytesIO(png)).convert("L"), float)

    def drag(self, *points):
        """Presses at the first point and lets go at the last. They are in the frame's pixels."""
        box = self.run("return document.querySelector('#stage').getBoundingClientRect()")
        actions = webdriver.ActionChains(self.browser, duration=0)
        mouse = actions.w3c_actions.pointer_action
        for index, (x, y) in enumerate(points):
            left, top = box["x"] + x * box["width"] / WIDTH, box["y"] + y * box["height"] / HEIGHT
            mouse.move_to_location(round(left), round(top))
            if index == 0:
                mouse.pointer_down()
        mouse.pointer_up()
        actions.perform()

    def press(self, keys):
        self.browser.switch_to.active_element.send_keys(keys)


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    options.add_argument("--headless")
    options.add_argument("--window-size=1100,800")
    # Containers allow no sandbox, and have little shared memory.
    options.add_argument("--no-sandbox")
    options.add_argument("--disable-dev-shm-usage")
    options.add_argument("--no-proxy-server")
    rules = f"MAP {PLAIN_HOST} 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    options.add_argument(f"--host-resolver-rules={rules}")
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    service = webdriver.chrome.service.Service(DRIVER)
    with webdriver.Chrome(service=service, options=options) as chromium:
        yield chromium


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    noisy = f"color=gray:s={WIDTH}x{HEIGHT}:r=5:d=20,noise=c0s=30:c0f=t"
    return make_clip(tmp_path_factory.mktemp("page") / "door.mkv", "-qp", "4", source=noisy)


@pytest.fixture
def key_file(tmp_path):
    """Errors give its name, which must not be taken for markup."""
    return tmp_path / "<b>cameras.conf"


@pytest.fixture
def visit(browser, key_file):
    """Serves these settings and opens the page. No script may fail, nor break the page's policy."""

    @contextmanager
    def serve_and_open(settings, fragment="", host="127.0.0.1"):
        key_file.write_text(settings)
        with WebRestreamer(f"--config={key_file}", "--set=timeout=60") as restreamer:
            browser.get(f"http://{host}:{restreamer.address[1]}/{fragment}")
            try:
                yield Page(browser), restreamer
            finally:
                browser.get("about:blank")
                errors = [x for x in browser.get_log("browser") if x["source"] != "network"]
            assert errors == []

    return serve_and_open


def test_the_page_shows_pictures_causes_and_addresses(visit, clip):
    with reserved_port() as port:
        gone = f"[camera gone]\nsource=rtsp://admin:secret@127.0.0.1:{port}/secret\n"
        with visit(f"[camera door]\nsource={clip}\n{gone}") as (page, restreamer):
            page.wait_for("#summary", "1 of 2 cameras live")
            page.wait_for("[data-name=gone] .state", "No signal")
            page.wait_for("[data-name=gone] .cause", restreamer.cameras()["gone"]["cause"][1:])
            page.find("[data-name=door] img[src]")
            assert 110 < page.pixels("[data-name=door] .thumbnail")[40:-40, 80:-80].mean() < 145

            page.find("[data-name=door] a").click()
            page.wait_for("#addresses", restreamer.url("door"))
            wait_until(lambda: 110 < page.pixels("#stage").mean() < 145)
            assert "secret" not in page.browser.page_source
            assert page.pictures_asked_for() == {"door"}

            restreamer.process.terminate()
            page.wait_for("#offline", "does not answer")
            assert page.pixels("#stage").mean() < 50
            assert restreamer.wait() == 0


def test_the_slider_divides_the_noisy_picture_from_the_clean_one(visit, clip):
    def noisy_quarters():
        quarters = np.array_split(page.pixels("#stage")[60:200], 4, axis=1)
        return [bool(quarter[:, 20:-20].std() > 8) for quarter in quarters]

    with visit(f"[camera door]\nsource={clip}\n", "#door/compare") as (page, _):
        page.wait_for("#camera .state", "Live")
        wait_until(lambda: noisy_quarters() == [True, True, False, False])
        page.find("#pause").click()
        page.drag((80, 60), (120, 60))
        assert noisy_quarters() == [True, True, True, False]
        page.press(RIGHT)
        assert page.find("#slider").get_attribute("aria-valuenow") == "77"


def test_drawn_lines_mask_the_drawn_pixels(visit, clip, key_file):
    settings = f"[camera door]\nsource={clip}\n"
    with visit(settings, "#door/masks") as (page, restreamer):
        page.wait_for("#camera .state", "Live")
        page.drag((50, 40), (20, 20), (-2, 10))
        page.find("[data-tool=polygon]").click()
        for corner in [(80, 30), (150, 30), (80, 100), (80, 30)]:
            page.drag(corner)
        assert page.lines() == "regions=0,10,50,30; 80,30,150,30,80,100\nregions-size=160x120\n"
        page.wait_for("#applied", "Nothing changes until")
        assert restreamer.cameras()["door"]["regions"] is None

        key_file.write_text(settings + page.lines())
        restreamer.process.send_signal(signal.SIGHUP)
        page.wait_for("#applied", "The camera has these masks now")
        is_black = np.asarray(Image.open(io.BytesIO(restreamer.jpeg("door"))).convert("L")) < 50
    y, x = np.mgrid[:HEIGHT, :WIDTH] + 0.5
    drawn = (x < 50) & (y > 10) & (y < 40) | (x > 80) & (y > 30) & (x + y < 180)
    # Some pixels have their centres on the polygon's slanted side.
    assert (is_black == drawn)[x + y != 180].all()


def test_drawing_goes_on_when_the_camera_is_lost(visit):
    with (
        Camera("--size", WIDTH, HEIGHT, "--fps", 5) as camera,
        visit(f"[camera door]\nsource={camera.url}\n", "#door/masks") as (page, _),
    ):
        page.wait_for("#camera .state", "Live")
        wait_until(lambda: page.pixels("#stage").mean() > 50)
        camera.kill()
        page.wait_for("#camera .state", "No signal")
        page.drag((10, 10), (30, 20))
        assert page.lines().startswith("regions=10,10,20,10\n")
        assert page.pixels("#stage").mean() > 50


def test_the_editor_starts_from_the_cameras_regions_and_moves_deletes_and_undoes(visit, clip):
    def regions():
        return page.lines().split("\n")[0].removeprefix("regions=")

    masks = "regions=.1,.1,0.25,0.33 ;; 0.5,0.5, 1,0.5, 1,1\nregions-size=1x1@4x3\n"
    with visit(f"[camera door]\nsource={clip}\n{masks}", "#door/masks") as (page, _):
        original = wait_until(regions)
        assert original == "16,12,40,40; 80,60,160,60,160,120"
        assert page.text("#reshaped") == ""
        page.drag((100, 20))
        assert regions() == original

        page.find("[data-tool=move]").click()
        page.drag((30, 30), (40, 2))
        assert regions().startswith("26,0,40,40; ")
        page.drag((66, 40), (70, 50))
        page.press(RIGHT)
        assert regions().startswith("27,0,44,50; ")
        page.drag((150, 70))
        page.press(DELETE)
        assert regions() == "27,0,44,50"
        page.press(CONTROL + "z")
        page.find("#undo").click()
        assert regions() == "26,0,44,50; 80,60,160,60,160,120"
        page.find("#revert").click()
        assert regions() == original

        page.find("[data-tool=polygon]").click()
        for corner in [(10, 100), (20, 100), (30, 100)]:
            page.drag(corner)
        page.press(ENTER)
        assert regions() == original


def test_a_login_and_copying_work_over_plain_http(visit, clip):
    masks = "regions=0,0,80,45\nregions-size=320x180\n"
    settings = f"[server]\nuser=nvr\npassword=pw\n[camera door]\nsource={clip}\n{masks}"
    with visit(settings, "#door/masks", host=f"nvr:pw@{PLAIN_HOST}") as (page, _):
        page.wait_for("#reshaped", "another shape")
        wait_until(lambda: page.pixels("#stage").mean() > 90)
        assert page.run("return navigator.clipboard") is None
        page.find("#copy-lines").click()
        page.wait_for("#copy-lines", "Copied")
        page.find("#filter").send_keys(CONTROL + "v")
        pasted = page.find("#filter").get_property("value")
        assert pasted.split() == ["regions=0,0,40,30", "regions-size=160x120"]


def test_a_failed_reload_is_shown_as_text_until_it_is_mended(visit, clip, key_file):
    settings = f"[camera door]\nsource={clip}\n"
    with visit(settings) as (page, restreamer):
        page.wait_for("#summary", "of 1 camera")
        key_file.write_text(settings + "bitrate=much\n")
        restreamer.process.send_signal(signal.SIGHUP)
        page.wait_for("#reload-error", "<b>cameras.conf, line 3")
        key_file.write_text(settings.replace("door]", "yard]"))
        restreamer.process.send_signal(signal.SIGHUP)
        page.wait_for("#cameras", "yard")
        wait_until(lambda: page.text("#reload-error") == "")
        assert "door" not in page.text("#cameras")


def test_a_phone_fetches_only_the_pictures_that_it_shows(visit, tmp_path):
    tiny = make_clip(tmp_path / "tiny.mkv", source="color=gray:s=64x48:r=1:d=60")
    settings = "".join(f"[camera c{i}]\nsource={tiny}\n" for i in range(8))
    phone = {"width": 360, "height": 640, "deviceScaleFactor": 1, "mobile": False}
    with visit(settings) as (page, _):
        page.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
        try:
            page.browser.refresh()
            page.wait_for("#summary", "8 of 8")
            page.find("[data-name=c1] img[src]")
            page.run("scrollTo(0, document.body.scrollHeight)")
            page.find("[data-name=c7] img[src]")
            assert page.pictures_asked_for().isdisjoint({"c3", "c4"})
            page.find("[data-name=c7] a").click()
            page.wait_for("#camera h2", "c7")
            assert page.run("return document.documentElement.scrollWidth") <= phone["width"]
        finally:
            page.browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
