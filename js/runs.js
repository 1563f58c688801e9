// Knows which workflow the current run was queued from. ComfyUI's own events name only the node, and several
// workflow tabs can have a node with the same id.
import { api } from "../../scripts/api.js";

let running = null;

api.addEventListener("execution_start", ({ detail }) => {
  running = api
    .fetchApi(`/jobs/${detail.prompt_id}`)
    .then((response) => response.json())
    .then((job) => job.workflow_id, () => null);
});

// Returns a promise of the workflow's id. There is none for a run that was queued through the API.
export function runningWorkflow() {
  return running;
}
