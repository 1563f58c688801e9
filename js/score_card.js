// Draws each scoring node's score card (bars, the judge's reasons and thumbnails) from the data in nodes/cards.py.
import { api } from "../../scripts/api.js";
import { app } from "../../scripts/app.js";
import { addPanel, element, nodeAt, scrollable } from "./dom.js";
import { say } from "./language.js";
import { runningWorkflow } from "./runs.js";

const NODES = new Set(["Score", "BestOf", "Ask", "Think", "Reflect", "Measure", "Assess"].map((name) => `Step1X${name}`));
const MOST_ENTRIES = 100;
const panels = new WeakMap();
const received = new Map(); // the cards of this page's runs, by workflow and then by node
const owners = new Map(); // for each of those cards, as text, the workflows that it was made for

function bar({ label, value, top }) {
  const meter = element("meter");
  Object.assign(meter, { max: top, low: 0.4 * top, high: 0.7 * top, optimum: top, value: value ?? 0, title: say(label) });
  return [element("span", "label", say(label)), meter, element("span", "value", value == null ? say("none") : value.toFixed(2))];
}

function thumbnail(file) {
  const image = element("img");
  image.alt = "";
  image.src = api.apiURL(`/view?${new URLSearchParams(file)}`);
  image.addEventListener("error", () => image.remove()); // thumbnails are deleted when ComfyUI restarts
  return image;
}

// The text is the judge's or the user's own, and is not translated. Only the list of a score's parts is ours.
function line([label, text]) {
  const shown = label === "Parts" ? text.replace(/[a-z_]{2,}/g, (name) => say(name)) : text;
  return element("p", "line", element("span", "label", `${say(label)}: `), shown);
}

function entry({ title, thumbnail: file, bars, lines, alerts, best }) {
  const body = element(
    "div",
    "body",
    title ? element("div", "title", say(title), best ? element("span", "badge", say("best")) : null) : null,
    bars.length ? element("div", "bars", ...bars.flatMap(bar)) : null,
    ...alerts.map((text) => element("p", "alert", say(text))),
    ...lines.map(line),
  );
  const made = element("div", "entry", file ? thumbnail(file) : null, body);
  made.classList.toggle("step1x-best", best);
  return made;
}

function show(node, cards) {
  if (!panels.has(node) || !cards?.length) return;
  const entries = cards.flatMap((card) => card.entries);
  const rest = entries.splice(MOST_ENTRIES);
  const more = rest.length ? ` ${say(`(${rest.length} more are in the report)`)}` : "";
  panels.get(node).replaceChildren(...entries.map(entry), element("div", "footer", say(cards[0].footer) + more));
}

function showReceived() {
  for (const [id, cards] of received.get(app.rootGraph.id) ?? []) show(nodeAt(id), cards);
}

async function receive({ node, display_node: shownOn, output }) {
  if (!output?.step1x_cards) return;
  const text = JSON.stringify(output.step1x_cards);
  if (!owners.has(text)) owners.set(text, new Set());
  const workflow = await runningWorkflow();
  owners.get(text).add(workflow);
  if (!received.has(workflow)) received.set(workflow, new Map());
  received.get(workflow).set(shownOn ?? node, output.step1x_cards);
  if (workflow === app.rootGraph.id) show(nodeAt(shownOn ?? node), output.step1x_cards);
}

app.registerExtension({
  name: "Step1X.ScoreCard",
  setup() {
    api.addEventListener("executed", ({ detail }) => receive(detail));
  },
  nodeCreated(node) {
    if (!NODES.has(node.comfyClass)) return;
    const panel = scrollable(element("div", "card", element("div", "footer", say("Run the workflow to see the result here."))));
    panels.set(node, panel);
    const frame = element("div", "frame", panel);
    addPanel(node, "step1x_card", frame, { getMinHeight: () => 150 });
  },
  afterConfigureGraph: showReceived,
  // ComfyUI calls this when the user opens a run from the history. It also calls it while a run goes on, whichever
  // workflow is open, so a card that was received for another workflow is passed over.
  async onNodeOutputsUpdated(outputs) {
    await runningWorkflow();
    for (const [id, output] of Object.entries(outputs ?? {})) {
      const isOwn = owners.get(JSON.stringify(output?.step1x_cards))?.has(app.rootGraph.id) ?? true;
      if (isOwn) show(nodeAt(id), output?.step1x_cards);
    }
  },
});
