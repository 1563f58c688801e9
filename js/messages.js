// Shows notes, warnings and errors on the Step1X nodes, and warnings as toasts too. All of them are plain text.
import { api } from "../../scripts/api.js";
import { app } from "../../scripts/app.js";
import { addFixedPanel, element, nodeAt, scrollable } from "./dom.js";
import { say } from "./language.js";
import { onShown } from "./runs.js";

const MOST_TOASTS = 3;
const MOST_LINES = 50;
const [LOWEST, HIGHEST, MARGINS] = [24, 130, 22];
// These errors are mended on the node that is connected to an input. See engine/common/errors.py.
const BLAMED_INPUTS = { WrongModelError: "model", WrongEncoderError: "clip", WrongVAEError: "vae" };

const [panels, drawn] = [new WeakMap(), new WeakMap()];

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
  const shown = lines.slice(0, MOST_LINES).map(([kind, text]) => element("p", kind, say(text)));
  if (lines.length > MOST_LINES) shown.push(element("p", "note", more(lines.length - MOST_LINES)));
  panels.get(node).firstChild.replaceChildren(...shown);
}

function more(count) {
  return say(`See ComfyUI's log for the other messages (${count} more).`);
}

// App mode shows no nodes, and a subgraph hides those inside it.
function isOutOfSight(node) {
  return !!node && (node.graph !== app.canvas.graph || !app.canvas.canvas.offsetParent);
}

function textsOf(output) {
  return ["warning", "note"].map((level) => [...new Set((output?.step1x_notices ?? []).filter((each) => each.level === level).map((each) => each.en))]);
}

function linesOf({ output }) {
  const [warnings, notes] = textsOf(output);
  const hasCard = !!output.step1x_cards; // the card takes the node's room, and shows the warnings itself
  return [...(hasCard ? [] : warnings).map((text) => ["alert", text]), ...notes.map((text) => ["note", text])];
}

function toast({ node, display_node: shownOn, output }) {
  const [warnings, notes] = textsOf(output);
  if (output?.images && isOutOfSight(nodeAt(shownOn ?? node))) {
    // These say what a saved file goes without.
    const detail = notes.map(say).join(" ");
    if (detail) app.extensionManager.toast.add({ severity: "info", life: 20000, summary: "Step1X-Edit", detail });
  }
  const rest = warnings.splice(MOST_TOASTS);
  for (const detail of [...warnings.map(say), ...(rest.length ? [more(rest.length)] : [])]) {
    app.extensionManager.toast.add({ severity: "warn", life: 20000, summary: "Step1X-Edit", detail });
  }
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
  return node === (input ? loaderOf(stopped, input) : stopped) ? [["error", error.exception_message.trim().split("\n")[0]]] : [];
}

onShown((node, shown, error) => draw(node, [...shown.filter((each) => !each.isOld).flatMap(linesOf), ...errorLines(node, error)]));

app.registerExtension({
  name: "Step1X.Messages",
  setup() {
    api.addEventListener("executed", ({ detail }) => toast(detail));
  },
});
