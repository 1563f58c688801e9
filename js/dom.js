// DOM helpers for the pack's widgets. Strings are always inserted as plain text, never as HTML.
import { app } from "../../scripts/app.js";

export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = `step1x-${className}`;
  made.append(...children.filter((child) => child != null));
  return made;
}

export function button(label, onclick) {
  return Object.assign(element("button", "button", label), { type: "button", onclick });
}

export function toast(severity, detail, life = 20000) {
  app.extensionManager.toast.add({ severity, life, summary: "Step1X-Edit", detail });
}

// Adds a panel below the node's own widgets. The panel is never saved, so it does not change the workflow file.
export function addPanel(node, name, panel, options) {
  const widget = node.addDOMWidget(name, name, panel, { serialize: false, hideOnZoom: false, ...options });
  widget.serialize = false;
  return widget;
}

// As `addPanel`, for a panel that takes no share of the node's spare room. `height` is a function.
export function addFixedPanel(node, name, panel, height) {
  const widget = addPanel(node, name, panel);
  Object.assign(widget, { computeLayoutSize: undefined, computeSize: () => [0, height()] });
}

// Makes the mouse wheel scroll the panel instead of zooming the canvas.
export function scrollable(panel) {
  panel.addEventListener("wheel", (event) => {
    if (panel.scrollHeight > panel.clientHeight && !event.ctrlKey) event.stopPropagation();
  });
  panel.dataset.captureWheel = "true";
  panel.tabIndex = 0;
  return panel;
}

// A node inside a subgraph has an id such as "3:7", which lists the subgraph nodes that lead to it.
export function nodeAt(id) {
  let node = { subgraph: app.rootGraph };
  for (const step of String(id).split(":")) node = node?.subgraph?.getNodeById(step);
  return node;
}

app.registerExtension({
  name: "Step1X.Styles",
  init() {
    const link = document.createElement("link");
    link.rel = "stylesheet";
    link.href = new URL("./step1x.css", import.meta.url).href;
    document.head.append(link);
  },
});
