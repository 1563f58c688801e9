// Draws each scoring node's score card (bars, the judge's reasons and thumbnails) from the data in nodes/cards.py.
import { api } from "../../scripts/api.js";
import { app } from "../../scripts/app.js";
import { addPanel, element, scrollable } from "./dom.js";
import "./examples.js"; // so that its menu comes above the card
import { language, say, worded } from "./language.js";
import { onShown } from "./runs.js";

const NODES = new Set(["Score", "BestOf", "Ask", "Think", "Reflect", "Choose", "Measure", "Assess"].map((name) => `Step1X${name}`));
const [MOST_ENTRIES, MOST_WARNINGS] = [100, 10];
const [panels, drawn] = [new WeakMap(), new WeakMap()];

function bar({ label, value, top }) {
  const meter = element("meter");
  Object.assign(meter, { max: top, low: 0.4 * top, high: 0.7 * top, optimum: top, value: value ?? 0, title: label });
  return [element("span", "label", label), meter, element("span", "value", value == null ? say("noValue") : value.toFixed(2))];
}

function thumbnail(file) {
  const image = element("img");
  image.alt = "";
  image.src = api.apiURL(`/view?${new URLSearchParams(file)}`);
  image.addEventListener("error", () => image.remove()); // thumbnails are deleted when ComfyUI restarts
  return image;
}

function line([label, text]) {
  return element("p", "line", element("span", "label", say("lineLabel", { label })), text);
}

function entry({ title, thumbnail: file, bars, lines, alerts, best }) {
  const body = element(
    "div",
    "body",
    title ? element("div", "title", title, best ? element("span", "badge", say("best")) : null) : null,
    bars.length ? element("div", "bars", ...bars.flatMap(bar)) : null,
    ...alerts.map((text) => element("p", "alert", text)),
    ...lines.map(line),
  );
  const made = element("div", "entry", file ? thumbnail(file) : null, body);
  made.classList.toggle("step1x-best", best);
  return made;
}

function stateOf({ isOld, isInterim, isUnfinished }) {
  if (isOld) return "earlierRun";
  return isUnfinished ? "stopped" : isInterim ? "stillRunning" : null;
}

function show(node, shown) {
  const [panel, sent] = [panels.get(node), shown.find((each) => each.output.step1x_cards?.length)];
  if (!panel || drawn.get(node) === JSON.stringify(sent ?? null)) return;
  drawn.set(node, JSON.stringify(sent ?? null));
  panel.classList.toggle("step1x-old", !!sent?.isOld);
  if (!sent) return panel.replaceChildren(element("div", "footer", say("notRun")));
  const cards = sent.output.step1x_cards.map((card) => card[language()] ?? card);
  const warnings = (sent.output.step1x_notices ?? []).filter((each) => each.level === "warning").map(worded);
  const entries = cards.flatMap((card) => card.entries);
  const alerts = entries.flatMap((each) => each.alerts);
  const others = [...new Set(warnings)].filter((text) => !alerts.some((alert) => text.includes(alert))).slice(0, MOST_WARNINGS);
  const rest = entries.splice(MOST_ENTRIES);
  const more = rest.length ? ` ${say("moreEntries", { count: rest.length })}` : "";
  const state = stateOf(sent) && element("div", "state", say(stateOf(sent)));
  panel.replaceChildren(
    ...(state ? [state] : []),
    ...entries.map(entry),
    ...others.map((text) => element("p", "alert", text)),
    element("div", "footer", cards[0].footer + more),
  );
  requestAnimationFrame(() => {
    const best = panel.querySelector(".step1x-best");
    const isHidden = best && best.offsetTop + best.offsetHeight > panel.clientHeight;
    panel.scrollTop = isHidden ? best.offsetTop - (state?.offsetHeight ?? 0) - 6 : 0;
  });
}

onShown(show);

app.registerExtension({
  name: "Step1X.ScoreCard",
  nodeCreated(node) {
    if (!NODES.has(node.comfyClass)) return;
    panels.set(node, scrollable(element("div", "card")));
    show(node, []);
    addPanel(node, "step1x_card", element("div", "frame", panels.get(node)), { getMinHeight: () => 150 });
  },
});
