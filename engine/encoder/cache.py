"""Remember recent encodings by content.

ComfyUI re-runs a node whenever anything upstream changes, so a LoRA placed before the encode node
would cost a 7B pass, and a model swap on a small card, for the same answer.
"""

import hashlib
from collections import OrderedDict
from collections.abc import Hashable, Sequence
from weakref import WeakKeyDictionary

import comfy.sd
from torch import Tensor, nn

from .encoder import Reading, read_prompts
from .prompt import Prompt

MAX_BYTES = 256 * 2**20

_recent: WeakKeyDictionary[nn.Module, OrderedDict[Hashable, list[Reading]]] = WeakKeyDictionary()


def read_cached(clip: comfy.sd.CLIP, picture: Tensor, prompts: Sequence[Prompt], mask_zero: bool) -> list[Reading]:
    patcher = clip.patcher
    if patcher.injections or patcher.forced_hooks:
        return read_prompts(clip, picture, prompts, mask_zero)  # these have no identity to key on
    # A LoRA without encoder weights still gives the CLIP a new patch id.
    patches = patcher.patches_uuid if patcher.patches else None
    key = (patches, hashlib.sha256(picture.numpy().tobytes()).digest(), tuple(prompts), mask_zero)
    recent = _recent.setdefault(clip.cond_stage_model, OrderedDict())
    readings = recent.pop(key, None) or read_prompts(clip, picture, prompts, mask_zero)
    recent[key] = readings
    while sum(reading.states.nbytes for entry in recent.values() for reading in entry) > MAX_BYTES:
        recent.popitem(last=False)
    return readings
