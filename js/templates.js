// Opens a template close enough to read, with its note and titles in ComfyUI's language. Text that the user has changed
// is left alone.
import { app } from "../../scripts/app.js";
import { language } from "./language.js";

const [LEAST_ZOOM, MOST_ZOOM] = [0.85, 1];
const [LEFT, TOP, RIGHT] = [72, 94, 12]; // room for ComfyUI's toolbars, which lie over the canvas
const HEIGHT = 750; // of the note and the first nodes
let widthToShow = null;

// ComfyUI fits a template to the window with wide margins, which leaves its text too small on a laptop.
function moveCloser(width) {
  const { canvas, ds } = app.canvas;
  const fitting = Math.min((canvas.clientWidth - LEFT - RIGHT) / width, (canvas.clientHeight - TOP) / HEIGHT);
  ds.scale = Math.min(MOST_ZOOM, Math.max(LEAST_ZOOM, fitting));
  ds.offset = [LEFT / ds.scale, TOP / ds.scale];
  app.canvas.setDirty(true, true);
}

app.registerExtension({
  name: "Step1X.Templates",
  loadedGraphNode(node) {
    if (node.properties?.step1x_note) node.widgets[0].element?.classList.add("step1x-read-me");
  },
  afterConfigureGraph() {
    if (widthToShow) moveCloser(widthToShow);
  },
  beforeConfigureGraph(workflow) {
    widthToShow = workflow.extra?.step1x_width;
    delete workflow.extra?.step1x_width; // from now on, the user's own view is kept
    const pairs = Object.entries(workflow.extra?.step1x_chinese ?? {});
    const table = new Map(language() === "zh" ? pairs : pairs.map((pair) => pair.toReversed()));
    const notes = (workflow.nodes ?? []).filter((node) => node.type === "MarkdownNote");
    for (const each of [...(workflow.groups ?? []), ...notes]) {
      if (table.has(each.title)) each.title = table.get(each.title);
      if (table.has(each.widgets_values?.[0])) each.widgets_values[0] = table.get(each.widgets_values[0]);
    }
  },
});
