// Shows the Step1X nodes' warnings and notes as toasts. Toasts show plain text, so a message cannot inject HTML.
import { api } from "../../scripts/api.js";
import { app } from "../../scripts/app.js";

const MOST_TOASTS = 3;
const KINDS = [
  { key: "step1x_warnings", severity: "warn", life: 20000 },
  { key: "step1x_notes", severity: "info", life: 10000 },
];

app.registerExtension({
  name: "Step1X.Messages",
  setup() {
    // ComfyUI resends a cached node's output on every run. Skip its notes, but repeat its warnings, which still apply.
    let cached = new Set();
    api.addEventListener("execution_cached", ({ detail }) => {
      cached = new Set(detail.nodes);
    });
    api.addEventListener("executed", ({ detail }) => {
      for (const { key, severity, life } of KINDS) {
        if (severity === "info" && cached.has(detail.node)) continue;
        const messages = [...new Set(detail.output?.[key] ?? [])];
        const rest = messages.splice(MOST_TOASTS);
        if (rest.length) messages.push(`See ComfyUI's log for the other messages (${rest.length} more).`);
        for (const message of messages) {
          app.extensionManager.toast.add({ severity, life, summary: "Step1X-Edit", detail: message });
        }
      }
    });
  },
});
