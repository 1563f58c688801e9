// Asks before a node downloads a model, and shows the download's progress. nodes/editor/agreement.py is the other side.
import { api } from "../../scripts/api.js";
import { app } from "../../scripts/app.js";
import { element } from "./dom.js";
import { say } from "./language.js";

const UNITS = [[1e9, "GB"], [1e6, "MB"], [1e3, "kB"]];
const CHECK_EVERY = 2000;
const seen = new Set();
let status = null;

function bytes(count) {
  const [size, unit] = UNITS.find(([least]) => count >= least) ?? UNITS.at(-1);
  return `${(count / size).toFixed(1)} ${unit}`;
}

function duration(seconds) {
  if (seconds < 90) return `${Math.ceil(seconds)} s`;
  const minutes = Math.round(seconds / 60);
  return minutes < 90 ? `${minutes} min` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

function button(label, className, action) {
  const made = element("button", className, say(label));
  made.addEventListener("click", action);
  return made;
}

async function reply(token, answer) {
  const response = await api.fetchApi(`/step1x_edit/answer?${new URLSearchParams({ token, answer })}`, { method: "POST" });
  return (await response.json()).open;
}

function fileRow({ name, folder, size }) {
  const place = element("div", "label", say(`in ${folder}`));
  return element("div", "file", element("div", null, element("div", "title", name), place), element("div", "value", bytes(size)));
}

function ask({ token, title, files, download, converts, notes }) {
  const onDisk = bytes(files.reduce((sum, file) => sum + file.size, 0));
  const no = button("Not now", "button", () => dialog.close());
  const yes = button(`Download ${bytes(download)}`, "button step1x-primary", () => dialog.close("yes"));
  const dialog = element(
    "dialog",
    "question",
    element("h2", null, say(`Download ${title}?`)),
    element("p", null, say("This workflow needs files that are not on this computer yet.")),
    ...files.map(fileRow),
    element("p", null, say(converts ? `They are converted to 8 bits as they arrive, and take about ${onDisk} of disk.` : `They take ${onDisk} of disk.`)),
    ...notes.map((note) => element("p", "alert", note)),
    element("p", "label", say("The run continues by itself afterwards. If you cancel, the next run resumes the download.")),
    element("div", "buttons", no, yes),
  );
  // The run may be cancelled from elsewhere while the question is open.
  const timer = setInterval(() => reply(token, "waiting").then((open) => open || dialog.close(), () => dialog.close()), CHECK_EVERY);
  dialog.addEventListener("keydown", (event) => event.stopPropagation()); // keeps ComfyUI's shortcuts out
  dialog.addEventListener("close", () => {
    clearInterval(timer);
    dialog.remove();
    reply(token, dialog.returnValue || "no").catch(() => {}); // if the server is gone, so is the question
  });
  document.body.append(dialog);
  dialog.showModal();
  no.focus(); // so that a key that is still held from starting the run cannot agree
}

function hideProgress() {
  status?.panel.remove();
  status = null;
}

function showProgress({ title, prompt_id: run, file, done, total, rate, ended }) {
  if (ended) return hideProgress();
  if (!status) {
    status = { file: element("div", "label"), bar: element("progress"), figures: element("div", "figures") };
    const heading = element("div", "title", say(`Downloading ${title}`));
    const last = element("div", "file", status.figures, button("Cancel", "button", () => api.interrupt(run)));
    status.panel = element("div", "download", heading, status.file, status.bar, last);
    document.body.append(status.panel);
  }
  const pace = rate ? `${bytes(rate)}/s · ${say(`${duration((total - done) / rate)} left`)}` : say("waiting for the server");
  status.file.textContent = file;
  Object.assign(status.bar, { max: total, value: done });
  status.figures.textContent = `${bytes(done)} / ${bytes(total)} · ${done < total ? pace : say("checking")}`;
}

app.registerExtension({
  name: "Step1X.Downloads",
  setup() {
    api.addEventListener("step1x.question", ({ detail }) => {
      reply(detail.token, "waiting");
      if (!seen.has(detail.token)) ask(detail);
      seen.add(detail.token);
    });
    api.addEventListener("step1x.download", ({ detail }) => showProgress(detail));
    api.addEventListener("reconnecting", hideProgress);
  },
});
