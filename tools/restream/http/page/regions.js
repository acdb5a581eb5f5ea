// Regions, and their text in the settings. A region is { isRectangle, corners }, and a corner is
// [x, y]. A rectangle has all four, in order round it. Neither is ever changed in place.
import { clamp } from "./dom.js";

export function rectangle([x0, y0], [x1, y1]) {
  const [left, right] = [Math.min(x0, x1), Math.max(x0, x1)];
  const [top, bottom] = [Math.min(y0, y1), Math.max(y0, y1)];
  const corners = [[left, top], [right, top], [right, bottom], [left, bottom]];
  return { isRectangle: true, corners };
}

export const polygon = (corners) => ({ isRectangle: false, corners });

function boundsOf({ corners }) {
  const [xs, ys] = [0, 1].map((axis) => corners.map((corner) => corner[axis]));
  return [Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)];
}

// The restreamer has already checked the text.
export function parseRegions(text) {
  return text
    .split(";")
    .filter((part) => part.trim() !== "")
    .map((part) => {
      const numbers = part.split(",").map(Number);
      const [x, y, width, height] = numbers;
      if (numbers.length === 4) return rectangle([x, y], [x + width, y + height]);
      return polygon(numbers.flatMap((_, i) => (i % 2 === 0 ? [numbers.slice(i, i + 2)] : [])));
    });
}

// Of "1920x1080", "1x1" or "1x1@16x9". The aspect ratio of plain fractions is null.
export function parseSize(text) {
  const [size, shape] = text.split("@").map((part) => part.split(/x/i).map(Number));
  const [width, height] = shape ?? size;
  return { size, aspect: !shape && width === 1 && height === 1 ? null : width / height };
}

// As cudagaussianblur scales it: a rectangle covers every pixel that it touches.
export function scaled(region, from, to) {
  const corners = region.corners.map((corner) =>
    corner.map((value, axis) => (value * to[axis]) / from[axis]),
  );
  if (!region.isRectangle) return polygon(corners);
  return rectangle(corners[0].map(Math.floor), corners[2].map(Math.ceil));
}

// It stops at the frame's edges, or where it is if it already crosses one.
export function moved(region, [dx, dy], [width, height]) {
  const [left, top, right, bottom] = boundsOf(region);
  const x = clamp(dx, Math.min(0, -left), Math.max(0, width - right));
  const y = clamp(dy, Math.min(0, -top), Math.max(0, height - bottom));
  return { ...region, corners: region.corners.map((corner) => [corner[0] + x, corner[1] + y]) };
}

export function withCorner(region, index, point) {
  if (region.isRectangle) return rectangle(region.corners[(index + 2) % 4], point);
  return polygon(region.corners.map((corner, i) => (i === index ? point : corner)));
}

// The restreamer refuses a region that has no area or is no larger than a pixel.
export function hidesSomething(region) {
  const [left, top, right, bottom] = boundsOf(region);
  const [[x0, y0], ...others] = region.corners;
  const [x1, y1] = others.find(([x, y]) => x !== x0 || y !== y0) ?? [x0, y0];
  const isFlat = others.every(([x, y]) => (x1 - x0) * (y - y0) === (y1 - y0) * (x - x0));
  return !isFlat && Math.max(right - left, bottom - top) > 1;
}

export function formatRegions(regions) {
  const numbersOf = (region) => {
    const [left, top, right, bottom] = boundsOf(region);
    return region.isRectangle ? [left, top, right - left, bottom - top] : region.corners.flat();
  };
  const format = (region) => numbersOf(region).map((x) => Number(x.toFixed(2))).join(",");
  return regions.map(format).join("; ");
}
