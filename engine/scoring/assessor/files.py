"""Save and load a trained assessor as one safetensors file. It stores the backbone's name, but not its weights."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import safetensors.torch
import torch
from PIL import Image

from ...common import atomic
from ...common.errors import Step1XError
from ...common.notices import Notice
from ...common.version import VERSION
from ..metrics.embeddings import Clip
from .features import picture_tokens, signature, stacked, text_tokens
from .fitting import predict
from .network import Network, Variant

FOLDER = "assessors"
FORMAT_KEY, FORMAT_VERSION = "step1x_assessor", "1"


def save_assessor(file: Path, network: Network, clip: Clip) -> None:
    metadata = {FORMAT_KEY: FORMAT_VERSION, "backbone": clip.name, "backbone_signature": repr(signature(clip))}
    metadata["step1x_version"] = VERSION
    tensors = {key: tensor.cpu().contiguous() for key, tensor in network.state_dict().items()}
    atomic.write_bytes(file, safetensors.torch.save(tensors, metadata))


@dataclass(frozen=True)
class Assessor:
    network: Network
    clip: Clip

    @classmethod
    def load(cls, file: Path, backbone_named: Callable[[str], Clip]) -> "Assessor":
        try:
            with safetensors.safe_open(file, "pt") as opened:
                metadata = opened.metadata()
            if metadata[FORMAT_KEY] != FORMAT_VERSION:
                raise Step1XError(Notice("scoring.newer_assessor", file=file.name))
            tensors, name, theirs = (
                safetensors.torch.load_file(file),
                metadata["backbone"],
                float(metadata["backbone_signature"]),
            )
            network = Network(len(tensors["picture.centre"]), len(tensors["text.centre"]), Variant())
            network.load_state_dict(tensors)
        except (safetensors.SafetensorError, KeyError, TypeError, ValueError, RuntimeError):
            raise Step1XError(Notice("scoring.not_an_assessor", file=file.name)) from None
        clip = backbone_named(name)
        if not math.isclose(signature(clip), theirs, rel_tol=1e-4):
            raise Step1XError(Notice("scoring.other_backbone", file=file.name, name=name))
        return cls(network, clip)

    def score(self, pairs: Sequence[tuple[Image.Image, Image.Image]], instruction: str) -> list[float]:
        """The scores are on the same scale as the opinion scores that the assessor was trained on."""
        text = text_tokens(self.clip, instruction)
        features = stacked([(picture_tokens(self.clip, a), picture_tokens(self.clip, b), text) for a, b in pairs])
        return predict(self.network, features, torch.arange(len(pairs))).tolist()
