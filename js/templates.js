// Shows a template's note and titles in ComfyUI's language. Any text that the user has changed is left alone.
import { app } from "../../scripts/app.js";
import { isChinese } from "./language.js";

app.registerExtension({
  name: "Step1X.Templates",
  beforeConfigureGraph(workflow) {
    const pairs = Object.entries(workflow.extra?.step1x_chinese ?? {});
    const table = new Map(isChinese() ? pairs : pairs.map((pair) => pair.toReversed()));
    const notes = (workflow.nodes ?? []).filter((node) => node.type === "MarkdownNote");
    for (const each of [...(workflow.groups ?? []), ...notes]) {
      if (table.has(each.title)) each.title = table.get(each.title);
      if (table.has(each.widgets_values?.[0])) each.widgets_values[0] = table.get(each.widgets_values[0]);
    }
  },
});
