// Translates the pack's own panels into ComfyUI's language. ComfyUI itself translates the nodes, from locales/.
import { app } from "../../scripts/app.js";
import { CHINESE } from "./chinese.js";

// In a text of the table, {} stands for any words or numbers. They are carried over in the same order.
const PATTERNS = Object.entries(CHINESE)
  .filter(([english]) => english.includes("{}"))
  .map(([english, chinese]) => [new RegExp(`^${english.split("{}").map(escaped).join("(.+?)")}$`, "s"), chinese]);

function escaped(text) {
  return text.replace(/[.*+?^$()[\]|\\]/g, "\\$&");
}

export function isChinese() {
  return String(app.extensionManager.setting.get("Comfy.Locale")).startsWith("zh");
}

// Translates English sentence by sentence. A sentence that is not in the table stays in English.
export function say(text) {
  if (!isChinese()) return text;
  const sentences = text.split(/(?<=\.) (?<!^\d+\. )/).map(translated);
  return sentences.join(" ").replaceAll("。 ", "。");
}

// ComfyUI translates a widget's name and tooltip, but not the hint in an empty text box.
app.registerExtension({
  name: "Step1X.Hints",
  nodeCreated(node) {
    const boxes = node.comfyClass?.startsWith("Step1X") ? (node.widgets ?? []).map((widget) => widget.element) : [];
    for (const box of boxes.filter((each) => each?.placeholder)) box.placeholder = say(box.placeholder);
  },
});

function translated(text) {
  if (Object.hasOwn(CHINESE, text)) return CHINESE[text];
  for (const [pattern, chinese] of PATTERNS) {
    const parts = text.match(pattern)?.slice(1);
    if (parts) return chinese.replaceAll("{}", () => translated(parts.shift()));
  }
  return text;
}
