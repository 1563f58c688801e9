// Folds a node's advanced inputs away on the canvas, as ComfyUI does only with Nodes 2.0.
import { app } from "../../scripts/app.js";
import { say } from "./language.js";

const NODES = new Set(["EditImage", "Retouch", "Draft", "Encode", "Reflect", "Choose", "SavePhoto"].map((name) => `Step1X${name}`));
const folds = new WeakMap(); // each node's button, and the default of each of its advanced inputs

// An input that is set or connected stays in view, so that nothing changes the result unseen.
function fold(node) {
  const { toggle, defaults } = folds.get(node);
  for (const [widget, value] of defaults) {
    const isLinked = node.inputs.some((input) => input.widget?.name === widget.name && input.link != null);
    widget.advanced = widget.value === value && !isLinked;
  }
  toggle.label = say(node.showAdvanced ? "hideAdvanced" : "showAdvanced");
}

function flip(node) {
  const spare = node.size[1] - node.computeSize()[1];
  node.showAdvanced = !node.showAdvanced;
  fold(node);
  node.setSize([node.size[0], node.computeSize()[1] + Math.max(0, spare)]);
  node.setDirtyCanvas(true, true);
}

app.registerExtension({
  name: "Step1X.Advanced",
  nodeCreated(node) {
    if (!NODES.has(node.comfyClass)) return;
    const defaults = node.widgets.filter((widget) => widget.options.advanced).map((widget) => [widget, widget.value]);
    const toggle = node.addWidget("button", "step1x_advanced", null, () => flip(node), { canvasOnly: true, serialize: false });
    toggle.serialize = false;
    // ComfyUI would leave a gap for each hidden input. It adds 4 pixels to any height.
    for (const [widget] of defaults) {
      Object.defineProperty(widget, "computeSize", { get: () => (node.isWidgetVisible(widget) ? undefined : () => [0, -4]) });
    }
    folds.set(node, { toggle, defaults });
    fold(node);
  },
  loadedGraphNode(node) {
    if (folds.has(node)) fold(node);
  },
});
