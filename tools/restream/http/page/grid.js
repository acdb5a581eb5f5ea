// A card for each camera. Only those on the screen fetch pictures.
import { find, fromTemplate, setText } from "./dom.js";
import { getPicture, pixelsAcross, repeat } from "./server.js";
import { counted, decimal, showState } from "./status.js";

const THUMBNAIL_INTERVAL_MS = 1000;
const MAX_THUMBNAIL_WIDTH = 640;
// A browser opens six connections to a server. The others are for the status and the large picture.
const PARALLEL_FETCHES = 3;

const list = find("#cameras");
const cards = new Map();

const visibility = new IntersectionObserver((changes) => {
  for (const { target, isIntersecting } of changes) {
    const card = cards.get(target.dataset.name);
    if (card?.element === target) card.isVisible = isIntersecting;
  }
});

function addCard(name) {
  const element = fromTemplate("#card");
  element.dataset.name = name;
  find("a", element).href = `#${name}`;
  find("h3", element).textContent = find("h3", element).title = name;
  visibility.observe(element);
  cards.set(name, { name, element, isUp: false, isVisible: false, nextFetch: 0 });
}

function removeCard({ name, element }) {
  visibility.unobserve(element);
  element.remove();
  cards.delete(name);
}

function ratesOf(camera) {
  const clients = counted(camera.clients, "client");
  if (!camera.up) return `${counted(camera.reconnections, "reconnection")} · ${clients}`;
  return `${decimal(camera.fps)} fps · noise ${decimal(camera.noise)} · ${clients}`;
}

export function showGrid(cameras, chosen, filter) {
  const names = new Set(cameras.map(({ name }) => name));
  for (const card of cards.values()) if (!names.has(card.name)) removeCard(card);
  cameras.forEach((camera, index) => {
    if (!cards.has(camera.name)) addCard(camera.name);
    const card = cards.get(camera.name);
    const { element } = card;
    if (list.children[index] !== element) list.insertBefore(element, list.children[index] ?? null);
    card.isUp = camera.up;
    element.hidden = !camera.name.toLowerCase().includes(filter.trim().toLowerCase());
    find("a", element).setAttribute("aria-current", camera === chosen);
    setText(find(".rates", element), ratesOf(camera));
    showState(camera, element);
    if (!camera.up) find("img", element).hidden = true;
  });
  find("#no-match").hidden = cards.size === 0 || find("li:not([hidden])", list) !== null;
}

async function refreshOldestThumbnail() {
  const [card] = [...cards.values()]
    .filter(({ isUp, isVisible, nextFetch }) => isUp && isVisible && nextFetch < performance.now())
    .sort((one, other) => one.nextFetch - other.nextFetch);
  if (!card) return;
  card.nextFetch = Infinity;
  const width = Math.min(pixelsAcross(card.element), MAX_THUMBNAIL_WIDTH);
  const image = await getPicture(card.name, { width });
  card.nextFetch = performance.now() + THUMBNAIL_INTERVAL_MS;
  if (image) find("img", card.element).replaceWith(Object.assign(image, { alt: "" }));
}

for (let i = 0; i < PARALLEL_FETCHES; i++) repeat(100, refreshOldestThumbnail);
