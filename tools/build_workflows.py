"""Generate the template workflows, help pages, translations and node reference from the nodes' schemas.

Run it with `python3 tools/dev.py workflows` after changing a node.
"""

import json
import sys
from typing import Any

from blueprint import NAME, blueprint
from dataset_workflows import dataset_workflows
from editor_format import to_editor_format
from example_inputs import example_inputs
from krita_workflow import krita_workflow
from node_docs import node_docs
from surface import RECORD, breaks, surface
from templates import templates
from thumbnails import thumbnail

from step1x_edit.engine.common import atomic
from step1x_edit.workbench.client.install import PACK, models_folder
from step1x_edit.workbench.client.launch import private_server


def build(schemas: dict[str, Any]) -> dict[str, str]:
    """Return the JSON text of each template, API workflow and blueprint, keyed by its path in the pack."""
    files = {f"workflows/{name}": to_editor_format(workflow, schemas) for name, workflow in templates().items()}
    files |= {f"workflows/api/dataset_{kind}": graph for kind, graph in dataset_workflows().items()}
    files["workflows/krita/step1x_edit"] = krita_workflow()
    files[f"subgraphs/{NAME}"] = blueprint(schemas)
    return {f"{name}.json": json.dumps(each, indent=1, ensure_ascii=False) + "\n" for name, each in files.items()}


def main() -> None:
    with private_server(models_folder(None)) as server:
        schemas = server.request("GET", "/object_info").json()
    for name, data in example_inputs().items():
        if not (file := PACK / "workflows" / "inputs" / name).exists():  # delete one to have it made again
            atomic.write_bytes(file, data)
    for name, text in build(schemas).items():
        atomic.write_bytes(file := PACK / name, text.encode())
        if file.parent.name == "workflows":
            atomic.write_bytes(file.with_suffix(".jpg"), thumbnail(file.stem, text))
    for name, text in node_docs(schemas).items():
        atomic.write_bytes(PACK / name, text.encode())
    if broken := breaks(RECORD.read_text(encoding="utf-8").splitlines(), now := surface(schemas)):
        sys.exit("\n".join(["This would break saved workflows or scripts:", *broken]))
    atomic.write_bytes(RECORD, "".join(f"{line}\n" for line in now).encode())
    print("Wrote workflows/, subgraphs/, js/docs/, locales/, docs/nodes.md and tests/data/surface.txt.")


if __name__ == "__main__":
    main()
