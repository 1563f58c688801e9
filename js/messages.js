// Shows notes, warnings and errors on the Step1X nodes, and warnings as toasts too. All of them are plain text.
import { api } from "../../scripts/api.js";
import { app } from "../../scripts/app.js";
import { addFixedPanel, element, nodeAt, scrollable } from "./dom.js";
import { say } from "./language.js";
import { runningWorkflow } from "./runs.js";

const MOST_TOASTS = 3;
const MOST_LINES = 50;
const [LOWEST, HIGHEST, MARGINS] = [24, 130, 22];
// These errors are mended on the node that is connected to an input. See engine/common/errors.py.
const BLAMED_INPUTS = { WrongModelError: "model", WrongEncoderError: "clip", WrongVAEError: "vae" };

const panels = new WeakMap();
const messages = new Map(); // by workflow, and then by the node that sent them, so that they stay with their own tab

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
  const shown = lines.slice(0, MOST_LINES).map(([kind, text]) => element("p", kind, say(text)));
  if (lines.length > MOST_LINES) shown.push(element("p", "note", more(lines.length - MOST_LINES)));
  panels.get(node).firstChild.replaceChildren(...shown);
}

function more(count) {
  return say(`See ComfyUI's log for the other messages (${count} more).`);
}

function redraw(ids) {
  const sent = [...(messages.get(app.rootGraph.id)?.values() ?? [])];
  for (const id of new Set(ids)) {
    const node = nodeAt(id);
    if (node) draw(node, sent.filter((each) => each.id === id).flatMap((each) => each.lines));
  }
}

async function change(how) {
  const workflow = await runningWorkflow();
  if (!workflow) return;
  if (!messages.has(workflow)) messages.set(workflow, new Map());
  const own = messages.get(workflow);
  const before = [...own.values()];
  how(own, workflow === app.rootGraph.id);
  redraw([...before, ...own.values()].map((each) => each.id));
}

// App mode shows no nodes, and a subgraph hides those inside it.
function isOutOfSight(node) {
  return !!node && (node.graph !== app.canvas.graph || !app.canvas.canvas.offsetParent);
}

function finished({ node, display_node: shownOn, output }) {
  const [warnings, notes] = ["step1x_warnings", "step1x_notes"].map((key) => [...new Set(output?.[key] ?? [])]);
  if (!warnings.length && !notes.length) return;
  const hasCard = !!output.step1x_cards; // the card takes the node's room, and has alerts of its own
  const lines = [...(hasCard ? [] : warnings).map((text) => ["alert", text]), ...notes.map((text) => ["note", text])];
  change((own) => own.set(node, { id: String(shownOn ?? node), lines }));
  if (output.images && isOutOfSight(nodeAt(shownOn ?? node))) {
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
function loaderOf(id, input) {
  let node = nodeAt(id);
  for (let before = node; before; before = before.getInputNode(before.findInputSlot(input))) {
    node = before;
    if (node.findInputSlot(input) < 0) break;
  }
  return node ? id.replace(/[^:]+$/, node.id) : id;
}

function failed({ node_id: node, node_type: type, exception_type: kind, exception_message: message }) {
  if (!type?.startsWith("Step1X")) return;
  const input = BLAMED_INPUTS[kind.split(".").at(-1)];
  change((own, isShown) => {
    const id = input && isShown ? loaderOf(String(node), input) : String(node);
    own.set("error", { id, lines: [["error", message.trim().split("\n")[0]]] });
  });
}

app.registerExtension({
  name: "Step1X.Messages",
  setup() {
    api.addEventListener("execution_start", () => change((own) => own.clear()));
    api.addEventListener("executed", ({ detail }) => finished(detail));
    api.addEventListener("step1x.training", ({ detail }) => {
      finished({ node: detail.node, display_node: detail.node, output: { step1x_notes: [detail.text] } });
    });
    api.addEventListener("execution_error", ({ detail }) => failed(detail));
  },
  afterConfigureGraph() {
    redraw([...(messages.get(app.rootGraph.id)?.values() ?? [])].map((each) => each.id));
  },
});
