// All that the page asks of the restreamer.

const TIMEOUT_MS = 10000;
let pictureCount = 0;

// Paths are relative, so a proxy may serve the page under any prefix.
function urlOf(path, query = {}) {
  const url = new URL(path, location.href);
  // fetch() refuses a URL with a login. The browser remembers the one that opened the page.
  url.username = url.password = "";
  url.search = new URLSearchParams(query);
  return url;
}

const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

export async function getJson(path) {
  const reply = await fetch(urlOf(path), { signal: AbortSignal.timeout(TIMEOUT_MS) });
  if (!reply.ok) throw new Error(`${path} gave status ${reply.status}`);
  return reply.json();
}

// Gives an image element, or null if the camera has no picture now.
export function getPicture(name, query) {
  const image = new Image();
  // Even with no-store, a page is given the image that it already has for a URL.
  image.src = urlOf(`cameras/${name}.jpg`, { ...query, n: pictureCount++ });
  return new Promise((resolve) => {
    image.onload = () => resolve(image);
    image.onerror = () => resolve(null);
    setTimeout(resolve, TIMEOUT_MS, null);
  });
}

// The width of a picture that fills the element.
export const pixelsAcross = (element) =>
  Math.max(64, Math.round(element.clientWidth * devicePixelRatio));

// Runs one step after another while the page is visible, and at most one in each interval.
export async function repeat(intervalMs, step) {
  for (;;) await Promise.all([sleep(intervalMs), document.hidden || step().catch(reportError)]);
}
