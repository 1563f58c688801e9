// Step1X Load Photo: opens any camera's file, shows it upright, and remembers the photo that a mask is painted on.
import { api } from "../../scripts/api.js";
import { app, ComfyApp } from "../../scripts/app.js";
import { addFixedPanel, button, element, toast } from "./dom.js";
import { say, worded } from "./language.js";
import { allNodes, observe, promoted, widgetOf } from "./widgets.js";

const EDITORS_COPY = /(^|\/)(clipspace-painted-masked-|step1x_example_masked\.)/; // as in nodes/photos/files.py
const FOR_BROWSERS = /\.(png|jpe?g|webp)( \[\w+\])?$/i;
export const PHOTO_EVENT = "step1x:photo"; // on the window, whenever a node may have another photo
const [BUTTONS_HEIGHT, MOST_LOANS] = [46, 8];
const loaders = new WeakMap(); // each node's picture, and the copy of its photo that a browser can show

// ComfyUI's preview and mask editor open the file that the widget names. So the widget names another for a moment.
function lend(node, name) {
  const loader = loaders.get(node);
  giveBack(node);
  loader.lent = { name, own: loader.stored.get() };
  loader.stored.set(name);
}

function giveBack(node) {
  const loader = loaders.get(node);
  if (loader.lent && loader.stored.get() === loader.lent.name) loader.stored.set(loader.lent.own);
  loader.lent = null;
}

function show(node, name) {
  const loader = loaders.get(node);
  const [, subfolder = "", filename, type = "input"] = name.match(/^(?:(.*)\/)?(.*?)(?: \[(\w+)\])?$/s);
  loader.picture.src = api.apiURL(`/view?${new URLSearchParams({ filename, subfolder, type })}`);
  lend(node, name);
  try {
    loader.stockCallback?.call(widgetOf(node, "image"), name);
  } finally {
    giveBack(node);
  }
}

// Runs whenever the image widget may have changed. Returns whether the photo can be used.
async function refresh(node) {
  const [loader, image] = [loaders.get(node), widgetOf(node, "image")];
  const name = String(image.value ?? "");
  if (!node.graph || node.isUploading || !name) return false;
  if (!EDITORS_COPY.test(name)) widgetOf(node, "original").value = name;
  window.dispatchEvent(new Event(PHOTO_EVENT));
  const response = await api.fetchApi(`/step1x_edit/photo?${new URLSearchParams({ image: name })}`, { method: "POST" });
  const answer = await response.json();
  if (!node.graph || name !== String(image.value)) return false;
  Object.assign(loader, { viewed: name, view: answer.view });
  loader.picture.hidden = !!answer.error;
  if (answer.error) {
    // ComfyUI itself reports the missing files of a workflow that is opened.
    if (loader.isAsked) toast("error", worded(answer.error));
  } else if (answer.name !== name) {
    image.value = answer.name; // the preview of a TIFF result was pasted, and this is the result itself
  } else {
    show(node, answer.view ?? name);
  }
  loader.isAsked = false;
  return !answer.error;
}

function refreshSoon(node) {
  clearTimeout(loaders.get(node).timer);
  loaders.get(node).timer = setTimeout(() => refresh(node));
}

function watch(node, widget) {
  const loader = Object.assign(loaders.get(node), { stockCallback: widget.callback });
  // ComfyUI calls no callback when it pastes into the widget or saves a mask.
  loader.stored = observe(widget, "value", {
    afterSet(value) {
      const outer = !app.configuringGraph && promoted(node, "image");
      if (outer) outer.value = value;
      refreshSoon(node);
    },
  });
  // The mask editor would show the photo on its side, or not at all. It has no hook, but however it is opened, it reads
  // the node's images just before the widget. That is the moment to name the upright copy.
  let loans = 0;
  observe(node, "images", {
    beforeGet() {
      if (!loader.view || loader.stored.get() !== loader.viewed || !document.querySelector("[role=dialog]")) return;
      if (loans === 0) setTimeout(() => (loans = 0));
      if (++loans > MOST_LOANS) return; // a redraw that each loan causes must not cause the next for ever
      queueMicrotask(() => giveBack(node)); // before anything can save or queue the workflow
      lend(node, loader.view);
    },
  });
  widget.callback = () => {
    loader.isAsked = true;
    if (FOR_BROWSERS.test(widget.value)) show(node, String(widget.value)); // without waiting for the server
    refreshSoon(node);
  };
}

// ComfyUI uploads only what the browser calls an image, which a RAW file is not.
function upload(node, [file]) {
  if (file) node.pasteFiles([new File([file], file.name, { type: "image/*" })]);
  return !!file;
}

function chooseFile(node) {
  const input = Object.assign(document.createElement("input"), { type: "file" });
  input.onchange = () => upload(node, input.files);
  input.click();
}

async function paintMask(node) {
  loaders.get(node).isAsked = true;
  if (!(await refresh(node))) return;
  ComfyApp.clipspace_return_node = node; // the editor's command needs a selected node, and App mode has none
  ComfyApp.open_maskeditor();
}

const ACTIONS = { openPhoto: chooseFile, paintMask };

function followHost(node) {
  const outer = promoted(node, "image");
  if (outer && outer.value !== widgetOf(node, "image").value) widgetOf(node, "image").value = outer.value;
}

app.registerExtension({
  name: "Step1X.LoadPhoto",
  getNodeMenuItems(host) {
    const inside = host.subgraph?.nodes.filter((node) => loaders.has(node)) ?? [];
    if (inside.length !== 1) return [];
    followHost(inside[0]);
    return Object.entries(ACTIONS).map(([label, act]) => ({ content: say(label), callback: () => act(inside[0]) }));
  },
  nodeCreated(node) {
    if (node.comfyClass !== "Step1XLoadPhoto") return;
    const picture = Object.assign(element("img", "picture"), { alt: "", hidden: true });
    loaders.set(node, { picture });
    const buttons = Object.entries(ACTIONS).map(([label, act]) => button(say(label), () => act(node)));
    const panel = element("div", "photo", picture, element("div", "buttons", ...buttons));
    addFixedPanel(node, "photo", panel, () => BUTTONS_HEIGHT);
    const stockButton = widgetOf(node, "upload"); // which offers only PNG, JPEG and WebP
    if (stockButton) stockButton.hidden = true;
    const stockDrop = node.onDragDrop;
    node.onDragDrop = (event) => upload(node, event.dataTransfer?.files ?? []) || stockDrop?.(event);
    watch(node, widgetOf(node, "image"));
    requestAnimationFrame(() => refreshSoon(node)); // by then, a workflow that is being opened has set the value
  },
  setup() {
    const ours = (nodes) => nodes.filter((node) => loaders.has(node));
    api.addEventListener("reconnected", () => ours(allNodes()).forEach(refreshSoon)); // a restart empties the temp folder
    app.canvas.canvas.addEventListener("litegraph:set-graph", ({ detail }) => ours(detail.newGraph.nodes).forEach(followHost));
  },
});
