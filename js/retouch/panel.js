// @ts-check
// Step1X Retouch's panel. The server keeps the work, and the node's widgets keep what is being typed and brushed.
import { element, toast } from "../dom.js";
import { say } from "../language.js";
import { Controls } from "./controls.js";
import { Gestures } from "./gestures.js";
import { EditList } from "./list.js";
import { Overlay } from "./overlay.js";
import { Pictures } from "./pictures.js";
import { act } from "./server.js";

/**
 * @typedef {import("./server.js").Stroke} Stroke
 * @typedef {{ photo: () => string, instruction: string, strokes: Stroke[], run: (again?: string) => void }} Host
 */

export class Panel {
  /** @type {import("./server.js").State | null} */ state = null;
  /** @type {string | null} The edit or try that the tools correct. */ selected = null;
  /** @type {HTMLDialogElement | null} */ dialog = null;
  /** @type {Promise<boolean>} Actions reach the server one at a time, in their order. */ #last = Promise.resolve(true);
  #image = "";
  problem = "";
  progress = "";

  /** @param {Host} host */
  constructor(host) {
    this.host = host;
    this.overlay = new Overlay((part) => this.act({ do: "part", edit: this.selected, part: part.number, is_on: !part.is_kept }));
    this.pictures = new Pictures(this.overlay.element);
    this.gestures = new Gestures(this.pictures, this.overlay, (stroke) => this.#paint(stroke));
    this.list = new EditList((action) => this.act(action), (id) => ((this.selected = id), this.act()), (id) => host.run(id));
    const controls = (this.controls = new Controls({
      type: (text) => ((host.instruction = text), this.draw()),
      runEdit: () => host.run(),
      tool: (name) => ((this.gestures.tool = name), this.act()),
      width: (width) => (this.gestures.width = width),
      clearArea: () => ((host.strokes = []), this.draw()),
      undo: () => this.act({ do: "undo" }),
      redo: () => this.act({ do: "redo" }),
      keep: () => this.#keep(),
      tryAgain: () => host.run(this.state?.shown ?? undefined),
      discard: () => this.act({ do: "delete", edit: this.state?.shown }),
      turn: (step) => this.#turn(step),
      zoom: () => this.#zoom(),
      enlarge: () => (this.dialog ? this.dialog.close() : this.#enlarge()),
    }));
    const middle = element("div", "middle", this.pictures.stage, this.list.element);
    this.warnings = element("div", "warnings");
    this.element = element("div", "retouch", controls.asking, controls.tools, middle, this.warnings, controls.footer);
    this.frame = element("div", "frame", this.element);
    this.element.addEventListener("keydown", (/** @type {KeyboardEvent} */ event) => {
      if (!(event.ctrlKey || event.metaKey)) event.stopPropagation(); // keeps ComfyUI's shortcuts out
    });
    this.element.addEventListener("pointerdown", (/** @type {Event} */ event) => event.stopPropagation()); // or a Vue node would be dragged
    this.pictures.stage.addEventListener("dblclick", (/** @type {MouseEvent} */ event) => {
      if (this.gestures.tool === "compare") this.#zoom(this.pictures.pointAt(event));
    });
    this.draw();
  }

  /**
   * Without an action, it only fetches how the work stands. Resolves to whether it was done.
   * @param {import("./server.js").Action} action
   * @returns {Promise<boolean>}
   */
  act(action = {}) {
    const image = action.do ? this.#image : this.host.photo();
    return (this.#last = this.#last.then(async () => {
      try {
        const outlined = () => (this.gestures.tool === "changes" ? this.selected : null);
        this.#take(image, image ? await act(image, { ...action, outlined: outlined() }) : null);
        if (this.state && this.state.outlined !== outlined()) this.#take(image, await act(image, { outlined: outlined() }));
        return true;
      } catch (error) {
        const { message } = /** @type {Error} */ (error);
        if (action.do) this.dialog ? this.warn([message]) : toast("error", message), this.act();
        else [this.state, this.problem] = [null, message];
        return false;
      } finally {
        this.draw();
      }
    }));
  }

  draw() {
    const { state, host, gestures, pictures, controls } = this;
    if (controls.instruction.value !== host.instruction) controls.instruction.value = host.instruction;
    if (!this.selected && gestures.tool !== "area") gestures.tool = "compare";
    pictures.stage.dataset.tool = state?.edits.length || state?.shown || gestures.tool !== "compare" ? gestures.tool : "none";
    pictures.stage.classList.toggle("step1x-has-try", !!state?.shown);
    this.element.classList.toggle("step1x-empty", !state);
    this.overlay.showArea(state?.size ?? [1, 1], host.strokes);
    this.overlay.showStroke(null);
    this.overlay.showParts(state?.parts ?? [], state?.step ?? 1);
    this.list.show(state?.edits ?? [], this.selected);
    const now = { tool: gestures.tool, hasArea: host.strokes.length > 0, hasEdit: !!this.selected, status: this.#status() };
    controls.show(state, { ...now, isZoomed: !!pictures.centre, isLarge: !!this.dialog });
  }

  /** @param {string[]} texts */
  warn(texts) {
    this.warnings.replaceChildren(...texts.map((text) => element("p", "alert", text)));
  }

  #status() {
    const shown = this.#shown;
    if (!this.state) return this.problem || say("connectPhoto");
    if (this.progress) return this.progress;
    if (this.gestures.tool !== "compare") return say(`${this.gestures.tool}Hint`);
    return shown ? (shown.isOutdated ? say("outdated") : shown.instruction) : say(this.pictures.centre ? "howToPan" : "howToZoom");
  }

  /** @param {string} image @param {import("./server.js").State | null} state */
  #take(image, state) {
    const before = this.state;
    if (state && before && state.work !== before.work) this.host.strokes = [];
    [this.#image, this.state, this.problem] = [image, state, ""];
    const names = [...(state?.edits ?? []).map((each) => each.id), ...(state?.shown ? [state.shown] : [])];
    const isNewTry = !!state?.shown && state.shown !== before?.shown;
    if (isNewTry || !names.includes(this.selected ?? "")) this.selected = names.at(-1) ?? null;
    if (isNewTry && this.gestures.tool === "area") this.gestures.tool = "compare";
    if (!state) return;
    this.pictures.show(image, state.revision, state.size);
    const shown = this.#shown;
    if (state.shown === before?.shown && state.work === before.work) return;
    // The line starts where it hides none of the change, unless that fills the photo.
    const [left, , right] = (shown?.box ?? [0, 0, 0]).map((each) => each / state.size[0]);
    this.pictures.slideTo(state.size[0] * (right - left > 0.8 ? 0.5 : left));
  }

  /** @param {Stroke} stroke */
  #paint(stroke) {
    if (this.gestures.tool !== "area") return this.act({ do: "paint", edit: this.selected, stroke, is_on: this.gestures.tool === "take" });
    this.host.strokes = [...this.host.strokes, stroke];
    this.draw();
  }

  async #keep() {
    const chosen = this.#shown;
    if (!chosen || !(await this.act({ do: "keep", edit: chosen.id }))) return;
    if (chosen.instruction === this.host.instruction.trim()) Object.assign(this.host, { instruction: "", strokes: [] });
    this.draw();
    this.controls.instruction.focus({ preventScroll: true });
  }

  get #shown() {
    return this.state?.tries.find((each) => each.id === this.state?.shown);
  }

  /** @param {number} step */
  #turn(step) {
    const tries = this.state?.tries ?? [];
    const index = tries.findIndex((each) => each.id === this.state?.shown);
    this.act({ do: "show", edit: tries.at((index + step) % tries.length)?.id });
  }

  /**
   * A node is drawn at the canvas's zoom, so 100% needs the window.
   * @param {import("./server.js").Point} [point]
   */
  #zoom(point) {
    const { pictures } = this;
    if (!this.dialog) this.#enlarge();
    const chosen = this.#shown ?? this.state?.edits.find((each) => each.id === this.selected);
    const [left, top, right, bottom] = chosen?.box ?? [0, 0, ...pictures.size];
    pictures.zoom(pictures.centre ? null : (point ?? [(left + right) / 2, (top + bottom) / 2]));
    this.draw();
  }

  #enlarge() {
    const dialog = (this.dialog = element("dialog", "window", this.element));
    dialog.addEventListener("keydown", (/** @type {Event} */ event) => event.stopPropagation());
    dialog.addEventListener("close", () => {
      this.dialog = null;
      this.frame.append(this.element);
      dialog.remove();
      this.pictures.zoom(null);
      this.draw();
      this.controls.buttons.enlarge.focus({ preventScroll: true });
    });
    document.body.append(dialog);
    dialog.showModal();
    this.draw();
  }
}
