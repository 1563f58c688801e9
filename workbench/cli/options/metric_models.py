"""The options that choose CLIP and DINO."""

import argparse
import os
from pathlib import Path
from typing import Any

from ....engine.common.options import CLIP_MODEL, DINO_MODEL
from ....engine.hub.catalogue import METRICS_FOLDER
from ....engine.scoring.judges.placement import best_device
from ....engine.scoring.judges.registry import models_in
from ...client.install import data_folder, model_folders
from . import flags

_PUBLISHED = {"clip": CLIP_MODEL, "dino": DINO_MODEL}


def add_options(group: Any, *names: str) -> None:
    for name in names:
        about = f"the {name.upper()} model: a folder, a name in models/metrics or a Hugging Face id"
        group.add_argument(f"--{name}", metavar="FOLDER|ID", help=f"{about}; default: {_PUBLISHED[name]}")
    flags.add(group, ["models_dir"])


def open_model(args: argparse.Namespace, name: str) -> Any:
    from ....engine.scoring.metrics import embeddings  # needs torch, which is slow to import

    kind, published = {"clip": embeddings.Clip, "dino": embeddings.Dino}[name], _PUBLISHED[name]
    models, choice = data_folder(args.models_dir), getattr(args, name) or Path(published).name
    known: dict[str, Any] = {Path(published).name: published, **models_in(model_folders(models, METRICS_FOLDER))}
    folder = Path(os.path.abspath(Path(choice).expanduser()))
    return kind(folder if folder.is_dir() else known.get(choice, choice), best_device(), embeddings.cache_in(models))
