// Finds and observes the widgets of nodes, also in subgraphs.
import { app } from "../../scripts/app.js";

export function widgetOf(node, name) {
  return node.widgets.find((widget) => widget.name === name);
}

export function allNodes() {
  return [app.rootGraph, ...app.rootGraph.subgraphs.values()].flatMap((graph) => graph.nodes);
}

// A subgraph's node, such as the blueprint's, has its own copy of a promoted widget, and that is the one that runs.
export function promoted(node, name) {
  const link = node.graph?.getLink(node.inputs.find((input) => input.name === name)?.link);
  if (!link?.originIsIoNode) return undefined;
  const host = allNodes().find((each) => each.subgraph === node.graph);
  return host && widgetOf(host, node.graph.inputs[link.origin_slot].name);
}

// Calls the hooks when a property of one object is used. Returns functions that use it without them.
export function observe(object, name, { beforeGet, afterSet }) {
  let owner = object;
  while (owner && !Object.hasOwn(owner, name)) owner = Object.getPrototypeOf(owner);
  const stock = (owner && Object.getOwnPropertyDescriptor(owner, name)) ?? {};
  const get = () => (stock.get ? stock.get.call(object) : stock.value);
  const set = (value) => (stock.set ? stock.set.call(object, value) : (stock.value = value));
  Object.defineProperty(object, name, {
    configurable: true,
    get: () => (beforeGet?.(), get()),
    set(value) {
      set(value);
      afterSet?.(value);
    },
  });
  return { get, set };
}
