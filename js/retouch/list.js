// @ts-check
// The list of the edits that are kept, with the newest on top.
import { button, element, scrollable } from "../dom.js";
import { say } from "../language.js";

/** @typedef {import("./server.js").Edit} Edit */

export class EditList {
  /**
   * @param {(action: import("./server.js").Action) => void} act
   * @param {(id: string) => void} select
   * @param {(id: string) => void} runAgain
   */
  constructor(act, select, runAgain) {
    this.act = act;
    this.select = select;
    this.runAgain = runAgain;
    this.element = Object.assign(scrollable(element("ol", "edits")), { ariaLabel: say("edits") });
  }

  /** @param {Edit[]} edits @param {string | null} selected */
  show(edits, selected) {
    const key = document.activeElement instanceof HTMLElement && this.element.contains(document.activeElement) && document.activeElement.dataset.key;
    const rows = edits.map((edit, index) => this.#row(edit, index + 1, edit.id === selected)).reverse();
    this.element.replaceChildren(...(rows.length ? rows : [element("li", "label", say("noEdits"))]));
    if (key) (this.element.querySelector(`[data-key="${key}"]`) ?? this.element).focus({ preventScroll: true });
  }

  /** @param {Edit} edit @param {number} number @param {boolean} isSelected */
  #row({ id, instruction, strength, isHidden, isOutdated }, number, isSelected) {
    const name = instruction || say("unnamedEdit", { number });
    /** @type {(made: HTMLElement, label: string, traits?: object) => HTMLElement} */
    const control = (made, label, traits) => {
      made.dataset.key = `${id}-${label}`;
      return Object.assign(made, { title: say(label), ariaLabel: `${say(label)}: ${name}` }, traits);
    };
    const [eye, fader] = [document.createElement("input"), document.createElement("input")];
    const percent = element("span", "value", `${Math.round(100 * strength)}%`);
    control(eye, "showEdit", { type: "checkbox", checked: !isHidden, onchange: () => this.act({ do: "hide", edit: id, is_on: !eye.checked }) });
    control(fader, "strength", { type: "range", min: 0, max: 100, step: 5, value: Math.round(100 * strength) });
    fader.oninput = () => (percent.textContent = `${fader.value}%`);
    fader.onchange = () => this.act({ do: "fade", edit: id, strength: Number(fader.value) / 100 });
    const title = control(button(name, () => this.select(id)), "selectEdit", { className: "step1x-name", title: name, ariaPressed: isSelected });
    const remove = control(button("×", () => this.act({ do: "delete", edit: id })), "deleteEdit", { className: "step1x-remove" });
    const again = control(button(say("runAgain"), () => this.runAgain(id)), "runAgain");
    const warning = isOutdated ? element("p", "alert", say("outdated"), instruction ? again : null) : null;
    const row = element("li", "edit", element("div", "tools", eye, title, remove), element("div", "tools", fader, percent), warning);
    row.classList.toggle("step1x-selected", isSelected);
    row.classList.toggle("step1x-hidden", isHidden);
    return row;
  }
}
