// Shows the progress of a download, and its waits. nodes/editor/download_panel.py is the other side.
import { api } from "../../scripts/api.js";
import { app } from "../../scripts/app.js";
import { button, element } from "./dom.js";
import { say, worded } from "./language.js";

const UNITS = [[1e9, "GB"], [1e6, "MB"], [1e3, "kB"]];
let status = null;

export function bytes(count) {
  const [size, unit] = UNITS.find(([least]) => count >= least) ?? UNITS.at(-1);
  return `${(count / size).toFixed(1)} ${unit}`;
}

function duration(seconds) {
  if (seconds < 90) return say("seconds", { seconds: Math.ceil(seconds) });
  const minutes = Math.round(seconds / 60);
  return minutes < 90 ? say("minutes", { minutes }) : say("hours", { hours: Math.floor(minutes / 60), minutes: minutes % 60 });
}

function hideProgress() {
  status?.panel.remove();
  status = null;
}

function pace({ done, total, rate }) {
  if (done >= total) return say("checking");
  return rate ? `${bytes(rate)}/s · ${say("timeLeft", { time: duration((total - done) / rate) })}` : say("stalled");
}

function outage({ reason, retry_in: retry, give_up_in: giveUp }) {
  const next = retry ? say("retryIn", { time: duration(retry) }) : say("retryNow");
  return say("outage", { reason: worded(reason), next, time: duration(giveUp) });
}

function showProgress(state) {
  const { title, prompt_id: run, file, done, total, wait } = state;
  if (state.ended) return hideProgress();
  if (!status) {
    status = { file: element("div", "label"), bar: element("progress"), wait: element("div", "alert"), figures: element("div", "figures") };
    const heading = element("div", "title", say(total ? "downloading" : "lookingUp", { title }));
    const last = element("div", "file", status.figures, button(say("cancel"), () => api.interrupt(run)));
    status.panel = element("div", "download", heading, status.file, status.bar, status.wait, last);
    document.body.append(status.panel);
  }
  status.file.textContent = file;
  Object.assign(status.bar, { max: total || 1, value: done });
  status.wait.textContent = wait ? outage(wait) : "";
  const amount = total ? `${bytes(done)} / ${bytes(total)}` : "";
  status.figures.textContent = wait ? amount : `${amount} · ${pace(state)}`;
}

app.registerExtension({
  name: "Step1X.Downloads",
  setup() {
    api.addEventListener("step1x.download", ({ detail }) => showProgress(detail));
    api.addEventListener("reconnecting", hideProgress);
  },
});
