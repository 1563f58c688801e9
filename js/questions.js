// Asks before a node downloads a model or makes many calls to a judge. nodes/editor/agreement.py is the other side.
import { api } from "../../scripts/api.js";
import { app } from "../../scripts/app.js";
import { button, element, toast } from "./dom.js";
import { bytes } from "./downloads.js";
import { say, worded } from "./language.js";

const CHECK_EVERY = 2000;
const seen = new Set();

async function reply(token, answer) {
  const response = await api.fetchApi(`/step1x_edit/answer?${new URLSearchParams({ token, answer })}`, { method: "POST" });
  return (await response.json()).open;
}

function fileRow({ name, folder, size }) {
  const place = element("div", "label", say("inFolder", { folder }));
  return element("div", "file", element("div", null, element("div", "title", name), place), element("div", "value", bytes(size)));
}

function aboutDownload({ title, files, download, converts, notes }) {
  const onDisk = bytes(files.reduce((sum, file) => sum + file.size, 0));
  const text = [
    element("h2", null, say("askDownload", { title })),
    element("p", null, say("filesMissing")),
    ...files.map(fileRow),
    element("p", null, say(converts ? "diskUseConverted" : "diskUse", { size: onDisk })),
    ...notes.map((note) => element("p", "alert", worded(note))),
    element("p", "label", say("afterDownload")),
  ];
  return { text, answers: { yes: say("download", { size: bytes(download) }) } };
}

function aboutCalls({ judge, made, needed, limit }) {
  const counted = (key, calls) => say(key, { count: calls.toLocaleString("en") });
  const text = [
    element("h2", null, say("askCalls", { judge })),
    element("p", null, counted("callsNeeded", needed), made ? counted("callsMade", made) : null),
    element("p", null, say("callsCost")),
    element("p", "label", say("askedAgain")),
  ];
  return { text, answers: { all: say("allowAll"), yes: counted("allowUpTo", limit) } };
}

function ask(question) {
  const { text, answers } = (question.kind === "calls" ? aboutCalls : aboutDownload)(question);
  const no = button(say("notNow"), () => dialog.close());
  const others = Object.entries(answers).map(([answer, label]) => button(label, () => dialog.close(answer)));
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
    toast("info", say("declined", { skipped: worded(question.skipped) }), 8000); // App mode shows no nodes, and so not their notes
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
