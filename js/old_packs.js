// ComfyUI puts a replacement node into the graph without telling it, so on the canvas its text box would not appear.
import { app } from "../../scripts/app.js";

app.registerExtension({
  name: "Step1X.OldPacks",
  nodeCreated(node) {
    if (!node.comfyClass?.startsWith("Step1XOld")) return;
    let isTold = false;
    const stock = node.onAdded;
    node.onAdded = function (...given) {
      isTold = true;
      return stock?.apply(this, given);
    };
    requestAnimationFrame(() => node.graph && !isTold && node.onAdded(node.graph));
  },
});
