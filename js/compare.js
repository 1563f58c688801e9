// The panel of Step1X Before and After, and its window at 100%. nodes/photos/compare.py sends the pictures.
import { api } from "../../scripts/api.js";
import { app } from "../../scripts/app.js";
import { addPanel, button, element } from "./dom.js";
import { say } from "./language.js";
import { onShown } from "./runs.js";
import { Slider } from "./slider.js";

const MIDDLE = [0.5, 0.5];
const MOST_PAIRS = 16; // the copies of earlier ones may have been deleted
const panels = new WeakMap();

function urlsOf({ before, after }) {
  return [before, after].map((file) => api.apiURL(`/view?${new URLSearchParams(file)}`));
}

function openWindow(pair, point) {
  const slider = new Slider();
  const zoom = (centre) => {
    slider.centre = centre;
    slider.draw();
    toggle.textContent = centre ? say("fit") : "100%";
    hint.textContent = say(centre ? "howToPan" : "howToZoom");
  };
  const toggle = button("", () => zoom(slider.centre ? null : MIDDLE));
  const hint = element("span", "label");
  const dialog = element("dialog", "window", slider.stage, element("div", "tools", hint, toggle, button(say("close"), () => dialog.close())));
  slider.stage.addEventListener("dblclick", (event) => zoom(slider.centre ? null : slider.pointAt(event)));
  dialog.addEventListener("keydown", (event) => event.stopPropagation()); // keeps ComfyUI's shortcuts out
  dialog.addEventListener("close", () => dialog.remove());
  slider.show(urlsOf(pair));
  document.body.append(dialog);
  dialog.showModal();
  zoom(point);
}

class Panel {
  pairs = [];
  index = 0;

  constructor() {
    this.slider = new Slider();
    this.status = element("span", "label");
    this.number = element("span", "value");
    const turn = (label, name, step) => Object.assign(button(label, () => this.#turnTo(this.index + step)), { ariaLabel: say(name) });
    this.pager = element("span", "pager", turn("‹", "previousImage", -1), this.number, turn("›", "nextImage", 1));
    this.zoom = button("100%", () => openWindow(this.pairs[this.index], MIDDLE));
    this.slider.stage.addEventListener("dblclick", (event) => openWindow(this.pairs[this.index], this.slider.pointAt(event)));
    for (const image of this.slider.images) image.addEventListener("error", () => this.#draw(true));
    this.element = element("div", "compare", this.slider.stage, element("div", "tools", this.zoom, this.status, this.pager));
    this.#draw();
  }

  show(sent) {
    const pairs = sent?.output.step1x_pairs.slice(-MOST_PAIRS) ?? [];
    const isNew = JSON.stringify(pairs) !== JSON.stringify(this.pairs) || (this.isGone && this.isOld && !sent?.isOld);
    Object.assign(this, { pairs, isOld: !!sent?.isOld });
    if (isNew && pairs.length) this.#turnTo(0);
    else this.#draw(this.isGone);
  }

  #turnTo(index) {
    this.index = (index + this.pairs.length) % this.pairs.length;
    this.slider.show(urlsOf(this.pairs[this.index]));
    this.#draw();
  }

  #draw(isGone = false) {
    const pair = this.pairs[this.index] ?? this.pairs[0];
    this.isGone = !!pair && isGone;
    const isEmpty = !pair || isGone;
    this.element.classList.toggle("step1x-empty", isEmpty);
    this.element.classList.toggle("step1x-old", !isEmpty && this.isOld);
    this.status.textContent = say(isEmpty ? "notRun" : this.isOld ? "earlierRun" : "howToZoom");
    this.number.textContent = `${this.index + 1} / ${this.pairs.length}`;
    this.pager.hidden = this.pairs.length < 2;
    this.zoom.hidden = isEmpty;
  }
}

onShown((node, shown) => panels.get(node)?.show(shown.find((each) => each.output.step1x_pairs?.length)));

app.registerExtension({
  name: "Step1X.Compare",
  nodeCreated(node) {
    if (node.comfyClass !== "Step1XCompare") return;
    panels.set(node, new Panel());
    addPanel(node, "step1x_compare", element("div", "frame", panels.get(node).element), { getMinHeight: () => 220 });
    node.setSize([420, 380]);
  },
});
