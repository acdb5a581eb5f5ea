// The chosen camera: its large picture, its figures, and the tabs.
import { copyOnClick, find, findAll, fromTemplate, setText } from "./dom.js";
import { editMasksOf } from "./editor.js";
import { parseRegions } from "./regions.js";
import { getPicture, pixelsAcross, repeat } from "./server.js";
import "./slider.js";
import { counted, decimal, sentence, showState } from "./status.js";

const PICTURE_INTERVAL_MS = 150;
const TABS = ["live", "compare", "masks"];

const section = find("#camera");
const stage = find("#stage");
const pause = find("#pause");

let camera;
let tab;
let isPaused = false;

function setPaused(paused) {
  isPaused = paused;
  pause.setAttribute("aria-pressed", paused);
}

// Fills a description list from an object, leaving out what is null.
function describe(list, terms) {
  const rows = Object.entries(terms).filter(([, value]) => value !== null);
  while (list.children.length > rows.length) list.lastChild.remove();
  while (list.children.length < rows.length) {
    const row = list.appendChild(document.createElement("div"));
    row.append(document.createElement("dt"), document.createElement("dd"));
  }
  rows.forEach(([term, value], index) => {
    setText(find("dt", list.children[index]), term);
    setText(find("dd", list.children[index]), String(value));
  });
}

function masksOf({ regions, hide_people }) {
  const count = parseRegions(regions ?? "").length;
  return [count > 0 && counted(count, "region"), hide_people && "people"].filter(Boolean);
}

function showFigures() {
  const { publish } = camera;
  describe(find("#figures"), {
    "Frames a second": decimal(camera.fps),
    "Noise": decimal(camera.up ? camera.noise : null),
    "Filters, ms a frame": decimal(camera.filterMs),
    "Clients": camera.clients,
    "Dropped frames": camera.dropped_frames,
    "Reconnections": camera.reconnections,
  });
  describe(find("#facts"), {
    "Masks": sentence(masksOf(camera).join(" and ")) || null,
    "Publishing": publish && (publish.up ? "Up" : `Down: ${publish.cause ?? "connecting"}`),
    "Pipeline": camera.description && sentence(camera.description),
  });
}

function showAddresses(port) {
  const url = `rtsp://${location.hostname}:${port}/${camera.name}`;
  const addresses = [[camera.codec === "h265" ? "Stream, H.265" : "Stream, H.264", url]];
  if (camera.substream) addresses.push([`Substream, ${camera.substream}`, `${url}/sub`]);
  const list = find("#addresses");
  if (list.dataset.shown === String(addresses)) return;
  list.dataset.shown = addresses;
  const rows = addresses.map(([label, address]) => {
    const row = fromTemplate("#address");
    find("span", row).textContent = label;
    find("code", row).textContent = address;
    copyOnClick(find("button", row), () => address);
    return row;
  });
  list.replaceChildren(...rows);
}

// With no camera, it hides the section.
export function showCamera(chosen, chosenTab, rtspPort) {
  const newTab = TABS.includes(chosenTab) ? chosenTab : TABS[0];
  const isOther = chosen?.name !== camera?.name;
  if (isOther || newTab !== tab) {
    setPaused(false);
    find("#before").width = 0;
  }
  // Whoever has paused, or is drawing, keeps the picture of a camera that goes down.
  const isHeld = !isOther && (isPaused || newTab === "masks") && find("#after").width > 0;
  if (isOther || (!chosen?.up && !isHeld)) find("#after").width = find("#before").width = 0;
  camera = chosen;
  tab = newTab;
  section.hidden = !camera;
  editMasksOf(tab === "masks" ? camera : undefined);
  if (!camera) return;

  setText(find("h2", section), camera.name);
  showState(camera, section);
  find(".cause", section).hidden = isHeld;
  for (const link of findAll("[data-tab]")) {
    link.href = `#${camera.name}/${link.dataset.tab}`;
    link.setAttribute("aria-current", link.dataset.tab === tab);
  }
  for (const part of findAll("[data-only]"))
    part.toggleAttribute("hidden", !part.dataset.only.split(" ").includes(tab));
  if (camera.height > 0) stage.style.setProperty("--aspect", camera.width / camera.height);
  showFigures();
  showAddresses(rtspPort);
}

async function refreshPicture() {
  if (!camera?.up || isPaused) return;
  const asked = { name: camera.name, tab };
  // Scaling a picture down would take away the noise that is to be compared.
  const query = tab === "compare" ? { view: "compare" } : { width: pixelsAcross(stage) };
  const image = await getPicture(camera.name, query);
  if (!image || isPaused || camera?.name !== asked.name || tab !== asked.tab) return;
  const canvases = tab === "compare" ? [find("#before"), find("#after")] : [find("#after")];
  canvases.forEach((canvas, index) => {
    canvas.width = image.naturalWidth;
    canvas.height = image.naturalHeight / canvases.length;
    canvas.getContext("2d").drawImage(image, 0, -index * canvas.height);
  });
}

pause.addEventListener("click", () => setPaused(!isPaused));
repeat(PICTURE_INTERVAL_MS, refreshPicture);
