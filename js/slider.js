// A before-and-after slider. It shows the whole picture, or one pixel of it on each pixel of the screen.
import { element } from "./dom.js";
import { say } from "./language.js";

const KEY_STEP = 0.05;
const PAN_STEP = 120;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

function clamp(value, low, high) {
  return Math.min(high, Math.max(low, value));
}

export class Slider {
  split = 0.5;
  centre = null; // at 100%, the point of the picture in the middle, from 0 to 1. It is null when all is shown.

  constructor() {
    this.images = [0, 1].map(() => Object.assign(element("img"), { alt: "", draggable: false, onload: () => this.draw() }));
    const sides = ["before", "after"].map((name, side) =>
      element("div", name, this.images[side], element("span", "tag", say(name))),
    );
    this.handle = Object.assign(element("div", "handle"), { tabIndex: 0, role: "slider", ariaLabel: say("beforeAndAfter") });
    this.stage = element("div", "stage", ...sides, this.handle);
    this.stage.addEventListener("pointerdown", (event) => this.#drag(event));
    this.stage.addEventListener("keydown", (event) => this.#press(event));
    this.stage.addEventListener("wheel", (event) => this.centre && (event.preventDefault(), this.#pan(event.deltaX, event.deltaY)));
    new ResizeObserver(() => this.draw()).observe(this.stage);
    this.draw();
  }

  show(urls) {
    urls.forEach((url, side) => (this.images[side].src = url));
  }

  // The point of the picture under the pointer, while all of it is shown.
  pointAt({ clientX, clientY }) {
    const [box, size] = [this.stage.getBoundingClientRect(), this.#size()];
    const scale = Math.min(box.width / size[0], box.height / size[1]);
    const fromMiddle = [clientX - box.left - box.width / 2, clientY - box.top - box.height / 2];
    return fromMiddle.map((distance, axis) => 0.5 + distance / (scale * size[axis]));
  }

  draw() {
    const { stage, handle } = this;
    stage.style.setProperty("--split", `${100 * this.split}%`);
    handle.ariaValueNow = Math.round(100 * this.split);
    stage.classList.toggle("step1x-zoomed", !!this.centre);
    const [size, room] = [this.#size(), [stage.clientWidth, stage.clientHeight]];
    if (!this.centre || !size[0]) return this.images.forEach((image) => image.removeAttribute("style"));
    const halves = size.map((length, axis) => Math.min(0.5, room[axis] / 2 / length));
    this.centre = this.centre.map((place, axis) => clamp(place, halves[axis], 1 - halves[axis]));
    // On whole pixels of the screen, or the browser would blur the picture.
    const [left, top] = size.map((length, axis) => Math.round((room[axis] / 2 - this.centre[axis] * length) * devicePixelRatio) / devicePixelRatio);
    for (const image of this.images) image.style.cssText = `width: ${size[0]}px; height: ${size[1]}px; left: ${left}px; top: ${top}px`;
  }

  // The result's size at 100%, in CSS pixels. An original of another size is scaled to it.
  #size() {
    return [this.images[1].naturalWidth, this.images[1].naturalHeight].map((length) => length / devicePixelRatio);
  }

  #pan(...distances) {
    this.centre = this.centre.map((place, axis) => place + distances[axis] / (this.#size()[axis] || 1));
    this.draw();
  }

  #slide(split) {
    this.split = clamp(split, 0, 1);
    this.draw();
  }

  #drag(start) {
    if (start.button !== 0) return;
    start.stopPropagation(); // or a Vue node would be dragged too
    const { stage } = this;
    const pans = this.centre && start.target !== this.handle;
    let last = start;
    const move = (event) => {
      const box = stage.getBoundingClientRect();
      if (pans) this.#pan(last.clientX - event.clientX, last.clientY - event.clientY);
      else this.#slide((event.clientX - box.left) / box.width);
      last = event;
    };
    stage.setPointerCapture(start.pointerId);
    stage.addEventListener("pointermove", move);
    stage.addEventListener("lostpointercapture", () => stage.removeEventListener("pointermove", move), { once: true });
    move(start);
  }

  #press(event) {
    const [across, down] = ARROWS[event.key] ?? [];
    if (across === undefined) return;
    event.preventDefault();
    event.stopPropagation(); // keeps ComfyUI's shortcuts out
    if (this.centre && (down || event.shiftKey)) this.#pan(across * PAN_STEP, down * PAN_STEP);
    else this.#slide(this.split + across * KEY_STEP);
  }
}
