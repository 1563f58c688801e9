"""Judges that run inside ComfyUI. ComfyUI manages their memory, and offloads them when another model needs VRAM."""

from collections.abc import Callable
from functools import partial

import comfy.model_management
import comfy.sd
import torch
from torch import Tensor, nn

from ..engine.encoder.generation import build_chat, generate, head_of
from ..engine.encoder.tokenizer import detokenize
from ..engine.memory.managed_module import Managed, make_castable
from ..engine.scoring.judges.cache import digest
from ..engine.scoring.judges.decoding import TokenChooser, likeliest
from ..engine.scoring.judges.judge import PROTOCOLS, Check, Identity, Question, never_cancel
from ..engine.scoring.judges.local import files_digest
from ..engine.scoring.judges.placement import Ready
from .encoder import FILES

_WORKING_BYTES = 3 * 2**29


def under_comfyui(build: Callable[[torch.dtype], nn.Module]) -> tuple[nn.Module, Ready]:
    device = comfy.model_management.get_torch_device()
    if comfy.model_management.should_use_bf16(device):
        dtype = torch.bfloat16
    else:
        dtype = torch.float16 if comfy.model_management.should_use_fp16(device) else torch.float32
    model = build(dtype)
    make_castable(model)
    return model, partial(Managed(model, device).load, _WORKING_BYTES)


class EncoderJudge:
    """A judge that generates its answers with the loaded encoder, so that no second model is needed."""

    concurrency = 1

    def __init__(self, clip: comfy.sd.CLIP) -> None:
        head_of(clip)
        self._clip, patcher = clip, clip.patcher
        name, precision, files = patcher.get_attachment(FILES) or ("encoder", "", ())
        # Only weights that are unchanged from their files have a fingerprint that lasts across restarts. For any
        # others, use the patch id, which is valid in this process only.
        is_as_filed = files and not (patcher.patches or patcher.injections or patcher.forced_hooks)
        fingerprint = digest(precision, files_digest(*files) if is_as_filed else patcher.patches_uuid)
        self.identity = Identity("encoder", name, PROTOCOLS["qwen"], fingerprint)

    def __repr__(self) -> str:
        return f"<judge {self.identity.model}>"

    def ask(self, question: Question, check: Check = never_cancel) -> str:
        choose = TokenChooser(question.sampling, check)
        chat = build_chat(question.system, question.parts)
        return detokenize(generate(self._clip, chat, question.sampling.max_tokens, choose)).strip()

    def first_words(self, question: Question, check: Check = never_cancel) -> list[tuple[str, float]]:
        found: list[tuple[int, float]] = []

        def record(logits: Tensor) -> int:
            found.extend(likeliest(logits))
            return found[0][0]

        check()
        generate(self._clip, build_chat(question.system, question.parts), 1, record)
        return [(detokenize([token]), probability) for token, probability in found]
