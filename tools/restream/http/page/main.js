// Polls the restreamer, and shows the camera and tab that the URL's fragment names: #door/masks.
import { showCamera } from "./camera.js";
import { find, setText } from "./dom.js";
import { showGrid } from "./grid.js";
import { getJson, repeat } from "./server.js";
import { counted, withRates } from "./status.js";

let cameras = [];
let server = {};

function show() {
  const [name, tab] = location.hash.slice(1).split("/");
  const chosen = cameras.find((camera) => camera.name === name);
  const live = cameras.filter((camera) => camera.up).length;
  document.title = chosen ? `${name} · Cameras` : "Cameras";
  setText(find("#summary"), `${live} of ${counted(cameras.length, "camera")} live`);
  setText(find("#version"), server.version ?? "");
  setText(find("#reload-error samp"), server.reload_error ?? "");
  find("#reload-error").hidden = !server.reload_error;
  showCamera(chosen, tab, server.rtsp_port);
  showGrid(cameras, chosen, find("#filter").value);
}

async function poll() {
  const replies = await Promise.all(["api/cameras", "api/server"].map(getJson)).catch(() => null);
  find("#offline").hidden = replies !== null;
  if (replies) {
    cameras = withRates(replies[0], cameras);
    server = replies[1];
  } else {
    cameras = cameras.map((camera) => ({ ...camera, up: false, cause: "unknown", fps: null }));
  }
  show();
}

find("#filter").addEventListener("input", show);
addEventListener("hashchange", () => {
  show();
  scrollTo(0, 0);
});
repeat(1000, poll);
