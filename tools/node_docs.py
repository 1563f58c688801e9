"""Generate the nodes' help pages, their Chinese translations and docs/nodes.md from the nodes' schemas."""

import json
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

_WORDS = {"en": ("Inputs", "Outputs", "default", "optional"), "zh": ("输入", "输出", "默认", "可选")}


@dataclass(frozen=True)
class Socket:
    name: str
    kind: str
    tooltip: str
    default: str = ""
    is_optional: bool = False
    label: str = ""


def _sockets(schema: dict[str, Any]) -> tuple[list[Socket], list[Socket]]:
    inputs = [
        Socket(
            name,
            kind,
            options["tooltip"],
            str(options.get("default", "")),
            section == "optional",
            options.get("display_name", name),
        )
        for section in ("required", "optional")
        for name, (kind, options) in schema["input"].get(section, {}).items()
    ]
    return inputs, list(map(Socket, schema["output_name"], schema["output"], schema["output_tooltips"]))


def _plain(text: str) -> str:
    return text.replace("__", r"\_\_")


def _page(schema: dict[str, Any], language: str, say: Callable[[str], str], level: str = "#") -> str:
    """Write one node's help page. It uses lists, because ComfyUI's help panel is too narrow for a table."""
    *headings, default, optional = _WORDS[language]
    lines = [f"{level} {say(schema['display_name'])}", "", say(schema["description"]), ""]
    for heading, sockets in zip(headings, _sockets(schema), strict=True):
        lines += [f"{level}# {heading}", ""]
        for each in sockets:
            facts = [each.kind, optional * each.is_optional, each.default and f"{default} {each.default}"]
            lines.append(f"- **{say(each.name)}** ({', '.join(filter(None, facts))}): {_plain(say(each.tooltip))}")
        lines.append("")
    return "\n".join(lines)


def _definition(schema: dict[str, Any], say: Callable[[str], str]) -> dict[str, Any]:
    inputs, outputs = _sockets(schema)
    return {
        "display_name": say(schema["display_name"]),
        "description": say(schema["description"]),
        "inputs": {each.name: {"name": say(each.label), "tooltip": say(each.tooltip)} for each in inputs},
        "outputs": {str(n): {"name": say(each.name), "tooltip": say(each.tooltip)} for n, each in enumerate(outputs)},
    }


def node_docs(schemas: dict[str, Any]) -> dict[str, str]:
    """Return each file's text, keyed by its path in the pack. The schemas are English, so that needs no locale file."""
    ours = {name: schema for name, schema in schemas.items() if name.startswith("Step1X")}
    table = yaml.safe_load(Path(__file__).with_name("chinese.yaml").read_bytes())
    chinese, used = table["names"] | table["texts"], set()

    def in_chinese(text: str) -> str:
        used.add(text)
        return str(chinese.get(text))

    # ComfyUI shows NODE.md in any language that has no page of its own.
    files = {f"js/docs/{name}.md": _page(schema, "en", str) for name, schema in ours.items()}
    files |= {f"js/docs/{name}/zh.md": _page(schema, "zh", in_chinese) for name, schema in ours.items()}
    definitions = {name: _definition(schema, in_chinese) for name, schema in ours.items()}
    files["locales/zh/nodeDefs.json"] = json.dumps(definitions, indent=1, ensure_ascii=False) + "\n"
    if used != chinese.keys():
        sys.exit(
            f"In tools/chinese.yaml, add {sorted(used - chinese.keys())} and remove {sorted(chinese.keys() - used)}."
        )
    pages = (_page(schema, "en", str, "##").replace("\n\n", f"\n\n`{name}`. ", 1) for name, schema in ours.items())
    head = (
        "# Nodes\n\nThis page lists every node with its inputs and outputs. ComfyUI shows the same text as tooltips.\n"
        "It is generated: to change it, edit the node in `nodes/` and run `python3 tools/dev.py workflows`.\n"
    )
    return files | {"docs/nodes.md": "\n".join([head, *pages])}
