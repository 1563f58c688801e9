// Lets Step1X Load Photo upload and show TIFF and HEIC files, and remember the photo that a mask is painted on.
import { app } from "../../scripts/app.js";
import { say } from "./language.js";

const NOT_FOR_BROWSERS = /\.(tiff?|hei[cf])( \[\w+\])?$/i;
const EDITORS_COPY = /(^|\/)clipspace-/;

function widgetOf(node, name) {
  return node.widgets.find((widget) => widget.name === name);
}

function chosen(node) {
  const name = String(widgetOf(node, "image").value ?? "");
  if (!EDITORS_COPY.test(name)) widgetOf(node, "original").value = name;
  if (!NOT_FOR_BROWSERS.test(name) || !node.graph) return;
  const [, subfolder = "", filename, type = "input"] = name.match(/^(?:(.*)\/)?(.*?)(?: \[(\w+)\])?$/);
  const key = node.graph.isRootGraph ? node.id : `${node.graph.id}:${node.id}`;
  // With `preview`, ComfyUI's server converts the file.
  app.nodeOutputs = { ...app.nodeOutputs, [key]: { images: [{ filename, subfolder, type, preview: "jpeg;90" }] } };
  node.graph.setDirtyCanvas(true);
}

// The stock button offers only PNG, JPEG and WebP. Its upload is reused, by pasting the file.
function chooseFile(node) {
  const input = Object.assign(document.createElement("input"), { type: "file", accept: ".tif,.tiff,.heic,.heif" });
  input.onchange = () => node.pasteFiles([...input.files].map((file) => new File([file], file.name, { type: "image/*" })));
  input.click();
}

app.registerExtension({
  name: "Step1X.LoadPhoto",
  nodeCreated(node) {
    if (node.comfyClass !== "Step1XLoadPhoto") return;
    const button = node.addWidget("button", "upload a TIFF or HEIC file", null, () => chooseFile(node), { serialize: false });
    button.serialize = false;
    button.label = say(button.name);
    const image = widgetOf(node, "image");
    const stock = image.callback;
    image.callback = function (...given) {
      stock?.apply(this, given);
      chosen(node);
    };
    requestAnimationFrame(() => chosen(node)); // by then, a workflow that is being opened has set the value
  },
});
