// @ts-check
// What is drawn over the photo: the brushed area, the outlines of an edit's changes, and the brush.
import { say } from "../language.js";

/** @typedef {import("./server.js").Stroke} Stroke @typedef {import("./server.js").Part} Part */

/** @type {(tag: string, traits?: Record<string, string | number>, ...children: Element[]) => SVGElement} */
function shape(tag, traits = {}, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(traits)) made.setAttribute(name, String(value));
  made.append(...children);
  return made;
}

/** @param {Stroke} stroke */
function lineOf({ radius, points }) {
  return shape("path", { d: `M${points[0]}L${points.join("L")}`, "stroke-width": 2 * radius });
}

export class Overlay {
  /** @param {(part: Part) => void} toggle */
  constructor(toggle) {
    this.toggle = toggle;
    this.area = shape("g", { class: "step1x-area" });
    this.stroke = shape("g", { class: "step1x-stroke" });
    this.parts = shape("g", { class: "step1x-parts" });
    this.brush = shape("circle", { class: "step1x-brush" });
    this.element = shape("svg", { class: "step1x-overlay", preserveAspectRatio: "none" }, this.area, this.stroke, this.parts, this.brush);
  }

  /** @param {number[]} size @param {Stroke[]} strokes */
  showArea(size, strokes) {
    this.element.setAttribute("viewBox", `0 0 ${size[0]} ${size[1]}`);
    this.area.replaceChildren(...strokes.map(lineOf));
  }

  /** @param {Stroke | null} stroke The one that is being drawn. */
  showStroke(stroke) {
    this.stroke.replaceChildren(...(stroke ? [lineOf(stroke)] : []));
  }

  /** @param {number[]} point @param {number} radius */
  moveBrush([cx, cy], radius) {
    for (const [name, value] of Object.entries({ cx, cy, r: radius })) this.brush.setAttribute(name, String(value));
  }

  /** @param {Part[]} parts @param {number} step The photo's pixels in each of the parts'. */
  showParts(parts, step) {
    const focused = [...this.parts.children].findIndex((each) => each === document.activeElement);
    const switches = parts.map((part) => {
      const label = say("change", { number: part.number });
      const traits = { role: "switch", tabindex: 0, "aria-checked": String(part.is_kept), "aria-label": label };
      const outlines = ["shade", "outline"].map((name) => shape("path", { class: `step1x-${name}`, d: part.outline }));
      const made = shape("g", traits, shape("path", { class: "step1x-inside", d: part.area }), ...outlines);
      made.addEventListener("click", () => this.toggle(part));
      made.addEventListener("keydown", (event) => [" ", "Enter"].includes(event.key) && (event.preventDefault(), this.toggle(part)));
      return made;
    });
    this.parts.setAttribute("transform", `scale(${step})`);
    this.parts.replaceChildren(...switches);
    switches[focused]?.focus({ preventScroll: true });
  }
}
