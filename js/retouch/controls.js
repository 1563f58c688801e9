// @ts-check
// The panel's bars of buttons: the instruction, the tools, and the tries.
import { button, element } from "../dom.js";
import { say } from "../language.js";
import { BRUSHES } from "./gestures.js";

/** @typedef {import("./server.js").State} State */

const TOOLS = ["compare", "area", "changes", "take", "giveBack"];
const NEED_AN_EDIT = ["changes", "take", "giveBack"];
const BUTTONS = ["runEdit", "clearArea", "undo", "redo", "keep", "tryAgain", "discard", "zoom", "enlarge"];

export class Controls {
  /** @param {Record<string, (value?: any) => void>} on What each of `BUTTONS` does, and type, tool, width and turn. */
  constructor(on) {
    /** @type {Record<string, HTMLButtonElement>} */
    const made = (this.buttons = Object.fromEntries(BUTTONS.map((name) => [name, button(say(name), () => on[name]())])));
    for (const name of TOOLS) made[name] = Object.assign(button(say(`${name}Tool`), () => on.tool(name)), { title: say(`${name}Hint`) });
    made.keep.classList.add("step1x-primary");
    this.instruction = Object.assign(element("input", "instruction"), { placeholder: say("whatToChange"), ariaLabel: say("instruction") });
    this.instruction.oninput = () => on.type(this.instruction.value);
    this.instruction.onkeydown = (/** @type {KeyboardEvent} */ event) => {
      if (event.key === "Enter" && !event.isComposing && !event.ctrlKey && !event.metaKey) made.runEdit.click();
    };
    this.width = Object.assign(element("input", "width"), { type: "range", min: 6, max: 200, value: 40 });
    Object.assign(this.width, { title: say("brushSize"), ariaLabel: say("brushSize"), oninput: () => on.width(Number(this.width.value)) });
    const turns = [["‹", "previousTry", -1], ["›", "nextTry", 1]].map(([label, name, step]) =>
      Object.assign(button(label, () => on.turn(step)), { ariaLabel: say(name) }),
    );
    this.number = element("span", "value");
    this.status = Object.assign(element("span", "label"), { role: "status" });
    this.pager = element("span", "pager", turns[0], this.number, turns[1]);
    this.tries = element("span", "pager", made.keep, made.tryAgain, made.discard, this.pager);
    this.asking = element("div", "tools", this.instruction, made.runEdit, this.tries);
    const forAll = [element("span", "label"), made.undo, made.redo, made.zoom, made.enlarge];
    this.tools = element("div", "tools", ...TOOLS.map((name) => made[name]), this.width, made.clearArea, ...forAll);
    this.footer = element("div", "tools", this.status);
  }

  /**
   * @param {State | null} state
   * @param {{ tool: string, hasArea: boolean, hasEdit: boolean, isZoomed: boolean, isLarge: boolean, status: string }} now
   */
  show(state, { tool, hasArea, hasEdit, isZoomed, isLarge, status }) {
    const { buttons } = this;
    for (const name of TOOLS) Object.assign(buttons[name], { ariaPressed: name === tool, disabled: !state || (NEED_AN_EDIT.includes(name) && !hasEdit) });
    [buttons.undo.disabled, buttons.redo.disabled, buttons.zoom.disabled] = [!state?.canUndo, !state?.canRedo, !state];
    buttons.runEdit.disabled = !state || !this.instruction.value.trim();
    [buttons.clearArea.hidden, this.width.hidden] = [!hasArea, !BRUSHES.includes(tool)];
    [buttons.zoom.textContent, buttons.enlarge.textContent] = [say(isZoomed ? "fit" : "zoom"), say(isLarge ? "close" : "enlarge")];
    const tries = state?.tries ?? [];
    [this.tries.hidden, this.pager.hidden] = [!tries.length, tries.length < 2];
    buttons.runEdit.classList.toggle("step1x-primary", !tries.length);
    this.number.textContent = `${tries.findIndex((each) => each.id === state?.shown) + 1} / ${tries.length}`;
    this.status.textContent = this.status.title = status;
  }
}
