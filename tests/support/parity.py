"""The parity cases, and the small weights that they were made with. See data/parity/README.md."""

import json
import math
import zlib
from functools import cache
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from safetensors.torch import load_file

from step1x_edit.engine.common.options import EditOptions
from step1x_edit.engine.imaging.tensors import to_tensor
from step1x_edit.engine.pipeline.encode import encode_edit

DATA = Path(__file__).parent.parent / "data"
PARITY = DATA / "parity"
TOLERANCE = 2e-4
CASES = {case["name"]: case for case in json.loads((PARITY / "cases.json").read_bytes())}


def preamble(version):
    return "Stand-in" + " word" * (71 if version == "v1.2" else 198) + "\nUser Prompt:"


def file_name(version):
    return version.replace(".", "p") + ".safetensors"


def expected(case):
    return load_file(PARITY / f"{case['name']}.safetensors")


def source(case):
    return to_tensor(Image.open(PARITY / case["source"]).convert("RGB"))[None] if case["source"] else None


def encoded(model, clip, case, texts_folder):
    canvas = (0, 0) if case["source"] else (case["width"], case["height"])
    options = EditOptions(
        size=case["size_level"] or 1024,
        negative=case["negative"],
        apostrophe_as_letter=False,
        preamble=preamble(case["version"]),
    )
    return encode_edit(model, clip, source(case), case["instruction"], options, texts_folder, canvas=canvas)


def error(actual, wanted):
    assert actual.numel() == wanted.numel(), (actual.shape, wanted.shape)
    return ((actual.flatten().double() - wanted.flatten().double()).norm() / wanted.double().norm()).item()


def weights(name):
    """`name` is v1p0, v1p1, v1p2, encoder or vae."""
    return dict(_weights(name))


@cache
def _weights(name):
    shapes = json.loads((PARITY / f"shapes_{name}.json").read_bytes())
    return {key: draw(key, shape) for key, shape in shapes.items()}


def draw(key, shape):
    n = np.random.RandomState(zlib.crc32(f"public/{key}".encode())).standard_normal(shape)
    if key.endswith("scale_factor"):
        values = -0.5 + 0.1 * n
    elif key.endswith("embed_tokens.weight"):
        values = n
    elif len(shape) > 1:
        values = (8 if key == "final_layer.linear.weight" else 1) * n / math.sqrt(math.prod(shape[1:]))
    else:
        values = {"scale": 1.5, "weight": 1}.get(key.rpartition(".")[2], 0) + 0.1 * n
    return torch.from_numpy(np.asarray(values, dtype=np.float32)).bfloat16()


def manifest(name):
    """A full-size checkpoint on the meta device."""
    shapes = json.loads((DATA / "manifests" / f"manifest_{name}.json").read_bytes())
    return {key: torch.empty(shape, dtype=torch.bfloat16, device="meta") for key, shape in shapes.items()}
