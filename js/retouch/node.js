// @ts-check
// Puts the panel on Step1X Retouch, and joins it to the node's widgets, its photo and its runs.
import { api } from "../../../scripts/api.js";
import { app } from "../../../scripts/app.js";
import "../advanced.js"; // so that its button comes above the panel
import { addPanel, nodeAt } from "../dom.js";
import { say, worded } from "../language.js";
import { PHOTO_EVENT } from "../load_photo.js";
import { onShown } from "../runs.js";
import { allNodes, widgetOf } from "../widgets.js";
import { Panel } from "./panel.js";

const [LEAST_HEIGHT, SIZE] = [340, [820, 640]];
/** @type {WeakMap<object, Panel>} */
const panels = new WeakMap();

/** @returns {[any, Panel][]} */
function allPanels() {
  return allNodes().flatMap((/** @type {any} */ node) => {
    const panel = panels.get(node);
    return panel ? [[node, panel]] : [];
  });
}

/**
 * Returns the node's id in a run, which lists the subgraph nodes that lead to it.
 * @param {any} node
 * @returns {string}
 */
function idInRuns(node) {
  const host = allNodes().find((/** @type {any} */ each) => each.subgraph === node.graph);
  return host ? `${idInRuns(host)}:${node.id}` : String(node.id);
}

/** @param {any} node @returns {import("./panel.js").Host} */
function hostOf(node) {
  const [text, brushed, seed] = ["instruction", "panel", "seed"].map((name) => widgetOf(node, name));
  /** @type {(widget: any, value: unknown) => void} */
  const set = (widget, value) => {
    widget.value = value;
    app.extensionManager.workflow.activeWorkflow?.changeTracker?.checkState(); // so that it survives a reload
  };
  return {
    get instruction() {
      return String(text.value ?? "");
    },
    set instruction(value) {
      set(text, value);
    },
    get strokes() {
      try {
        return JSON.parse(brushed.value || "{}").strokes?.filter((/** @type {any} */ each) => each.points[0]) ?? [];
      } catch {
        return [{ radius: 0, points: [[0, 0]] }]; // which shows nothing, but offers to clear the area
      }
    },
    set strokes(strokes) {
      set(brushed, strokes.length ? JSON.stringify({ strokes }) : "");
    },
    photo() {
      const loader = node.graph && node.getInputNode(node.findInputSlot("photo"));
      return loader?.comfyClass === "Step1XLoadPhoto" ? String(widgetOf(loader, "original").value || widgetOf(loader, "image").value || "") : "";
    },
    async run(again) {
      const usual = brushed.value;
      if (again) seed.value += 1;
      brushed.value = JSON.stringify(again ? { again } : { strokes: this.strokes, is_pressed: true });
      try {
        await app.queuePrompt(0, 1, [idInRuns(node)]);
      } finally {
        set(brushed, usual);
      }
    },
  };
}

/** @param {any} running The node that is running, if any. @param {string} text */
function showProgress(running, text) {
  for (const [node, panel] of allPanels()) {
    const progress = node === running ? text : "";
    if (progress !== panel.progress) Object.assign(panel, { progress }).draw();
  }
}

// The window covers the node and ComfyUI's toasts, so the panel repeats a run's error or warning there.
onShown((/** @type {any} */ node, /** @type {any[]} */ shown, /** @type {any} */ error) => {
  const notices = shown.filter((each) => !each.isOld).flatMap((each) => each.output.step1x_notices ?? []);
  const warnings = notices.filter((each) => each.level === "warning").map(worded);
  panels.get(node)?.warn(error ? [worded(error.words ?? error.exception_message)] : warnings);
});

app.registerExtension({
  name: "Step1X.Retouch",
  /** @param {any} node */
  nodeCreated(node) {
    if (node.comfyClass !== "Step1XRetouch") return;
    for (const widget of ["instruction", "panel"].map((name) => widgetOf(node, name))) widget.hidden = widget.options.hidden = true;
    const panel = new Panel(hostOf(node));
    panels.set(node, panel);
    addPanel(node, "step1x_retouch", panel.frame, { getMinHeight: () => LEAST_HEIGHT });
    panel.frame.style.minHeight = `${LEAST_HEIGHT}px`;
    node.setSize(SIZE);
    node.onDrawBackground = null; // where the sampler's previews would push the panel aside, and then stay
    const { onConnectionsChange, onRemoved } = node;
    node.onConnectionsChange = (/** @type {unknown[]} */ ...given) => (onConnectionsChange?.apply(node, given), setTimeout(() => panel.act()));
    node.onRemoved = () => (onRemoved?.call(node), panel.dialog?.close());
  },
  setup() {
    const refresh = () => allPanels().forEach(([, panel]) => panel.act());
    window.addEventListener(PHOTO_EVENT, refresh);
    api.addEventListener("reconnected", refresh);
    api.addEventListener("step1x.retouched", (/** @type {CustomEvent} */ { detail }) => {
      for (const [, panel] of allPanels()) if (panel.state?.work === detail.work) panel.act();
    });
    api.addEventListener("executing", (/** @type {CustomEvent} */ { detail }) => showProgress(detail && nodeAt(detail), say("editing")));
    api.addEventListener("progress", (/** @type {CustomEvent} */ { detail }) => {
      showProgress(nodeAt(detail.node), `${say("editing")} ${detail.value} / ${detail.max}`);
    });
    for (const end of ["execution_success", "execution_error", "execution_interrupted", "reconnected"]) api.addEventListener(end, () => showProgress(null, ""));
  },
});
