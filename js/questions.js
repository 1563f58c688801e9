// Asks before a node downloads a model or makes many calls to a judge. nodes/editor/agreement.py is the other side.
import { api } from "../../scripts/api.js";
import { app } from "../../scripts/app.js";
import { button, element } from "./dom.js";
import { bytes } from "./downloads.js";
import { say } from "./language.js";

const CHECK_EVERY = 2000;
const seen = new Set();

async function reply(token, answer) {
  const response = await api.fetchApi(`/step1x_edit/answer?${new URLSearchParams({ token, answer })}`, { method: "POST" });
  return (await response.json()).open;
}

function fileRow({ name, folder, size }) {
  const place = element("div", "label", say(`in ${folder}`));
  return element("div", "file", element("div", null, element("div", "title", name), place), element("div", "value", bytes(size)));
}

function aboutDownload({ title, files, download, converts, notes }) {
  const onDisk = bytes(files.reduce((sum, file) => sum + file.size, 0));
  const text = [
    element("h2", null, say(`Download ${title}?`)),
    element("p", null, say("This workflow needs files that are not on this computer yet.")),
    ...files.map(fileRow),
    element("p", null, say(converts ? `They are converted to 8 bits as they arrive, and take about ${onDisk} of disk.` : `They take ${onDisk} of disk.`)),
    ...notes.map((note) => element("p", "alert", say(note))),
    element("p", "label", say("The run continues by itself afterwards. If you cancel, the next run resumes the download.")),
  ];
  return { text, answers: { yes: `Download ${bytes(download)}` }, skipped: "Nothing was downloaded." };
}

function aboutCalls({ judge, made, needed, limit }) {
  const count = (calls) => calls.toLocaleString("en");
  const soFar = made ? ` It has made ${count(made)} so far.` : "";
  const text = [
    element("h2", null, say(`Allow many calls to ${judge}?`)),
    element("p", null, say(`This run needs at least ${count(needed)} calls to an API judge.${soFar}`)),
    element("p", null, say("Each call sends your images to that service, which may charge for it.")),
    element("p", "label", say("With a limit, you are asked again if later nodes or images need more.")),
  ];
  const answers = { all: "Allow all of this run", yes: `Allow up to ${count(limit)}` };
  return { text, answers, skipped: `The calls to the judge ${judge} were not allowed.` };
}

function ask(question) {
  const { text, answers, skipped } = (question.kind === "calls" ? aboutCalls : aboutDownload)(question);
  const no = button(say("Not now"), () => dialog.close());
  const others = Object.entries(answers).map(([answer, label]) => button(say(label), () => dialog.close(answer)));
  others.at(-1).classList.add("step1x-primary");
  const dialog = element("dialog", "question", ...text, element("div", "buttons", no, ...others));
  // The question may be answered in another tab, or the run cancelled. If only the connection is lost, it comes again.
  const withdraw = () => dialog.close("withdrawn");
  const timer = setInterval(() => reply(question.token, "waiting").then((open) => open || withdraw(), withdraw), CHECK_EVERY);
  dialog.addEventListener("keydown", (event) => event.stopPropagation()); // keeps ComfyUI's shortcuts out
  dialog.addEventListener("close", () => {
    const forget = () => seen.delete(question.token);
    clearInterval(timer);
    dialog.remove();
    if (dialog.returnValue === "withdrawn") return forget();
    reply(question.token, dialog.returnValue || "no").catch(forget);
    if (dialog.returnValue) return;
    const detail = say(`${skipped} Run again to be asked again.`); // App mode shows no nodes, and so not their notes
    app.extensionManager.toast.add({ severity: "info", life: 8000, summary: "Step1X-Edit", detail });
  });
  document.body.append(dialog);
  dialog.showModal();
  no.focus(); // so that a key that is still held from starting the run cannot agree
}

app.registerExtension({
  name: "Step1X.Questions",
  setup() {
    api.addEventListener("step1x.question", ({ detail }) => {
      reply(detail.token, "waiting").catch(() => {}); // timers are slowed in a tab that is in the background
      if (!seen.has(detail.token)) ask(detail);
      seen.add(detail.token);
    });
  },
});
