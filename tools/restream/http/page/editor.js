// The mask editor. It sends nothing to the restreamer: its result is text to copy.
import { clamp, copyOnClick, find, findAll, setText } from "./dom.js";
import { Drawing } from "./drawing.js";
import { hidesSomething, moved, polygon, rectangle, withCorner } from "./regions.js";

// In pixels of the screen. A point this near an edge goes on it, so that no sliver stays unmasked.
const SNAP = 6;
const REACH = { mouse: 9, pen: 12, touch: 20 };
const SHORTEST_DRAG = 3;

const HINTS = {
  rectangle: "Drag across what is to be hidden.",
  polygon: "Click each corner. To finish, click the first or last one again, or press Enter.",
  move: "Drag a region or one of its corners. The arrow keys move it by a pixel.",
};
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

const svg = find("#drawing");
// Edits last while the page is open, whichever camera is shown.
const drawings = new Map();

let drawing; // undefined while there is nothing to edit
let tool = "rectangle";
let selected = -1;
let drag = null; // { index, from, shapeAt, region }: the region at that index, while it is dragged
let draft = []; // the corners of an unfinished polygon
let pointer = null; // where its next corner would be

const replaced = (index, region) => Object.assign([...drawing.regions], { [index]: region });

function addShape(tag, className, attributes) {
  const shape = svg.appendChild(document.createElementNS(svg.namespaceURI, tag));
  for (const [name, value] of Object.entries({ class: className, ...attributes }))
    shape.setAttribute(name, value);
}

function renderShapes() {
  svg.setAttribute("viewBox", `0 0 ${drawing.size.join(" ")}`);
  const regions = drag?.region ? replaced(drag.index, drag.region) : drawing.regions;
  regions.forEach(({ corners }, index) => {
    const className = index === selected ? "region selected" : "region";
    addShape("polygon", className, { points: corners.join(" "), "data-index": index });
  });
  if (draft.length > 0) addShape("polyline", "draft", { points: [...draft, pointer].join(" ") });
  for (const corner of regions[selected]?.corners ?? draft)
    addShape("path", "handle", { d: `M${corner}h0.01` });
}

function outcome() {
  if (!drawing) return "Masks can be drawn once the camera has a picture.";
  if (drawing.isApplied) return drawing.lines ? "The camera has these masks now." : "";
  if (!drawing.lines) return "To remove every mask, take the regions line out of the file.";
  return "Nothing changes until these lines are in the file, in place of any that it has.";
}

function render() {
  svg.replaceChildren();
  svg.dataset.tool = tool;
  if (drawing) renderShapes();
  for (const button of findAll("#tools button"))
    button.setAttribute("aria-pressed", button.dataset.tool === tool);
  setText(find("#hint"), HINTS[tool]);
  setText(find("#lines"), drawing?.lines ?? "");
  setText(find("#applied"), outcome());
  find("#reshaped").hidden = !drawing?.isReshaped;
  find("#undo").disabled = !drawing?.canUndo && draft.length === 0;
  find("#delete").disabled = !drawing?.regions[selected];
  find("#revert").disabled = !drawing || drawing.isApplied;
  find("#copy-lines").disabled = !drawing?.lines;
}

function cancel() {
  selected = -1;
  drag = null;
  draft = [];
}

// With no camera, the editor rests.
export function editMasksOf(camera) {
  if (camera?.up && camera.width > 0) {
    if (!drawings.has(camera.name)) drawings.set(camera.name, new Drawing(camera));
    if (!drag && draft.length === 0) drawings.get(camera.name).follow(camera);
  }
  if (drawings.get(camera?.name) !== drawing) cancel();
  drawing = drawings.get(camera?.name);
  setText(find("#section"), `[camera ${camera?.name ?? ""}]`);
  render();
}

// The screen's pixels for each of the frame's.
const zoom = () => svg.getBoundingClientRect().width / drawing.size[0];
const screenDistance = ([x0, y0], [x1, y1]) => zoom() * Math.hypot(x1 - x0, y1 - y0);

function pointOf(event) {
  const { left, top, width, height } = svg.getBoundingClientRect();
  const along = (offset, length, pixels) => {
    const snapped = offset < SNAP ? 0 : offset > length - SNAP ? length : offset;
    return clamp(Math.round((snapped * pixels) / length), 0, pixels);
  };
  return [
    along(event.clientX - left, width, drawing.size[0]),
    along(event.clientY - top, height, drawing.size[1]),
  ];
}

function finishPolygon() {
  if (draft.length < 3 || !hidesSomething(polygon(draft))) return;
  selected = drawing.regions.length;
  drawing.change(replaced(selected, polygon(draft)));
  draft = [];
}

function press(event) {
  if (event.button !== 0 || !event.isPrimary) return;
  const from = (pointer = pointOf(event));
  const reach = REACH[event.pointerType] ?? REACH.mouse;
  const isNear = (corner) => screenDistance(corner, from) <= reach;
  const startDrag = (index, shapeAt) => {
    selected = index;
    drag = { index, from, shapeAt, region: null };
    svg.setPointerCapture(event.pointerId);
  };
  const current = drawing.regions[selected];
  const corner = current?.corners.findIndex(isNear) ?? -1;
  if (corner >= 0) {
    startDrag(selected, (point) => withCorner(current, corner, point));
  } else if (tool === "rectangle") {
    startDrag(drawing.regions.length, (point) => rectangle(from, point));
  } else if (tool === "polygon") {
    selected = -1;
    if (draft.length > 0 && [draft[0], draft.at(-1)].some(isNear)) finishPolygon();
    else draft.push(from);
  } else if (event.target.dataset.index) {
    const index = Number(event.target.dataset.index);
    const region = drawing.regions[index];
    startDrag(index, ([x, y]) => moved(region, [x - from[0], y - from[1]], drawing.size));
  } else {
    selected = -1;
  }
}

function move(event) {
  if (!event.isPrimary) return;
  pointer = pointOf(event);
  if (drag && (drag.region || screenDistance(drag.from, pointer) >= SHORTEST_DRAG))
    drag.region = drag.shapeAt(pointer);
}

function release(event) {
  if (!event.isPrimary) return;
  if (drag?.region && hidesSomething(drag.region))
    drawing.change(replaced(drag.index, drag.region));
  drag = null;
}

function undo() {
  if (draft.pop()) return;
  cancel();
  drawing.undo();
}

function deleteSelected() {
  drawing.change(drawing.regions.filter((_, index) => index !== selected));
  cancel();
}

function revert() {
  cancel();
  drawing.revert();
}

function onKey(event) {
  const { key, target } = event;
  if (target.matches("input, textarea")) return;
  const current = drawing.regions[selected];
  if (key === "z" && (event.ctrlKey || event.metaKey)) undo();
  else if (key === "Escape") cancel();
  else if (key === "Enter" && draft.length > 0) finishPolygon();
  else if (key === "Delete" || key === "Backspace") draft.pop() ?? deleteSelected();
  else if (key in ARROWS && current)
    drawing.change(replaced(selected, moved(current, ARROWS[key], drawing.size)));
  else return;
  event.preventDefault();
}

function on(target, type, handler) {
  target.addEventListener(type, (event) => {
    if (!drawing) return;
    handler(event);
    render();
  });
}

on(svg, "pointerdown", press);
on(svg, "pointermove", move);
on(svg, "pointerup", release);
on(svg, "pointercancel", () => (drag = null));
on(document, "keydown", onKey);
on(find("#undo"), "click", undo);
on(find("#delete"), "click", deleteSelected);
on(find("#revert"), "click", revert);
for (const button of findAll("#tools button")) {
  on(button, "click", () => {
    finishPolygon();
    draft = [];
    tool = button.dataset.tool;
  });
}
copyOnClick(find("#copy-lines"), () => drawing.lines);
