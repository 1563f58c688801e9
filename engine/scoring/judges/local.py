"""A judge that runs a vision-language model on this machine, with transformers."""

from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from ...common.errors import Step1XError
from ...common.hashes import weights_glance
from ...common.notices import Notice
from .adapters import merge_adapter
from .cache import digest
from .decoding import TokenChooser, likeliest
from .judge import PROTOCOLS, Check, Identity, Question, never_cancel
from .placement import Placer, Ready
from .pretrained import load_model, load_processor
from .settings import LocalSettings
from .templates import without_tokens


def files_digest(*paths: Path) -> str:
    """Hashes only names, sizes and modification times: reading the files would take longer than the cache saves."""
    files = [file for path in paths for file in (sorted(path.iterdir()) if path.is_dir() else [path])]
    return digest([(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files if file.is_file()])


def _protocol_for(model: str) -> str:
    return "qwen" if "editscore" not in model else "editscore-qwen3" if "qwen3" in model else "editscore"


class LocalJudge:
    concurrency = 1

    def __init__(self, settings: LocalSettings, placer: Placer) -> None:
        folders = [folder for folder in (settings.path, settings.adapter) if folder]
        for folder in folders:
            if not folder.is_dir():
                raise Step1XError(Notice("judges.no_folder", judge=settings.name, folder=folder))
        self._settings, self._placer = settings, placer
        model = " + ".join(folder.name for folder in folders)
        manner = PROTOCOLS[settings.protocol or _protocol_for(model.lower())]
        self.identity = Identity(settings.name, model, manner, files_digest(*folders), weights_glance(*folders))

    def __repr__(self) -> str:
        return f"<judge {self.identity.name}>"

    @cached_property
    def _processor(self) -> Any:
        processor = load_processor("AutoProcessor", self._settings.path)
        if not (hasattr(processor, "image_processor") and getattr(processor, "chat_template", None)):
            raise Step1XError(Notice("judges.takes_no_images", folder=self._settings.path))
        if hasattr(processor.image_processor, "do_image_splitting"):
            # SmolVLM would enlarge each image to 2048 pixels and read it as 17 tiles, which adds no detail.
            processor.image_processor.do_image_splitting = False
        return processor

    @cached_property
    def _model(self) -> tuple[Any, Ready]:
        def build(dtype: torch.dtype) -> torch.nn.Module:
            model = load_model("AutoModelForImageTextToText", self._settings.path, dtype)
            if self._settings.adapter:
                merge_adapter(model, self._settings.adapter)
            return model

        return self._placer(build)

    def ask(self, question: Question, check: Check = never_cancel) -> str:
        choose = TokenChooser(question.sampling, check)

        def force_choice(_: Tensor, scores: Tensor) -> Tensor:
            chosen = torch.full_like(scores, -torch.inf)
            chosen[0, choose(scores[0])] = 0
            return chosen

        tokenizer, (prompt, tokens) = self._processor.tokenizer, self._generate(question, force_choice)
        # A reasoning model's chat template ends with <think>. Restore it, so that reasoning that was cut off before
        # </think> is not mistaken for the answer.
        opening = "<think>" if tokenizer.decode(prompt[-4:]).rstrip().endswith("<think>") else ""
        return opening + str(tokenizer.decode(tokens, skip_special_tokens=True)).strip()

    def first_words(self, question: Question, check: Check = never_cancel) -> list[tuple[str, float]]:
        found: list[tuple[int, float]] = []

        def record(_: Tensor, scores: Tensor) -> Tensor:
            found.extend(likeliest(scores[0]))
            return scores

        check()
        self._generate(question, record, max_new_tokens=1, repetition_penalty=1.0)
        return [(self._processor.tokenizer.decode([token]), probability) for token, probability in found]

    @torch.inference_mode()
    def _generate(self, question: Question, step: Any, **options: Any) -> tuple[Tensor, Tensor]:
        from transformers import LogitsProcessorList

        inputs = self._inputs(question)
        model, ready = self._model
        inputs = inputs.to(ready(), dtype=model.dtype)
        greedy = {"do_sample": False, "num_beams": 1, "max_new_tokens": question.sampling.max_tokens}
        output = model.generate(
            **inputs, logits_processor=LogitsProcessorList([_refuse_nan, step]), **(greedy | options)
        )
        return inputs["input_ids"][0], output[0, inputs["input_ids"].shape[1] :]

    def _inputs(self, question: Question) -> Any:
        controls = self._processor.tokenizer.get_added_vocab()
        content = [
            {"type": "text", "text": without_tokens(part, controls)} if isinstance(part, str) else {"type": "image"}
            for part in question.parts
        ]
        messages = [{"role": "user", "content": content}]
        if question.system:
            messages.insert(0, {"role": "system", "content": [{"type": "text", "text": question.system}]})
        text = self._processor.apply_chat_template(messages, tokenize=False, add_generation_prompt=True)
        # If the chat template has already added the BOS token, do not add a second one.
        opening = self._processor.tokenizer.bos_token
        options = {"add_special_tokens": False} if opening and text.startswith(opening) else {}
        return self._processor(text=[text], images=question.pictures or None, return_tensors="pt", **options)


def _refuse_nan(_: Tensor, scores: Tensor) -> Tensor:
    if scores.isnan().any():
        raise Step1XError(Notice("judges.nan"))
    return scores
