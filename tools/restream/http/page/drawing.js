// One camera's regions as they are being edited, in the pixels of its frame.
import { formatRegions, parseRegions, parseSize, scaled } from "./regions.js";

// cudagaussianblur masks more than the regions if aspect ratios differ by more than this.
const ASPECT_TOLERANCE = 0.01;

export class Drawing {
  #earlier = [];
  #applied;

  constructor(camera) {
    this.follow(camera);
  }

  // Takes on the camera's present regions and size, unless that would lose an edit.
  follow(camera) {
    const hadEdits = this.#applied !== undefined && !this.isApplied;
    if (!hadEdits && String(this.size) !== String([camera.width, camera.height])) {
      this.size = [camera.width, camera.height];
      this.#earlier = [];
    }
    const { size, aspect } = parseSize(camera.regions_size ?? "1x1");
    this.#applied = parseRegions(camera.regions ?? "").map((x) => scaled(x, size, this.size));
    this.isReshaped =
      this.#applied.length > 0 &&
      aspect !== null &&
      Math.abs((aspect * camera.height) / camera.width - 1) > ASPECT_TOLERANCE;
    if (!hadEdits && (!this.regions || !this.isApplied)) this.regions = this.#applied;
  }

  // Whether the camera has these very regions.
  get isApplied() {
    return formatRegions(this.regions) === formatRegions(this.#applied);
  }

  get canUndo() {
    return this.#earlier.length > 0;
  }

  get lines() {
    if (this.regions.length === 0) return "";
    return `regions=${formatRegions(this.regions)}\nregions-size=${this.size.join("x")}\n`;
  }

  change(regions) {
    if (formatRegions(regions) === formatRegions(this.regions)) return;
    this.#earlier.push(this.regions);
    this.regions = regions;
  }

  undo() {
    this.regions = this.#earlier.pop() ?? this.regions;
  }

  revert() {
    this.change(this.#applied);
  }
}
