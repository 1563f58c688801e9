// @ts-check
// What the pointer and the keys do on the photo, for each tool.
import { clamp } from "./pictures.js";

/** @typedef {import("./server.js").Point} Point @typedef {import("./server.js").Stroke} Stroke */

export const BRUSHES = ["area", "take", "giveBack"];
/** @type {Record<string, Point>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const [SLIDE_STEP, PAN_STEP] = [0.05, 120];

export class Gestures {
  tool = "compare";
  width = 40; // of the brush, in the screen's pixels
  /** @type {Point | null} */ #brushAt = null;

  /**
   * @param {import("./pictures.js").Pictures} pictures
   * @param {import("./overlay.js").Overlay} overlay
   * @param {(stroke: Stroke) => void} paint
   */
  constructor(pictures, overlay, paint) {
    this.pictures = pictures;
    this.overlay = overlay;
    this.paint = paint;
    const { stage } = pictures;
    stage.addEventListener("pointerdown", (/** @type {PointerEvent} */ event) => this.#drag(event));
    stage.addEventListener("pointermove", (/** @type {PointerEvent} */ event) => this.#moveBrush(pictures.pointAt(event)));
    stage.addEventListener("keydown", (/** @type {KeyboardEvent} */ event) => this.#press(event));
    stage.addEventListener("wheel", (/** @type {WheelEvent} */ event) => {
      if (pictures.centre) event.preventDefault(), pictures.pan(event.deltaX, event.deltaY);
    });
  }

  get #radius() {
    return Math.round(clamp(this.width / 2 / this.pictures.scale, 1, 10000));
  }

  /** @param {Point} point */
  #moveBrush(point) {
    this.#brushAt = [Math.round(point[0]), Math.round(point[1])];
    this.overlay.moveBrush(this.#brushAt, this.#radius);
    return this.#brushAt;
  }

  /** @param {PointerEvent} start */
  #drag(start) {
    const { pictures } = this;
    if (start.button !== 0) return;
    start.stopPropagation(); // or a Vue node would be dragged too
    if (start.target instanceof Element && start.target.closest("[role=switch]")) return;
    /** @type {Stroke | null} */
    const stroke = BRUSHES.includes(this.tool) ? { radius: this.#radius, points: [this.#moveBrush(pictures.pointAt(start))] } : null;
    let last = start;
    const move = (/** @type {PointerEvent} */ event) => {
      const box = pictures.stage.getBoundingClientRect();
      if (stroke) this.#extend(stroke, this.#moveBrush(pictures.pointAt(event)), stroke.radius / 4);
      else if (pictures.centre && start.target !== pictures.handle) pictures.pan(last.clientX - event.clientX, last.clientY - event.clientY);
      else if (this.tool === "compare") pictures.slide((event.clientX - box.left) / box.width);
      last = event;
    };
    const end = () => {
      pictures.stage.removeEventListener("pointermove", move);
      if (stroke) this.#extend(stroke, this.#moveBrush(pictures.pointAt(last)), 1), this.paint(stroke);
    };
    pictures.stage.setPointerCapture(start.pointerId);
    pictures.stage.addEventListener("pointermove", move);
    pictures.stage.addEventListener("lostpointercapture", end, { once: true });
    move(start);
  }

  /** @param {Stroke} stroke @param {Point} point @param {number} least The shortest step that is worth a point. */
  #extend(stroke, point, least) {
    const [x, y] = stroke.points[stroke.points.length - 1];
    if (Math.hypot(point[0] - x, point[1] - y) >= least) stroke.points.push(point);
    this.overlay.showStroke(stroke);
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const { pictures } = this;
    const [across, down] = ARROWS[event.key] ?? [0, 0];
    const isBrush = BRUSHES.includes(this.tool) && event.target === pictures.stage;
    if (!(across || down || (isBrush && [" ", "Enter"].includes(event.key) && !event.ctrlKey))) return;
    event.preventDefault();
    if (isBrush) {
      const from = this.#brushAt ?? pictures.centre ?? [pictures.size[0] / 2, pictures.size[1] / 2];
      const [x, y] = [across, down].map((sign, axis) => clamp(from[axis] + sign * this.#radius, 0, pictures.size[axis]));
      const to = this.#moveBrush([x, y]);
      if (event.shiftKey || !(across || down)) this.paint({ radius: this.#radius, points: [from, to] });
      pictures.pan((to[0] - from[0]) * pictures.scale, (to[1] - from[1]) * pictures.scale);
    } else if (event.target === pictures.handle || !pictures.centre) {
      pictures.slide(pictures.split + across * SLIDE_STEP);
    } else {
      pictures.pan(across * PAN_STEP, down * PAN_STEP);
    }
  }
}
