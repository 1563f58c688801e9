"""Where the files of each release and judge are published, and where they go under ComfyUI's models folder."""

from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from ..common.errors import Step1XError
from ..common.notices import Notice
from ..common.options import CLIP_MODEL, DINO_MODEL
from . import judge_texts, texts


@dataclass(frozen=True)
class HubFile:
    repository: str
    path: str
    folder: str

    @property
    def name(self) -> str:
        return PurePosixPath(self.path).name

    @property
    def url(self) -> str:
        return f"https://huggingface.co/{self.repository}/resolve/main/{self.path}"


@dataclass(frozen=True)
class HubPipeline:
    """A diffusers or transformers repository. The names of its shards can change, so they are looked up on the hub."""

    repository: str
    folder: str = "diffusers"
    contents: tuple[str, ...] = ("model_index.json", "transformer/", "text_encoder/", "vae/")
    """The prefixes of the paths to download. If there are none, only the top-level files are downloaded."""

    def holds(self, path: str) -> bool:
        return path.startswith(self.contents) if self.contents else "/" not in path

    @property
    def name(self) -> str:
        return PurePosixPath(self.repository).name


Item = HubFile | HubPipeline


def converted_name(item: Item, part: str, weight_format: str) -> str:
    """Returns the name of the file that a "model" or an "encoder" gets if it is converted while it is downloaded."""
    stem = item.name.removesuffix(".safetensors") + ("-encoder" if part == "encoder" else "")
    return f"{stem}-{weight_format}.safetensors"


@dataclass(frozen=True)
class Bundle:
    model: Item
    encoder: Item
    vae: Item
    published_texts: tuple[texts.PublishedText, ...]

    @property
    def items(self) -> list[Item]:
        return list(dict.fromkeys([self.model, self.encoder, self.vae]))


@dataclass(frozen=True)
class JudgeBundle:
    model: HubPipeline
    adapter: HubPipeline | None = None
    published_texts: tuple[texts.PublishedText, ...] = ()
    least_transformers: tuple[int, int] = (4, 50)

    @property
    def items(self) -> list[Item]:
        return [self.model, self.adapter] if self.adapter else [self.model]


_ORIGINAL = "stepfun-ai/Step1X-Edit"
FLUX_VAE = HubFile(_ORIGINAL, "vae.safetensors", "vae")
_QWEN = HubFile("Comfy-Org/Qwen-Image_ComfyUI", "split_files/text_encoders/qwen_2.5_vl_7b.safetensors", "text_encoders")
QWEN_FP8 = replace(_QWEN, path="split_files/text_encoders/qwen_2.5_vl_7b_fp8_scaled.safetensors")
SAM3 = HubFile("Comfy-Org/sam3.1", "checkpoints/sam3.1_multiplex_fp16.safetensors", "checkpoints")
_V1_2 = HubPipeline("stepfun-ai/Step1X-Edit-v1p2")

# In order of preference.
BUNDLES = {
    "v1.1": Bundle(
        HubFile(_ORIGINAL, "step1x-edit-v1p1-official.safetensors", "diffusion_models"),
        _QWEN,
        FLUX_VAE,
        (texts.PREAMBLE_V1, texts.TEXT_TO_IMAGE_NEGATIVE),
    ),
    "v1.2": Bundle(_V1_2, _V1_2, _V1_2, (texts.PREAMBLE_V1_2, texts.TEXT_TO_IMAGE_NEGATIVE, judge_texts.THINK.user)),
    "v1.0": Bundle(
        HubFile(_ORIGINAL, "step1x-edit-i1258.safetensors", "diffusion_models"), _QWEN, FLUX_VAE, (texts.PREAMBLE_V1,)
    ),
}
DEFAULT_RELEASE = next(iter(BUNDLES))


JUDGES_FOLDER = "judges"


def _judge(repository: str) -> HubPipeline:
    return HubPipeline(repository, JUDGES_FOLDER, ())


# In order of preference.
JUDGES = {
    bundle.items[-1].name: bundle
    for bundle in (
        JudgeBundle(
            _judge("Qwen/Qwen3-VL-4B-Instruct"),
            _judge("EditScore/EditScore-Qwen3-VL-4B-Instruct"),
            judge_texts.EDITSCORE,
            (4, 57),
        ),
        JudgeBundle(_judge("Qwen/Qwen2.5-VL-7B-Instruct"), _judge("EditScore/EditScore-7B"), judge_texts.EDITSCORE),
        JudgeBundle(_judge("HuggingFaceTB/SmolVLM-256M-Instruct")),
    )
}
DEFAULT_JUDGE = next(iter(JUDGES))

METRICS_FOLDER = "metrics"
OLD_WEIGHTS = "pytorch_model.bin"
"""CLIP and DINO predate safetensors. This file is taken if their repository has nothing newer."""
_METRIC_FILES = ("config.json", "model.safetensors", OLD_WEIGHTS, "tokenizer", "special_tokens", "vocab", "merges")
METRIC_MODELS = {name: HubPipeline(name, METRICS_FOLDER, _METRIC_FILES) for name in (CLIP_MODEL, DINO_MODEL)}


def judge_bundle_for(name: str) -> JudgeBundle:
    if name not in JUDGES:
        raise Step1XError(Notice("downloads.no_such_judge", name=name, choices=", ".join(JUDGES)))
    return JUDGES[name]


def bundle_for(release: str) -> Bundle:
    if release not in BUNDLES:
        raise Step1XError(Notice("downloads.no_such_release", release=release, choices=", ".join(BUNDLES)))
    return BUNDLES[release]
