"""Step1X Load LoRA, and a check that ComfyUI's own LoRA nodes have not silently skipped part of a LoRA."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import comfy.model_patcher
import folder_paths
from comfy_api.latest import io
from comfy_execution.graph_utils import is_link
from comfy_execution.utils import get_executing_context

from ..engine.common.errors import Step1XError
from ..engine.common.notices import Notice, note
from ..engine.common.options import MAX_LORA_STRENGTH
from ..engine.dit.comfy_model import step1x_model
from ..model_loaders.lora.apply import check_stock_lora, is_applied, load_lora
from ..model_loaders.lora.peft_config import config_beside
from .common import CATEGORY
from .inputs import tuned_model
from .replaced_files import LoadedFiles

_NO_LORA = "none"
_STOCK_LOADERS = ("LoraLoader", "LoraLoaderModelOnly")
_loaded = LoadedFiles()
stock_loras = LoadedFiles()
"""The fingerprint of each node that calls `check_stock_loras`."""


def _file(name: object) -> Path | None:
    """Find a LoRA by name. Only names in ComfyUI's list are accepted, so a name cannot reach another folder."""
    listed = {each.replace("\\", "/"): each for each in folder_paths.get_filename_list("loras")}
    known = listed.get(name.replace("\\", "/")) if isinstance(name, str) else None
    path = known and folder_paths.get_full_path("loras", known)
    return Path(path) if path else None


class Step1XLoadLoRA(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="Step1XLoadLoRA",
            display_name="Step1X Load LoRA",
            category=CATEGORY,
            description="Applies a LoRA to a Step1X-Edit model. It reads LoRAs from the official trainer, kohya, "
            "diffusers, PEFT and DiffSynth. A LoRA for another model gives an error, and one that "
            "only partly fits gives a warning.",
            has_intermediate_output=True,  # makes ComfyUI show the warnings again when the node is cached
            inputs=[
                tuned_model(),
                io.Combo.Input(
                    "lora_name",
                    options=[*folder_paths.get_filename_list("loras"), _NO_LORA],
                    tooltip="Choose a LoRA in models/loras. If you have just added it, press R to refresh the list.",
                ),
                io.Float.Input(
                    "strength",
                    default=1.0,
                    min=-MAX_LORA_STRENGTH,
                    max=MAX_LORA_STRENGTH,
                    step=0.01,
                    tooltip="How strongly the LoRA is applied. 1 is the strength that it was trained at, lower values "
                    "weaken it, higher values exaggerate it, and 0 turns it off.",
                ),
            ],
            outputs=[
                io.Model.Output(
                    tooltip="The model with the LoRA applied. Connect it to the sampler, or to another LoRA node."
                )
            ],
        )

    @classmethod
    def fingerprint_inputs(cls, lora_name: str | None, **_: Any) -> int:
        return _loaded.changes(lora_name)

    @classmethod
    def execute(cls, model: comfy.model_patcher.ModelPatcher, lora_name: str, strength: float) -> io.NodeOutput:
        if lora_name == _NO_LORA:
            note(Notice("loras.none_chosen"))
            return io.NodeOutput(model)
        if (file := _file(lora_name)) is None:
            raise Step1XError(Notice("loras.not_found", name=lora_name[:100]))
        _loaded.add(lora_name, filter(None, [file, config_beside(file)]))
        return io.NodeOutput(load_lora(model, file, strength))


def check_stock_loras(node: type[io.ComfyNode], model: comfy.model_patcher.ModelPatcher) -> None:
    """Check the LoRAs that ComfyUI's own LoRA nodes applied to this model.

    Those nodes do not record which layers they skipped, so this finds them in the workflow and reads their files.
    The calling node's schema must include `io.Hidden.dynprompt`.
    """
    step1x_model(model)
    workflow, running = getattr(node.hidden, "dynprompt", None), get_executing_context()
    if workflow is None or running is None:  # called directly from Python, so there is no workflow
        return
    for each in _models_path(workflow, running.node_id):
        inputs = each["inputs"]
        is_loader = each["class_type"] in _STOCK_LOADERS and inputs.get("strength_model") != 0
        if is_loader and (file := _file(inputs.get("lora_name"))):
            stock_loras.add(str(file), [file])
            check_stock_lora(model, file, has_clip="clip" in inputs)
            if stock_loras.changes(str(file)) and not is_applied(model, file):
                raise Step1XError(Notice("loras.stock_uses_old_file", name=file.name))


def _models_path(workflow: Any, node_id: str) -> Iterator[dict[str, Any]]:
    """Yield the nodes upstream along `model` inputs. Stop at Step1X Guidance, which has already checked the rest."""
    while is_link(link := workflow.get_node(node_id)["inputs"].get("model")):
        node_id = link[0]
        if (node := workflow.get_node(node_id))["class_type"] == "Step1XGuidance":
            return
        yield node
