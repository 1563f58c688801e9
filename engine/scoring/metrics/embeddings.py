"""Metrics on CLIP's and DINO's embeddings, with the preprocessing of the code that made the published figures."""

from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from ...common.errors import Step1XError
from ...common.notices import Notice
from ...common.options import CLIP_MODEL, DINO_MODEL
from ..judges.pretrained import Source, load_model, load_processor

_CLIP_COLOURS = (0.48145466, 0.4578275, 0.40821073), (0.26862954, 0.26130258, 0.27577711)
_IMAGENET_COLOURS = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


def cache_in(models_folder: Path) -> Path:
    return models_folder / "step1x_edit" / "hub"


def prepared(picture: Image.Image, short_side: int, crop: int, colours: tuple[tuple[float, ...], ...]) -> Tensor:
    """Matches torchvision's Resize, CenterCrop and Normalize. The models' own processors round differently."""
    width, height = (int(short_side * side / min(picture.size)) for side in picture.size)
    left, top = (round((side - crop) / 2) for side in (width, height))
    seen = picture.convert("RGB").resize((width, height)).crop((left, top, left + crop, top + crop))
    values = (torch.from_numpy(np.array(seen)) / 255 - torch.tensor(colours[0])) / torch.tensor(colours[1])
    return values.movedim(-1, 0)[None]


def cosine(first: Tensor, second: Tensor) -> float:
    return float(torch.cosine_similarity(first.double(), second.double(), dim=-1))


def _is_published(source: Source) -> bool:
    """These two models predate safetensors, so their pickles are allowed. transformers loads only their tensors."""
    return Path(source).name in (Path(CLIP_MODEL).name, Path(DINO_MODEL).name)


class Clip:
    def __init__(
        self,
        source: Source = CLIP_MODEL,
        device: torch.device | str = "cpu",
        cache: Path | None = None,
        offline: bool = False,
    ) -> None:
        self.name, self.source = Path(source).name, source
        self.model = load_model("AutoModel", source, torch.float32, cache, _is_published(source), offline=offline)
        self.model.to(device)
        if (kind := self.model.config.model_type) != "clip":
            raise Step1XError(Notice("scoring.not_clip", source=source, kind=kind, clip_model=CLIP_MODEL))
        self._tokenizer = load_processor("AutoTokenizer", source, cache, offline)

    def pixels(self, picture: Image.Image) -> Tensor:
        side = self.model.config.vision_config.image_size
        return prepared(picture, side, side, _CLIP_COLOURS).to(self.model.device)

    def tokens(self, text: str) -> Tensor:
        """Token ids, truncated to CLIP's limit of 77."""
        most = self.model.config.text_config.max_position_embeddings
        ids = self._tokenizer([text], truncation=True, max_length=most, return_tensors="pt")["input_ids"]
        return ids.to(self.model.device)

    @torch.inference_mode()
    def of_picture(self, picture: Image.Image) -> Tensor:
        return self.model.visual_projection(self.model.vision_model(self.pixels(picture)).pooler_output)[0].cpu()

    @torch.inference_mode()
    def of_text(self, text: str) -> Tensor:
        return self.model.text_projection(self.model.text_model(self.tokens(text)).pooler_output)[0].cpu()

    def clip_i(self, edit: Image.Image, reference: Image.Image) -> float:
        return cosine(self.of_picture(edit), self.of_picture(reference))

    def clip_t(self, edit: Image.Image, caption: str) -> float:
        """`caption` describes the desired image. It is not the instruction."""
        return cosine(self.of_picture(edit), self.of_text(caption))

    def style_score(self, edit: Image.Image, style: str) -> float:
        """I2EBench's style score, which is CLIP's logit."""
        return 100 * self.clip_t(edit, style)


class Dino:
    def __init__(
        self,
        source: Source = DINO_MODEL,
        device: torch.device | str = "cpu",
        cache: Path | None = None,
        offline: bool = False,
    ) -> None:
        self.name, self.source = Path(source).name, source
        self.model = load_model("AutoModel", source, torch.float32, cache, _is_published(source), "pooler.", offline)
        self.model.to(device)
        if not (kind := self.model.config.model_type).startswith(("vit", "dino")):
            raise Step1XError(Notice("scoring.not_dino", source=source, kind=kind, dino_model=DINO_MODEL))

    @torch.inference_mode()
    def tokens_of(self, picture: Image.Image) -> Tensor:
        """The class token, and then the patches."""
        return (
            self.model(prepared(picture, 256, 224, _IMAGENET_COLOURS).to(self.model.device)).last_hidden_state[0].cpu()
        )

    def similarity(self, edit: Image.Image, reference: Image.Image) -> float:
        return cosine(self.tokens_of(edit)[0], self.tokens_of(reference)[0])
