// Shows the pack's own panels in ComfyUI's language. ComfyUI itself translates the nodes, from locales/.
import { app } from "../../scripts/app.js";
import { HINTS, LABELS } from "./labels.js";

export function language() {
  return String(app.extensionManager.setting.get("Comfy.Locale")).startsWith("zh") ? "zh" : "en";
}

// Takes a text in every language, as the server sends it: { en, zh }. A plain string is the same in all of them.
export function worded(texts) {
  return texts[language()] ?? texts;
}

// Looks a label up by its key, and fills in its {named} values.
export function say(key, values = {}) {
  return worded(LABELS[key]).replace(/\{(\w+)\}/g, (_, name) => values[name]);
}

// ComfyUI translates a widget's name and tooltip, but not the hint in an empty text box.
app.registerExtension({
  name: "Step1X.Hints",
  nodeCreated(node) {
    if (!node.comfyClass?.startsWith("Step1X")) return;
    for (const { name, element: box } of node.widgets ?? []) {
      if (box?.placeholder) box.placeholder = HINTS[name]?.[language()] ?? box.placeholder;
    }
  },
});
