// Keeps what each run has shown with the workflow tab that queued it, also when the page is reloaded or opened again.
// ComfyUI's own events name only a node, and two tabs can have the same node ids and even the same graph id.
// nodes/editor/live.py is the other side.
import { api } from "../../scripts/api.js";
import { app } from "../../scripts/app.js";
import { nodeAt } from "./dom.js";
import { allNodes } from "./widgets.js";

const STORED = "Step1X.Run."; // with a run's id, the key in localStorage of each run that has not ended
const painters = [];
const runs = new Map(); // the tab of each run that has not ended
let tabs = []; // each is { workflow, path, graph, values, run, shown, error }. After a reload, it lacks its workflow at first.
let queueing = null;

// `paint` is called for every node of the open tab, with a list of what the node has to show, and the run's error.
// An error of the pack's own has `words`, its text in every language.
// Each entry has an `output`, `isOld` (a later run has begun), `isInterim` and `isUnfinished` (the node never finished).
export function onShown(paint) {
  painters.push(paint);
}

function openTab() {
  const workflow = app.extensionManager.workflow.activeWorkflow;
  const isSame = (tab) => (tab.workflow ? tab.workflow === workflow : tab.path === workflow?.path && tab.graph === app.rootGraph.id);
  return Object.assign(tabs.find(isSame) ?? newTab(workflow?.path, app.rootGraph.id), { workflow });
}

function newTab(path, graph) {
  tabs.push({ path, graph, shown: new Map() });
  return tabs.at(-1);
}

function repaint() {
  const { openWorkflows } = app.extensionManager.workflow;
  tabs = tabs.filter(({ workflow }) => !workflow || openWorkflows.includes(workflow));
  const { shown, error } = openTab();
  const byNode = Map.groupBy(shown.values(), (each) => nodeAt(each.id));
  for (const node of allNodes()) for (const paint of painters) paint(node, byNode.get(node) ?? [], error);
}

function markOld(tab) {
  for (const each of tab.shown.values()) each.isOld = true;
  tab.error = null;
}

function widgetValues() {
  return JSON.stringify(allNodes().map((node) => JSON.stringify([node.id, node.serialize().widgets_values])).sort());
}

// ComfyUI loads a file into the open tab if it has that tab's name and graph id, whatever else it holds.
function opened(before) {
  const tab = openTab();
  if (tab.workflow === before && tab.values && tab.values !== widgetValues()) markOld(tab);
  repaint();
}

// Returns the run's tab, if this page follows the run.
function started(run) {
  const tab = runs.get(run);
  if (tab && tab.run !== run) markOld(Object.assign(tab, { run }));
  return tab;
}

function received({ prompt_id: run, node, display_node: shownOn, output, is_interim: isInterim, error }) {
  started(run)?.shown.set(node, { id: String(shownOn ?? node), output: output ?? {}, isInterim, error });
}

function ended(run, error) {
  const tab = started(run);
  const failure = tab?.shown.get("failure");
  if (tab) tab.error = error && { ...error, words: failure?.isOld ? null : failure?.error };
  for (const each of tab?.shown.values() ?? []) each.isUnfinished = each.isInterim;
  forget(run);
}

function forget(run) {
  runs.delete(run);
  localStorage.removeItem(STORED + run);
}

function queued(run) {
  const tab = queueing ?? openTab();
  if (!runs.has(tab.run)) markOld(tab); // ComfyUI may refuse the run, and then it never starts
  runs.set(run, tab);
  store(run, tab);
}

function store(run, { workflow, path, graph }) {
  localStorage.setItem(STORED + run, JSON.stringify({ client: window.name, path: workflow?.path ?? path, graph, time: Date.now() }));
}

async function describe(run) {
  return (await api.fetchApi(`/step1x_edit/run?${new URLSearchParams({ id: run })}`)).json();
}

// ComfyUI sends a run's events to the client id in `window.name`, which a reload keeps and a new page lacks.
// So a new page takes the id of a closed one whose run goes on.
async function takeOver() {
  const keys = Object.keys(localStorage).filter((key) => key.startsWith(STORED));
  const stored = keys.map((key) => ({ run: key.slice(STORED.length), ...JSON.parse(localStorage.getItem(key)) }));
  for (const { run, client, path, graph } of stored.sort((a, b) => a.time - b.time)) {
    const { has_page: hasPage } = client === window.name ? {} : await describe(run);
    if (hasPage === false) window.name ||= client;
    if (hasPage !== undefined && client !== window.name) continue;
    runs.set(run, tabs.find((tab) => tab.path === path && tab.graph === graph) ?? newTab(path, graph));
  }
}

// Fetches what was sent while the page was not connected.
async function catchUp() {
  for (const run of Array.from(runs.keys())) {
    const before = new Map(runs.get(run)?.shown);
    const { state, events, error } = await describe(run);
    if (state === "unknown") forget(run); // it was refused or deleted, or ComfyUI was restarted
    if (!runs.has(run) || state === "waiting") continue;
    // Without this event, ComfyUI shows no progress for the run, and its Cancel button stays off.
    if (state === "running" && runs.get(run).run !== run) api.dispatchCustomEvent("execution_start", { prompt_id: run, timestamp: Date.now() });
    const { shown } = started(run);
    for (const event of events) if (shown.get(event.node) === before.get(event.node)) received({ ...event, prompt_id: run });
    if (state === "ended") ended(run, error);
  }
  repaint();
}

const HANDLERS = {
  "step1x.queued": (detail) => queued(detail.prompt_id),
  execution_start: (detail) => started(detail.prompt_id),
  "step1x.interim": received,
  "step1x.failed": received,
  executed: received,
  execution_success: (detail) => ended(detail.prompt_id),
  execution_interrupted: (detail) => ended(detail.prompt_id),
  execution_error: (detail) => ended(detail.prompt_id, detail),
};

await takeOver(); // ComfyUI connects as soon as the extensions' files are loaded, before any of their hooks

app.registerExtension({
  name: "Step1X.Runs",
  setup() {
    for (const [kind, handle] of Object.entries(HANDLERS)) api.addEventListener(kind, ({ detail }) => (handle(detail), repaint()));
    api.addEventListener("promptQueueing", () => (queueing = Object.assign(openTab(), { values: widgetValues() })));
    api.addEventListener("reconnected", catchUp);
    if (api.socket?.readyState === WebSocket.OPEN) catchUp();
    else api.addEventListener("status", catchUp, { once: true }); // the first message on the socket
    // A tab becomes the active one only after its graph is loaded, and ComfyUI has no hook for that moment.
    app.extensionManager.workflow.$onAction(({ name, after }) => {
      const before = app.extensionManager.workflow.activeWorkflow;
      if (name === "openWorkflow") after(() => opened(before));
      if (name === "renameWorkflow") after(() => runs.forEach((tab, run) => store(run, tab)));
    });
  },
});
