// A camera's state and rates, from what api/cameras says.
import { find, setText } from "./dom.js";

const RATE_SECONDS = 5;

// Returns the cameras, each with its rates over the last few seconds. These are null at first.
export function withRates(cameras, earlierCameras) {
  const histories = new Map(earlierCameras.map(({ name, history }) => [name, history]));
  return cameras.map((now) => {
    // The counters of a camera that was restarted begin again.
    const isRecent = ({ time, frames }) =>
      time < now.time && time > now.time - RATE_SECONDS && frames <= now.frames;
    const history = (histories.get(now.name) ?? []).filter(isRecent);
    const first = history[0] ?? now;
    const frames = now.frames - first.frames;
    return {
      ...now,
      history: [...history, now],
      fps: first === now ? null : frames / (now.time - first.time),
      filterMs: frames > 0 ? (1000 * (now.filter_seconds - first.filter_seconds)) / frames : null,
    };
  });
}

export const decimal = (value) => (value === null ? "–" : value.toFixed(1));
export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);

export function showState(camera, parent) {
  const state = camera.up ? "Live" : camera.cause === "connecting" ? "Connecting" : "No signal";
  find(".state", parent).dataset.state = state;
  setText(find(".state", parent), state);
  setText(find(".cause", parent), camera.up ? "" : sentence(camera.cause ?? state));
}
