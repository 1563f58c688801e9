// Adds a menu of example instructions, for the 11 kinds of edit that the model was trained on, and a hint about quotes.
import { app } from "../../scripts/app.js";
import "./advanced.js"; // so that its button comes above this menu
import { addFixedPanel, element } from "./dom.js";
import { isChinese, say } from "./language.js";
import { widgetOf } from "./widgets.js";

const NODES = new Set(["Step1XEditImage", "Step1XEncode", "Step1XReflect", "Step1XDraft", "Step1XLoadFolder"]);
const HINT = 'Put text for the image in "double quotes".';
const [HEIGHT, BOX_HEIGHT, ROW] = [64, 100, 24];
const EXAMPLES = {
  "Add something": ["Add a red kite in the sky on the left.", "在左边的天空中加一只红色的风筝。"],
  "Remove something": ["Remove the lamp post.", "去掉路灯。"],
  "Replace something": ["Replace the mug with a glass of orange juice.", "把杯子换成一杯橙汁。"],
  Background: ["Change the background to a snowy forest.", "把背景换成雪中的森林。"],
  Colour: ["Make the front door dark green.", "把大门改成深绿色。"],
  Material: ["Make the vase out of polished copper.", "把花瓶的材质改成抛光的铜。"],
  Text: ['Change the word "OPEN" on the sign to "CLOSED".', "把招牌上的“营业”改成“休息”。"],
  Motion: ["Make the child wave with her right hand.", "让小孩挥动右手。"],
  Portrait: ["Soften the shadows under his eyes and tidy his hair.", "淡化他的黑眼圈，并整理他的头发。"],
  Style: ["Turn the photo into a watercolour painting.", "把照片变成水彩画。"],
  Tone: ["Give the scene warm evening light.", "让画面呈现温暖的黄昏光线。"],
};
const ALL = new Set(Object.values(EXAMPLES).flat());

function use(node, example) {
  const box = widgetOf(node, "instruction");
  // A template's sample and an earlier example are replaced. Anything that the user typed is kept.
  const isTyped = (line) => !ALL.has(line.trim()) && line.trim() !== node.properties.step1x_sample;
  box.value = `${box.value.split("\n").filter(isTyped).join("\n").trim()}\n${example}`.trim();
  box.callback?.(box.value);
  node.graph?.setDirtyCanvas(true, true);
}

function picker(node) {
  const select = element("select", "picker", new Option(say("Insert an example instruction…"), ""));
  select.setAttribute("aria-label", say("Example instructions"));
  for (const [kind, examples] of Object.entries(EXAMPLES)) {
    const example = examples[isChinese() ? 1 : 0];
    const group = element("optgroup", null, new Option(example, example));
    group.label = say(kind);
    select.append(group);
  }
  select.addEventListener("change", () => {
    if (select.value) use(node, select.value);
    select.value = "";
  });
  return select;
}

app.registerExtension({
  name: "Step1X.Examples",
  nodeCreated(node) {
    if (!NODES.has(node.comfyClass)) return;
    // On the canvas, the many other inputs would squeeze the box to two lines.
    const { options } = widgetOf(node, "instruction");
    options.getMinHeight = () => BOX_HEIGHT;
    if (node.comfyClass === "Step1XReflect") options.getMaxHeight = options.getMinHeight; // its card needs the room
    const panel = element("div", "examples", picker(node), element("div", "footer", say(HINT)));
    addFixedPanel(node, "step1x_examples", panel, () => HEIGHT);
  },
  loadedGraphNode(node) {
    const isLinked = node.inputs?.some((input) => input.name === "instruction" && input.link != null);
    const menu = node.widgets?.find((widget) => widget.name === "step1x_examples");
    if (menu && isLinked) {
      menu.hidden = menu.options.hidden = true;
      Object.assign(widgetOf(node, "instruction").options, { getMinHeight: () => ROW, getMaxHeight: () => ROW });
    }
  },
});
