// Shows notes, warnings and errors on the Step1X nodes, and warnings as toasts too. All of them are plain text.
import { api } from "../../scripts/api.js";
import { app } from "../../scripts/app.js";
import { addFixedPanel, element, nodeAt, scrollable, toast } from "./dom.js";
import { language, say, worded } from "./language.js";
import { onShown } from "./runs.js";

const MOST_TOASTS = 3;
const MOST_LINES = 50;
const [LOWEST, HIGHEST, MARGINS] = [24, 130, 22];
// These errors are mended on the node that is connected to an input. See engine/common/errors.py.
const BLAMED_INPUTS = { WrongModelError: "model", WrongEncoderError: "clip", WrongVAEError: "vae" };

const [panels, drawn] = [new WeakMap(), new WeakMap()];
const seenErrors = new WeakSet();

function draw(node, lines) {
  if (!panels.has(node)) {
    if (!lines.length) return;
    const panel = scrollable(element("div", "notes", element("div", null)));
    const height = () => Math.min(HIGHEST, Math.max(LOWEST, panel.firstChild.offsetHeight)) + MARGINS;
    addFixedPanel(node, "step1x_notes", panel, height);
    const observer = new ResizeObserver(() => {
      if (node.graph && !LiteGraph.vueNodesMode) node.expandToFitContent();
      node.graph?.setDirtyCanvas(true, true);
    });
    observer.observe(panel.firstChild);
    panels.set(node, panel);
  }
  if (drawn.get(node) === JSON.stringify(lines)) return;
  drawn.set(node, JSON.stringify(lines));
  const shown = lines.slice(0, MOST_LINES).map(([kind, text]) => element("p", kind, text));
  if (lines.length > MOST_LINES) shown.push(element("p", "note", more(lines.length - MOST_LINES)));
  panels.get(node).firstChild.replaceChildren(...shown);
}

function more(count) {
  return say("moreMessages", { count });
}

// App mode shows no nodes, and a subgraph hides those inside it.
function isOutOfSight(node) {
  return !!node && (node.graph !== app.canvas.graph || !app.canvas.canvas.offsetParent);
}

function textsOf(output) {
  return ["warning", "note"].map((level) => [...new Set((output?.step1x_notices ?? []).filter((each) => each.level === level).map(worded))]);
}

function linesOf({ output }) {
  const [warnings, notes] = textsOf(output);
  const hasCard = !!output.step1x_cards; // the card takes the node's room, and shows the warnings itself
  return [...(hasCard ? [] : warnings).map((text) => ["alert", text]), ...notes.map((text) => ["note", text])];
}

function toastMessages({ node, display_node: shownOn, output }) {
  const [warnings, notes] = textsOf(output);
  // A saver's notes say what the file goes without.
  if (output?.images && notes.length && isOutOfSight(nodeAt(shownOn ?? node))) toast("info", notes.join(" "));
  const rest = warnings.splice(MOST_TOASTS);
  for (const text of [...warnings, ...(rest.length ? [more(rest.length)] : [])]) toast("warn", text);
}

// ComfyUI itself shows errors, but only in English.
function toastError(words) {
  if (language() !== "en") toast("error", worded(words));
}

// Follows an input back through nodes that pass it on, such as LoRA loaders, to the node that loaded it.
function loaderOf(node, input) {
  for (let before = node; before; before = before.getInputNode(before.findInputSlot(input))) {
    node = before;
    if (node.findInputSlot(input) < 0) break;
  }
  return node;
}

function errorLines(node, error) {
  if (!error?.node_type?.startsWith("Step1X")) return [];
  const [stopped, input] = [nodeAt(error.node_id), BLAMED_INPUTS[error.exception_type.split(".").at(-1)]];
  if (node !== (input ? loaderOf(stopped, input) : stopped)) return [];
  if (error.words && !seenErrors.has(error) && isOutOfSight(node)) toastError(error.words);
  seenErrors.add(error);
  return [["error", worded(error.words ?? error.exception_message).trim().split("\n")[0]]];
}

onShown((node, shown, error) => {
  const lines = [...shown.filter((each) => !each.isOld).flatMap(linesOf), ...errorLines(node, error)];
  draw(node, [...new Map(lines.map((line) => [line[1], line])).values()]); // a failure repeats what earlier list items said
});

app.registerExtension({
  name: "Step1X.Messages",
  setup() {
    for (const kind of ["executed", "step1x.failed"]) api.addEventListener(kind, ({ detail }) => toastMessages(detail));
    api.addEventListener("step1x.refused", ({ detail }) => toastError(detail));
  },
});
