// Shows what a Step1X node has to say. Toasts render their text as text, never as markup.
import { api } from "../../scripts/api.js";
import { app } from "../../scripts/app.js";

const KINDS = [
  { key: "step1x_warnings", severity: "warn", life: 20000 },
  { key: "step1x_notes", severity: "info", life: 6000 },
];

app.registerExtension({
  name: "Step1X.Messages",
  setup() {
    api.addEventListener("executed", ({ detail }) => {
      for (const { key, severity, life } of KINDS) {
        for (const message of new Set(detail.output?.[key] ?? [])) {
          app.extensionManager.toast.add({ severity, life, summary: "Step1X-Edit", detail: message });
        }
      }
    });
  },
});
