// @ts-check
// The photo before and after, with a slider. It shows all of the photo, or one pixel of it on each pixel of the screen.
import { element } from "../dom.js";
import { say } from "../language.js";
import { pictureUrl } from "./server.js";

/** @typedef {import("./server.js").Point} Point */

const SIDES = ["before", "after"];
const [DETAIL_DELAY, HANDLE] = [120, 14];

/** @type {(value: number, low: number, high: number) => number} */
export const clamp = (value, low, high) => Math.min(high, Math.max(low, value));

export class Pictures {
  /** @type {Point} */ size = [1, 1];
  /** @type {Point | null} At 100%, the point in the middle. */ centre = null;
  /** @type {Point} Where the photo's corner lies on the stage. */ corner = [0, 0];
  scale = 1;
  split = 0.5;
  /** @type {number | null} The photo's column that the line stays on, until it is dragged. */ #column = null;
  /** @type {{ image: string, revision: number } | null} */ #source = null;
  /** @type {Map<Element, string>} The address that each picture is waiting for. */ #wanted = new Map();
  #timer = 0;

  /** @param {Element} overlay It is kept over the photo, at the photo's size. */
  constructor(overlay) {
    this.planes = SIDES.map(() => element("div", "plane", element("div", "preview"), element("div", "detail")));
    const sides = SIDES.map((name, side) => element("div", name, this.planes[side], element("span", "tag", say(name))));
    this.planes.push(element("div", "plane", overlay));
    this.handle = Object.assign(element("div", "handle"), { tabIndex: 0, role: "slider", ariaLabel: say("beforeAndAfter") });
    this.stage = Object.assign(element("div", "stage", ...sides, this.planes[2], this.handle), { tabIndex: 0, role: "group", ariaLabel: say("thePhoto") });
    new ResizeObserver(() => this.draw()).observe(this.stage);
  }

  /** @param {string} image @param {number} revision @param {Point} size */
  show(image, revision, size) {
    if (image !== this.#source?.image) {
      this.centre = null;
      for (const each of this.stage.querySelectorAll("img")) each.remove();
    }
    [this.#source, this.size] = [{ image, revision }, size];
    SIDES.forEach((side, index) => this.#load(this.planes[index].children[0], pictureUrl(image, side, revision)));
    this.draw();
    this.#loadDetail();
  }

  /** @param {{ clientX: number, clientY: number }} event @returns {Point} */
  pointAt({ clientX, clientY }) {
    const box = this.planes[2].getBoundingClientRect();
    return [((clientX - box.left) / box.width) * this.size[0], ((clientY - box.top) / box.height) * this.size[1]];
  }

  /** @param {Point | null} centre */
  zoom(centre) {
    this.centre = centre;
    this.draw();
  }

  /** @param {number} across @param {number} down In the screen's pixels. */
  pan(across, down) {
    if (this.centre) this.zoom([this.centre[0] + across / this.scale, this.centre[1] + down / this.scale]);
  }

  /** @param {number} split */
  slide(split) {
    [this.split, this.#column] = [clamp(split, 0, 1), null];
    this.draw();
  }

  /** @param {number} column */
  slideTo(column) {
    this.#column = column;
    this.draw();
  }

  draw() {
    const { stage, size, centre } = this;
    const room = [stage.clientWidth, stage.clientHeight];
    const scale = (this.scale = centre ? 1 / devicePixelRatio : Math.min(room[0] / size[0], room[1] / size[1]) || 1);
    const [middle, corner] = [[0, 0], [0, 0]];
    for (const axis of [0, 1]) {
      const half = Math.min(size[axis], room[axis] / scale) / 2;
      middle[axis] = centre ? clamp(centre[axis], half, size[axis] - half) : size[axis] / 2;
      // On whole pixels of the screen, or the browser would blur the picture.
      corner[axis] = Math.round((room[axis] / 2 - middle[axis] * scale) * devicePixelRatio) / devicePixelRatio;
    }
    [this.centre, this.corner] = [centre && [middle[0], middle[1]], [corner[0], corner[1]]];
    const place = `left: ${corner[0]}px; top: ${corner[1]}px; width: ${size[0] * scale}px; height: ${size[1] * scale}px`;
    for (const plane of this.planes) plane.style.cssText = place;
    if (this.#column !== null && room[0]) this.split = clamp(corner[0] + this.#column * scale, HANDLE, room[0] - HANDLE) / room[0];
    stage.style.setProperty("--split", `${100 * this.split}%`);
    stage.classList.toggle("step1x-zoomed", !!centre);
    this.handle.ariaValueNow = String(Math.round(100 * this.split));
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#loadDetail(), DETAIL_DELAY);
  }

  #loadDetail() {
    const { stage, corner, scale, size } = this;
    SIDES.forEach((side, index) => {
      const holder = this.planes[index].children[1];
      if (!this.centre || !this.#source || !stage.clientWidth) return this.#wanted.delete(holder), holder.replaceChildren();
      const [left, top] = corner.map((each) => Math.max(0, Math.floor(-each / scale)));
      const [width, height] = [stage.clientWidth, stage.clientHeight].map((each) => Math.ceil(each / scale) + 1);
      const box = [left, top, Math.min(size[0], left + width), Math.min(size[1], top + height)];
      const place = `left: ${left * scale}px; top: ${top * scale}px; width: ${(box[2] - left) * scale}px; height: ${(box[3] - top) * scale}px`;
      this.#load(holder, pictureUrl(this.#source.image, side, this.#source.revision, box), place);
    });
  }

  /**
   * The old picture stays until the new one can be drawn.
   * @param {Element} holder @param {string} url
   */
  async #load(holder, url, place = "") {
    if (this.#wanted.get(holder) === url) return;
    this.#wanted.set(holder, url);
    const picture = Object.assign(new Image(), { alt: "", draggable: false, src: url });
    picture.style.cssText = place;
    const isLoaded = await picture.decode().then(() => true, () => false);
    if (this.#wanted.get(holder) !== url) return;
    if (isLoaded) holder.replaceChildren(picture);
    else this.#wanted.delete(holder);
  }
}
