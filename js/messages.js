// Shows what a Step1X node has to say. Toasts render their text as text, never as markup.
import { api } from "../../scripts/api.js";
import { app } from "../../scripts/app.js";

const MOST_TOASTS = 3;
const KINDS = [
  { key: "step1x_warnings", severity: "warn", life: 20000 },
  { key: "step1x_notes", severity: "info", life: 6000 },
];

app.registerExtension({
  name: "Step1X.Messages",
  setup() {
    api.addEventListener("executed", ({ detail }) => {
      for (const { key, severity, life } of KINDS) {
        const messages = [...new Set(detail.output?.[key] ?? [])];
        const rest = messages.splice(MOST_TOASTS);
        if (rest.length) messages.push(`See ComfyUI's log for ${rest.length} more.`);
        for (const message of messages) {
          app.extensionManager.toast.add({ severity, life, summary: "Step1X-Edit", detail: message });
        }
      }
    });
  },
});
