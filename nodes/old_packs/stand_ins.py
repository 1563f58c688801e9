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
from ...engine.common.notices import Notice, note
from ...engine.common.options import EditOptions
from ...engine.edit import edit
from ...engine.hub.catalogue import BUNDLES
from ...engine.pipeline.job import Job
from ...engine.releases import BUILT_IN, RELEASES, V1_0, V1_1, Release
from ...model_loaders.lora.apply import load_lora
from ...model_loaders.parts import PARTS
from ...model_loaders.release.finding import is_usable, release_of
from .. import inputs
from ..common import CATEGORY, texts_folder
from ..editing.sampling import sampler_speed
from ..photos.upstream import check_loaders
from ..release import LoadedRelease, load_release, loaded_releases, shelves_for
from ..widgets import required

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
    seed = required("seed", control_after_generate=io.ControlAfterGenerate.fixed)  # a replacement cannot carry it over
    cfg = required("cfg", min=0.0, max=100.0)  # the older packs' range
    image = io.Image.Input("image", tooltip="The image to edit, or a batch of images.")
    return [image, inputs.instruction(), seed, required("steps"), cfg, required("size")]


def _load(model_name: str, vae_name: str, encoder_name: str) -> LoadedRelease:
    if model_name in BUILT_IN:
        return load_release(RELEASES[model_name], "auto")
    names = {"model": model_name, "encoder": encoder_name, "vae": vae_name}
    given = {part: path for part, name in names.items() if (path := _named(part, name))}
    release = _release(model_name, given.get("model"))
    if absent := ", ".join(f"{name[:100]!r}" for part, name in names.items() if part not in given):
        note(Notice("edit.old_files_not_found", names=absent))
    return load_release(release, "auto", given)


def _with_lora(loaded: LoadedRelease, name: str) -> LoadedRelease:
    """The old node held a path on its author's computer, so only the file's name counts."""
    wanted = PureWindowsPath(name).name
    known = next((each for each in folder_paths.get_filename_list("loras") if Path(each).name == wanted), None)
    if known is None:
        raise Step1XError(Notice("edit.old_lora_not_found", name=wanted[:100]))
    file = Path(folder_paths.get_full_path_or_raise("loras", known))
    loaded_releases.add(known, [file])
    return replace(loaded, model=load_lora(loaded.model, file))


def _named(part: str, name: str) -> Path | None:
    """Names such as vae.safetensors are common, so another model's file of that name is passed over."""
    wanted, kind = name.replace("\\", "/"), PARTS[part]
    found = [(path.relative_to(root).as_posix(), path) for _, root, path in shelves_for("auto").checkpoints(kind)]
    paths = [
        path for _, path in sorted(found, key=lambda each: each[0] != wanted) if path.name == wanted.rpartition("/")[2]
    ]
    # A model that cannot be used is still returned, so that the error says what is wrong with it.
    return next((path for path in paths if is_usable(path, kind)), paths[0] if paths and part == "model" else None)


def _release(model_name: str, path: Path | None) -> Release:
    if path:
        return release_of(path)
    for pattern, release in _PUBLISHED.items():
        if re.search(pattern, model_name.lower()):
            return release
    raise Step1XError(Notice("edit.old_model_not_found", name=model_name[:100], published=BUNDLES["v1.1"].model.name))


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
                required("negative"),
                sampler_speed(),
            ],
            outputs=[inputs.image_output()],
            hidden=[io.Hidden.dynprompt],
        )

    @classmethod
    def execute(cls, bundle: LoadedRelease, image: Tensor, instruction: str, **widgets: Any) -> io.NodeOutput:
        check_loaders(cls, "image")
        options = EditOptions(**widgets)  # as they are, because here a cfg of 0 or of 100 means just that
        return io.NodeOutput(
            edit(Job(bundle.model, bundle.clip, bundle.vae, texts_folder(), image, instruction, options)).images
        )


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
