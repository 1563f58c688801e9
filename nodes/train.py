"""Step1X Train LoRA. The training itself is in `workbench/training/lora/`."""

import math
from collections import Counter
from pathlib import Path
from typing import Any

import comfy.model_patcher
import comfy.sd
import folder_paths
from comfy.model_management import throw_exception_if_processing_interrupted as check_cancel
from comfy_api.latest import io

from ..engine.common.errors import Step1XError
from ..engine.common.hashes import short_hash
from ..engine.common.notices import Message, Notice, Words, note
from ..engine.imaging.tensors import to_tensor
from ..model_loaders.listing import known_folders
from ..workbench.runs.names import is_plain
from ..workbench.training.lora.settings import DATASET_KEY, STATE, WORK_KEY, TrainSettings
from .common import CATEGORY, texts_folder
from .editor import live
from .editor.notices import as_output
from .lora import check_stock_loras, stock_loras
from .widgets import widget

_ALWAYS_SHOWN = ("steps", "rank", "alpha", "learning_rate", "size", "batch_size", "seed", "language")
_LOOKS = {"learning_rate": {"round": False}, "seed": {"control_after_generate": False}}
# This is part of the node's fingerprint. It runs again when its file is gone, but not because the file has appeared.
_times_missing = Counter[str]()


def _plain(name: str) -> str:
    return name.strip().removesuffix(".safetensors")


def _output_for(name: str) -> Path:
    return Path(folder_paths.get_output_directory(), "loras", f"{name}.safetensors")


def _datasets() -> dict[str, Path]:
    root = Path(folder_paths.get_input_directory())
    inside = {name: root / name for name in folder_paths.get_input_subfolders()}
    marks = ("dataset.json", "metadata.json", "metadata.jsonl", "metadata.csv", "data/*.parquet")
    found = {name: path for name, path in inside.items() if any(next(path.glob(mark), None) for mark in marks)}
    return found | {path.name: path for path in known_folders(DATASET_KEY)}


def _setting(name: str) -> io.Input:
    place: dict[str, Any] = {"optional": False, "advanced": None} if name in _ALWAYS_SHOWN else {}
    return widget(name, TrainSettings, **place, **_LOOKS.get(name, {}))


def _show(words: Words) -> None:
    live.show(as_output([Message("note", words)]))


class Step1XTrainLoRA(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="Step1XTrainLoRA",
            display_name="Step1X Train LoRA",
            category=CATEGORY,
            description="Trains a LoRA that teaches the model a new edit. Each example is an original image, an "
            "instruction and the wanted result. The LoRA is saved in output/loras. After a cancel or "
            "a crash, run again to resume.",
            is_output_node=True,
            inputs=[
                io.Model.Input(
                    "model",
                    tooltip="Connect the model from Step1X Load Model. Set its precision to int8 or fp8 to train with "
                    "the least memory.",
                ),
                io.Clip.Input(
                    "clip",
                    tooltip="Connect the text encoder from Step1X Load Encoder. It reads each instruction once, and "
                    "is not trained.",
                ),
                io.Vae.Input(
                    "vae",
                    tooltip="Connect the VAE from Step1X Load VAE. It encodes each image once, and is not trained.",
                ),
                io.Combo.Input(
                    "dataset",
                    options=list(_datasets()),
                    tooltip="Choose a folder of examples inside ComfyUI's input folder. Make one with the `step1x "
                    "dataset` command, or use a folder that has a metadata.json. Press R to refresh the list.",
                ),
                io.String.Input(
                    "name",
                    default="my_edit",
                    tooltip="The file name for the LoRA. Use the same name to resume a training, or a new name to "
                    "start again.",
                ),
                *map(_setting, TrainSettings.options()),
            ],
            outputs=[
                io.Model.Output(
                    tooltip="The model with the LoRA applied. Connect it to the sampler, or to another LoRA node."
                ),
                io.Image.Output(
                    display_name="loss",
                    tooltip="A chart of the training error (loss) at each step, and of the loss on held-out examples. "
                    "Both should fall as the LoRA learns. Connect it to Preview Image.",
                ),
                io.Image.Output(
                    display_name="samples",
                    tooltip="Held-out examples, next to the edits that the base model and the LoRA make of them. If "
                    "none are held out, it shows training examples. Connect it to Preview Image.",
                ),
            ],
            hidden=[io.Hidden.dynprompt],
        )

    @classmethod
    def fingerprint_inputs(cls, dataset: str | None = None, name: str | None = None, **_: Any) -> str | float:
        if dataset is None or name is None:  # which another node gives, so there is no telling what has changed
            return math.nan
        if is_plain(name := _plain(name)) and not _output_for(name).is_file():
            _times_missing[name] += 1
        path = _datasets().get(dataset)
        states = (file.stat() for file in (sorted(path.rglob("[!.]*")) if path else ()) if file.is_file())
        return short_hash(
            str(_times_missing[name] + stock_loras.changes()),
            *(f"{each.st_mtime_ns} {each.st_size}" for each in states),
        )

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
        from ..workbench.training.lora.examples import examples_of  # imported late, so ComfyUI starts faster
        from ..workbench.training.lora.loop import train
        from ..workbench.training.triplets.reading import read_triplets, sides_note

        settings, name = TrainSettings.of(given), _plain(name)
        if not is_plain(name):
            raise Step1XError(Notice("training.bad_name", name=name[:100]))
        root, path = Path(folder_paths.get_output_directory()), _datasets().get(dataset)
        is_users_own = path in known_folders(DATASET_KEY)
        if path is None or not (
            is_users_own or path.resolve().is_relative_to(Path(folder_paths.get_input_directory()).resolve())
        ):
            raise Step1XError(Notice("training.no_dataset", name=dataset[:100]))
        output = _output_for(name)
        folder = next(iter(known_folders(WORK_KEY)), root / "step1x_training") / f"{name}.training"
        if output.exists() and not (folder / STATE).is_file():
            raise Step1XError(Notice("training.name_taken", name=output.name))
        check_stock_loras(cls, model)
        examples = examples_of(read_triplets(path, confined=not is_users_own), settings.language, check_cancel)
        if sides := sides_note(path):
            _show(sides)
            note(sides)
        trained = train((model, clip, vae), examples, settings, folder, output, texts_folder(), _show)
        if trained.resumed_at:
            note(
                Notice("training.done_after_resuming", name=output.name, steps=settings.steps, start=trained.resumed_at)
            )
        else:
            note(Notice("training.done", name=output.name, steps=settings.steps))
        ui = {"step1x_loras": [{"filename": output.name, "subfolder": "loras", "type": "output"}]}
        tuned = comfy.sd.load_lora_for_models(model, None, trained.lora, 1.0, 0.0)[0]
        return io.NodeOutput(tuned, to_tensor(trained.plot)[None], to_tensor(trained.samples)[None], ui=ui)
