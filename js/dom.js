// DOM helpers for the pack's widgets. Strings are always inserted as plain text, never as HTML.
import { app } from "../../scripts/app.js";

export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = `step1x-${className}`;
  made.append(...children.filter((child) => child != null));
  return made;
}

// Adds a panel below the node's own widgets. The panel is never saved, so it does not change the workflow file.
export function addPanel(node, name, panel, options) {
  const widget = node.addDOMWidget(name, name, panel, { serialize: false, hideOnZoom: false, ...options });
  widget.serialize = false;
  return widget;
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
