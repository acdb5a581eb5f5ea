// The line between the picture before the denoiser and the one after it.
import { clamp, find } from "./dom.js";

const KEY_STEPS = { ArrowLeft: -2, ArrowRight: 2, Home: -100, End: 100 };

const slider = find("#slider");
let percent;

function moveTo(wanted) {
  percent = clamp(wanted, 0, 100);
  slider.setAttribute("aria-valuenow", Math.round(percent));
  find("#stage").style.setProperty("--split", `${percent}%`);
}

function follow(event) {
  const { left, width } = slider.getBoundingClientRect();
  moveTo((100 * (event.clientX - left)) / width);
}

slider.addEventListener("pointerdown", (event) => {
  if (event.button !== 0) return;
  slider.setPointerCapture(event.pointerId);
  follow(event);
});
slider.addEventListener("pointermove", (event) => {
  if (slider.hasPointerCapture(event.pointerId)) follow(event);
});
slider.addEventListener("keydown", (event) => {
  if (!(event.key in KEY_STEPS)) return;
  event.preventDefault();
  moveTo(percent + KEY_STEPS[event.key]);
});
moveTo(50);
