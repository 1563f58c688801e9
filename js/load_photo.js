// Step1X Load Photo: opens any camera's file, shows it upright, and remembers the photo that a mask is painted on.
import { api } from "../../scripts/api.js";
import { app, ComfyApp } from "../../scripts/app.js";
import { addFixedPanel, element } from "./dom.js";
import { say } from "./language.js";

const EDITORS_COPY = /(^|\/)(clipspace-painted-masked-|step1x_example_masked\.)/; // as in nodes/photos/files.py
const BUTTONS_HEIGHT = 46;
const loaders = new WeakMap(); // each node's panel, and the copy of its photo that a browser can show

function widgetOf(node, name) {
  return node.widgets.find((widget) => widget.name === name);
}

function fileNamed(name) {
  const [, subfolder = "", filename, type = "input"] = name.match(/^(?:(.*)\/)?(.*?)(?: \[(\w+)\])?$/s);
  return { filename, subfolder, type };
}

function show(node, file) {
  loaders.get(node).picture.src = api.apiURL(`/view?${new URLSearchParams(file)}`);
  const key = node.graph.isRootGraph ? node.id : `${node.graph.id}:${node.id}`;
  app.nodeOutputs = { ...app.nodeOutputs, [key]: { images: [file] } };
  node.images = [file];
  node.graph.setDirtyCanvas(true);
}

// Runs whenever the image widget may have changed.
async function refresh(node) {
  const [loader, image] = [loaders.get(node), widgetOf(node, "image")];
  const name = String(image.value ?? "");
  if (!node.graph || node.isUploading || !name) return;
  if (!EDITORS_COPY.test(name)) widgetOf(node, "original").value = name;
  const response = await api.fetchApi(`/step1x_edit/photo?${new URLSearchParams({ image: name })}`, { method: "POST" });
  const answer = await response.json();
  if (!node.graph || name !== String(image.value)) return;
  loader.view = answer.view && { of: name, ...answer.view };
  loader.picture.hidden = !!answer.error;
  if (answer.error) {
    const isNews = loader.wasPicked && loader.refused !== name; // ComfyUI itself reports a workflow's missing files
    if (isNews) app.extensionManager.toast.add({ severity: "error", summary: "Step1X-Edit", detail: answer.error });
    loader.refused = name;
  } else if (answer.name !== name) {
    image.value = answer.name; // the preview of a TIFF result was pasted, and this is the result itself
  } else {
    show(node, answer.view ?? fileNamed(name));
  }
}

function refreshSoon(node) {
  clearTimeout(loaders.get(node).timer);
  loaders.get(node).timer = setTimeout(() => refresh(node));
}

// ComfyUI calls no callback when it pastes into the widget or saves a mask, so the value itself is watched.
// Its mask editor opens the file that the widget names, on its side or not at all. It also accepts an object with a
// `filename`, so it is given one that names the upright copy, and that is still the photo's name to everything else.
function watch(node, widget) {
  let owner = widget;
  while (!Object.hasOwn(owner, "value")) owner = Object.getPrototypeOf(owner);
  let { value: stored, get = () => stored, set = (value) => (stored = value) } = Object.getOwnPropertyDescriptor(owner, "value");
  Object.defineProperty(widget, "value", {
    configurable: true,
    get() {
      const [name, { view }] = [get.call(this), loaders.get(node)];
      if (view?.of !== name || !view || !document.querySelector(".mask-editor-dialog")) return name;
      return Object.assign(new String(name), { filename: `${view.subfolder}/${view.filename} [${view.type}]` });
    },
    set(value) {
      set.call(this, value instanceof String ? String(value) : value);
      refreshSoon(node);
    },
  });
  const stock = widget.callback;
  widget.callback = function (...given) {
    stock?.apply(this, given);
    loaders.get(node).wasPicked = true;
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
  await refresh(node);
  if (loaders.get(node).picture.hidden) return;
  ComfyApp.clipspace_return_node = node; // the editor's command needs a selected node, and App mode has none
  ComfyApp.open_maskeditor();
}

function button(label, onclick) {
  return Object.assign(element("button", "button", say(label)), { type: "button", onclick });
}

app.registerExtension({
  name: "Step1X.LoadPhoto",
  nodeCreated(node) {
    if (node.comfyClass !== "Step1XLoadPhoto") return;
    const picture = Object.assign(element("img", "picture"), { alt: "", hidden: true });
    loaders.set(node, { picture });
    const buttons = [button("Open a photo", () => chooseFile(node)), button("Paint a mask", () => paintMask(node))];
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
    api.addEventListener("reconnected", () => {
      // A restart empties the temp folder.
      const nodes = [app.rootGraph, ...app.rootGraph.subgraphs.values()].flatMap((graph) => graph.nodes);
      nodes.filter((node) => loaders.has(node)).forEach(refreshSoon);
    });
  },
});
