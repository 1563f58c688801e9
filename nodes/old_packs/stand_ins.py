"""The nodes that take the place of the older Step1X-Edit packs' nodes. `replacements.py` says which replaces which.

File names are text instead of lists, because a shared workflow names files that the user seldom has. A name is only
ever looked up among the files in ComfyUI's model folders.
"""

import re
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from typing import Any

import folder_paths
from comfy_api.latest import io
from comfy_execution.graph_utils import GraphBuilder
from torch import Tensor

from ...engine.common.errors import Step1XError
from ...engine.hub.catalogue import BUNDLES
from ...engine.pipeline.encode import EditRequest
from ...engine.pipeline.whole_edit import WholeEdit
from ...engine.releases import BUILT_IN, RELEASES, V1_0, V1_1, Release
from ...model_loaders.lora.apply import load_lora
from ...model_loaders.parts import PARTS
from ...model_loaders.release.finding import is_usable, release_of
from .. import inputs
from ..common import CATEGORY, messages, texts_folder
from ..photos.upstream import check_loaders
from ..release import LoadedRelease, load_release, loaded_releases, shelves_for

_CATEGORY = f"{CATEGORY}/other packs"
_Bundle = io.Custom("STEP1X_MODEL_BUNDLE")
_PUBLISHED = {"v1p1": V1_1, "i1258|^step1x-edit(-fp8)?$": V1_0}


def _file_inputs() -> list[io.Input]:
    return [
        io.String.Input(
            "model_name",
            default=BUNDLES["v1.0"].model.name,
            tooltip="The name of the model's file, or 'mini' for the test model. If you do not have a published file, "
            "the same version is found under another name, or you are asked whether to download it.",
        ),
        io.String.Input(
            "vae_name",
            default="vae.safetensors",
            tooltip="The name of the VAE's file. If you do not have it, the usual VAE is used.",
        ),
        io.String.Input(
            "encoder_name",
            default="Qwen2.5-VL-7B-Instruct",
            tooltip="The name of the text encoder's file or folder. If you do not have it, the usual encoder is used.",
        ),
        io.String.Input(
            "lora_name",
            default="",
            optional=True,
            tooltip="The name of a LoRA's file in models/loras. Leave it empty to use none.",
        ),
    ]


def _edit_inputs() -> list[io.Input]:
    seed, cfg = inputs.seed(), inputs.cfg()
    seed.control_after_generate = io.ControlAfterGenerate.fixed  # a replacement cannot carry this setting over
    cfg.min, cfg.max = 0.0, 100.0  # the older packs' range
    image = io.Image.Input("image", tooltip="The image to edit, or a batch of images.")
    return [image, inputs.instruction(), seed, inputs.steps(), cfg, inputs.size()]


def _load(model_name: str, vae_name: str, encoder_name: str) -> LoadedRelease:
    if model_name in BUILT_IN:
        return load_release(RELEASES[model_name], "auto")
    names = {"model": model_name, "encoder": encoder_name, "vae": vae_name}
    given = {part: path for part, name in names.items() if (path := _named(part, name))}
    loaded = load_release(_release(model_name, given.get("model")), "auto", given)
    absent = ", ".join(f"{name[:100]!r}" for part, name in names.items() if part not in given)
    return replace(loaded, notes=[f"Not found: {absent}. These are used instead."] * bool(absent) + loaded.notes)


def _with_lora(loaded: LoadedRelease, name: str) -> LoadedRelease:
    """The old node held a path on its author's computer, so only the file's name counts."""
    wanted = PureWindowsPath(name).name
    known = next((each for each in folder_paths.get_filename_list("loras") if Path(each).name == wanted), None)
    if known is None:
        raise Step1XError(f"There is no {wanted[:100]!r} in models/loras. Put it there, or empty lora_name.")
    file = Path(folder_paths.get_full_path_or_raise("loras", known))
    loaded_releases.add(known, [file])
    model, warnings = load_lora(loaded.model, file)
    return replace(loaded, model=model, warnings=loaded.warnings + warnings)


def _named(part: str, name: str) -> Path | None:
    """Names such as vae.safetensors are common, so another model's file of that name is passed over."""
    wanted, kind = name.replace("\\", "/"), PARTS[part]
    namesakes = [each for each in shelves_for("auto").checkpoints(kind) if each[1].name == wanted.rpartition("/")[2]]
    paths = [path for _, path in sorted(namesakes, key=lambda each: each[0] != wanted)]
    # A model that cannot be used is still returned, so that the error says what is wrong with it.
    return next((path for path in paths if is_usable(path, kind)), paths[0] if paths and part == "model" else None)


def _release(model_name: str, path: Path | None) -> Release:
    if path:
        return release_of(path)
    for pattern, release in _PUBLISHED.items():
        if re.search(pattern, model_name.lower()):
            return release
    raise Step1XError(
        f"There is no model {model_name[:100]!r} in ComfyUI's model folders. Put it in models/diffusion_models, or "
        f"set model_name to {BUNDLES['v1.1'].model.name} to use the published one."
    )


class Step1XOldLoader(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="Step1XOldLoader",
            display_name="Step1X Model Loader (older packs)",
            category=_CATEGORY,
            description="Takes the place of another pack's Step1X-Edit loader, so that its workflows run. The "
            "precision and offloading are chosen for you. In a new workflow, use Step1X Load Release.",
            is_deprecated=True,  # hides it from the node search
            has_intermediate_output=True,
            inputs=_file_inputs(),
            outputs=[_Bundle.Output(display_name="bundle", tooltip="The model, the text encoder and the VAE.")],
        )

    @classmethod
    def fingerprint_inputs(cls, **_: Any) -> int:
        return loaded_releases.changes()

    @classmethod
    def execute(cls, model_name: str, vae_name: str, encoder_name: str, lora_name: str = "") -> io.NodeOutput:
        loaded = _load(model_name, vae_name, encoder_name)
        if lora_name.strip():
            loaded = _with_lora(loaded, lora_name.strip())
        return io.NodeOutput(loaded, ui=loaded.ui())


class Step1XOldGenerate(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="Step1XOldGenerate",
            display_name="Step1X Generate (older packs)",
            category=_CATEGORY,
            description="Takes the place of another pack's Step1X-Edit Generate node, so that its workflows run. In a "
            "new workflow, use Step1X Edit Image.",
            is_deprecated=True,
            has_intermediate_output=True,
            inputs=[
                _Bundle.Input("bundle", tooltip="The model, the text encoder and the VAE."),
                *_edit_inputs(),
                inputs.negative(),
                inputs.speed(),
            ],
            outputs=[inputs.image_output()],
            hidden=[io.Hidden.dynprompt],
        )

    @classmethod
    def execute(
        cls,
        bundle: LoadedRelease,
        image: Tensor,
        instruction: str,
        seed: int,
        negative: str,
        size: int,
        **sampling: Any,
    ) -> io.NodeOutput:
        request, warnings = EditRequest(instruction, negative, size), check_loaders(cls, "image")
        editor = WholeEdit(bundle.model, bundle.clip, bundle.vae, request, texts_folder(), **sampling)
        results = editor(image, instruction, seed, warnings.append)
        return io.NodeOutput(results.images, ui=messages([*warnings, *results.warnings], results.notes))


class Step1XOldAllInOne(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="Step1XOldAllInOne",
            display_name="Step1X Edit (older packs)",
            category=_CATEGORY,
            description="Takes the place of another pack's node that both loads Step1X-Edit and edits, so that its "
            "workflows run. In a new workflow, use Step1X Load Release and Step1X Edit Image.",
            is_deprecated=True,
            has_intermediate_output=True,
            enable_expand=True,
            inputs=[*_edit_inputs(), *_file_inputs()],
            outputs=[inputs.image_output()],
        )

    @classmethod
    def fingerprint_inputs(cls, **_: Any) -> int:
        return loaded_releases.changes()

    @classmethod
    def execute(
        cls, model_name: str, vae_name: str, encoder_name: str, lora_name: str = "", **settings: Any
    ) -> io.NodeOutput:
        """Expand into the other two nodes, so that ComfyUI keeps the models loaded when only a setting changes."""
        graph = GraphBuilder()
        files = {"model_name": model_name, "vae_name": vae_name, "encoder_name": encoder_name, "lora_name": lora_name}
        loader = graph.node("Step1XOldLoader", **files)
        generate = graph.node("Step1XOldGenerate", bundle=loader.out(0), negative="", **settings)
        return io.NodeOutput(generate.out(0), expand=graph.finalize())
