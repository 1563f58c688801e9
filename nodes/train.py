"""The node that trains a LoRA."""

from pathlib import Path
from typing import Any

import comfy.model_patcher
import comfy.sd
import folder_paths
from comfy.model_management import throw_exception_if_processing_interrupted as check_cancel
from comfy_api.latest import io

from ..errors import Step1XError
from ..imaging.tensors import to_tensor
from ..model_loaders.listing import known_folders
from ..runs.names import is_plain
from ..settings import MAX_SEED
from ..training.lora.settings import DATASET_KEY, LANGUAGES, LIMITS, STATE, WORK_KEY, TrainSettings
from . import inputs
from .common import CATEGORY, messages, texts_folder

_TOOLTIPS = {
    "steps": "Raise it and run again to go on from where it ended.",
    "rank": "How much it can learn. The file is about 10 MB for each.",
    "alpha": "Its effect is scaled by alpha / rank.",
    "learning_rate": "Constant, after 20 steps of warming up.",
    "size": "It learns on about size x size pixels. Train at the size at which you will edit.",
    "batch_size": "Triplets in each step. More needs more memory.",
    "save_every": "Steps between the saves from which it can resume.",
    "sample_every": "Steps between sample edits; 0 for only at the end.",
}


def _datasets() -> dict[str, Path]:
    root = Path(folder_paths.get_input_directory())
    inside = {name: root / name for name in folder_paths.get_input_subfolders()}
    marks = ("dataset.json", "metadata.json", "data/*.parquet")
    found = {name: path for name, path in inside.items() if any(next(path.glob(mark), None) for mark in marks)}
    return found | {path.name: path for path in known_folders(DATASET_KEY)}


def _setting(name: str, **options: Any) -> io.Input:
    default, (low, high) = getattr(TrainSettings, name), LIMITS[name]
    kind: Any = io.Int if isinstance(default, int) else io.Float
    return kind.Input(name, default=default, min=low, max=high, tooltip=_TOOLTIPS[name], **options)


class Step1XTrainLoRA(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="Step1XTrainLoRA",
            display_name="Step1X Train LoRA",
            category=CATEGORY,
            description="Teaches the model an edit from (source, instruction, target) triplets. It saves the LoRA in "
            "output/loras, and resumes after a Cancel or a crash.",
            is_output_node=True,
            inputs=[
                io.Model.Input("model", tooltip="In fp8, it needs the least memory."),
                io.Clip.Input("clip", tooltip="Reads each instruction once."),
                io.Vae.Input("vae", tooltip="Encodes each picture once."),
                io.Combo.Input(
                    "dataset",
                    options=list(_datasets()),
                    tooltip="A folder in ComfyUI's input folder, from `step1x dataset` or with a metadata.json.",
                ),
                io.String.Input("name", default="my_edit", tooltip="The LoRA's file name. The same name resumes."),
                _setting("steps"),
                _setting("rank"),
                _setting("alpha", step=0.01),
                _setting("learning_rate", step=1e-7, round=False),
                _setting("size", step=16),
                _setting("batch_size"),
                io.Int.Input(
                    "seed", default=0, min=0, max=MAX_SEED, control_after_generate=False, tooltip="Keep it, to resume."
                ),
                io.Combo.Input(
                    "language", options=list(LANGUAGES), default="both", tooltip="Which instructions to use."
                ),
                _setting("save_every", optional=True, advanced=True),
                _setting("sample_every", optional=True, advanced=True),
                inputs.preamble(),
            ],
            outputs=[
                io.Model.Output(tooltip="The model with the LoRA."),
                io.Image.Output(display_name="loss", tooltip="The loss plot."),
                io.Image.Output(display_name="samples", tooltip="A few of the triplets, with what it makes of them."),
            ],
        )

    @classmethod
    def fingerprint_inputs(cls, dataset: str | None, **_: Any) -> str:
        path = _datasets().get(str(dataset))
        return repr([file.stat().st_mtime_ns for file in sorted(path.glob("*.json*"))]) if path else ""

    @classmethod
    def execute(
        cls,
        model: comfy.model_patcher.ModelPatcher,
        clip: comfy.sd.CLIP,
        vae: comfy.sd.VAE,
        dataset: str,
        name: str,
        **given: Any,
    ) -> io.NodeOutput:
        from ..training.lora.examples import examples_of  # these are slow to import, and seldom used
        from ..training.lora.loop import train
        from ..training.triplets.reading import read_triplets

        settings, name = TrainSettings(**given), name.strip().removesuffix(".safetensors")
        if not is_plain(name):
            raise Step1XError(f"The name {name[:100]!r} cannot be a file's. Use letters, digits, - and _.")
        root, path = Path(folder_paths.get_output_directory()), _datasets().get(dataset)
        is_users_own = path in known_folders(DATASET_KEY)
        if path is None or not (
            is_users_own or path.resolve().is_relative_to(Path(folder_paths.get_input_directory()).resolve())
        ):
            raise Step1XError(
                f"There is no dataset {dataset[:100]!r} in ComfyUI's input folder. Put it there, and press R."
            )
        output = root / "loras" / f"{name}.safetensors"
        folder = next(iter(known_folders(WORK_KEY)), root / "step1x_training") / f"{name}.training"
        if output.exists() and not (folder / STATE).is_file():
            raise Step1XError(f"There is already a LoRA called {output.name} in output/loras. Choose another name.")
        examples = examples_of(read_triplets(path, confined=not is_users_own), settings.language, check_cancel)
        trained = train((model, clip, vae), examples, settings, folder, output, texts_folder())
        resumed = f", resuming at {trained.resumed_at}" * bool(trained.resumed_at)
        ui: dict[str, Any] = messages(trained.warnings, [f"Trained {output.name} for {settings.steps} steps{resumed}."])
        ui["step1x_loras"] = [{"filename": output.name, "subfolder": "loras", "type": "output"}]
        tuned = comfy.sd.load_lora_for_models(model, None, trained.lora, 1.0, 0.0)[0]
        return io.NodeOutput(tuned, to_tensor(trained.plot)[None], to_tensor(trained.samples)[None], ui=ui)
