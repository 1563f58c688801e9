// Adds a menu of example instructions, for the 11 kinds of edit that the model was trained on, and a hint about quotes.
import { app } from "../../scripts/app.js";
import "./advanced.js"; // so that its button comes above this menu
import { addFixedPanel, element } from "./dom.js";
import { say, worded } from "./language.js";
import { widgetOf } from "./widgets.js";

const NODES = new Set(["Step1XEditImage", "Step1XEncode", "Step1XReflect", "Step1XChoose", "Step1XDraft", "Step1XLoadFolder"]);
const [HEIGHT, BOX_HEIGHT, ROW] = [64, 100, 24];
const EXAMPLES = [
  { en: ["Add something", "Add a red kite in the sky on the left."], zh: ["添加物体", "在左边的天空中加一只红色的风筝。"] },
  { en: ["Remove something", "Remove the lamp post."], zh: ["去除物体", "去掉路灯。"] },
  { en: ["Replace something", "Replace the mug with a glass of orange juice."], zh: ["替换物体", "把杯子换成一杯橙汁。"] },
  { en: ["Background", "Change the background to a snowy forest."], zh: ["背景", "把背景换成雪中的森林。"] },
  { en: ["Colour", "Make the front door dark green."], zh: ["颜色", "把大门改成深绿色。"] },
  { en: ["Material", "Make the vase out of polished copper."], zh: ["材质", "把花瓶的材质改成抛光的铜。"] },
  { en: ["Text", 'Change the word "OPEN" on the sign to "CLOSED".'], zh: ["文字", "把招牌上的“营业”改成“休息”。"] },
  { en: ["Motion", "Make the child wave with her right hand."], zh: ["动作", "让小孩挥动右手。"] },
  { en: ["Portrait", "Soften the shadows under his eyes and tidy his hair."], zh: ["人像", "淡化他的黑眼圈，并整理他的头发。"] },
  { en: ["Style", "Turn the photo into a watercolour painting."], zh: ["风格", "把照片变成水彩画。"] },
  { en: ["Tone", "Give the scene warm evening light."], zh: ["色调", "让画面呈现温暖的黄昏光线。"] },
];
const ALL = new Set(EXAMPLES.flatMap(Object.values).map(([, example]) => example));

function use(node, example) {
  const box = widgetOf(node, "instruction");
  // A template's sample and an earlier example are replaced. Anything that the user typed is kept.
  const isTyped = (line) => !ALL.has(line.trim()) && line.trim() !== node.properties.step1x_sample;
  box.value = `${box.value.split("\n").filter(isTyped).join("\n").trim()}\n${example}`.trim();
  box.callback?.(box.value);
  node.graph?.setDirtyCanvas(true, true);
}

function picker(node) {
  const select = element("select", "picker", new Option(say("insertExample"), ""));
  select.setAttribute("aria-label", say("examples"));
  for (const [kind, example] of EXAMPLES.map(worded)) {
    const group = element("optgroup", null, new Option(example, example));
    group.label = kind;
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
    if (["Step1XReflect", "Step1XChoose"].includes(node.comfyClass)) options.getMaxHeight = options.getMinHeight; // its card needs the room
    const panel = element("div", "examples", picker(node), element("div", "footer", say("useQuotes")));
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
