"""Cache the encoder's recent outputs, keyed by the image and the prompts.

ComfyUI runs a node again whenever anything upstream changes. Without this cache, changing a LoRA that comes before the
encode node would run the 7B encoder again for the same result, and swap models on a GPU with little VRAM.
"""

from collections.abc import Sequence

import comfy.sd
from torch import Tensor

from ..common.recent import Recent, contents_of
from .prompt import Prompt
from .read_prompts import Reading, read_prompts

MAX_BYTES = 256 * 2**20

_recent: Recent[list[Reading]] = Recent(MAX_BYTES, lambda readings: sum(each.states.nbytes for each in readings))


def read_cached(clip: comfy.sd.CLIP, picture: Tensor, prompts: Sequence[Prompt], mask_zero: bool) -> list[Reading]:
    patcher = clip.patcher
    if patcher.injections or patcher.forced_hooks:
        # Injections and hooks change the output, and have no id that could go into the cache key.
        return read_prompts(clip, picture, prompts, mask_zero)
    # ComfyUI gives the CLIP a new patch id even if a LoRA has no encoder weights. Ignore the id in that case.
    patches = patcher.patches_uuid if patcher.patches else None
    key = (patches, contents_of(picture), tuple(prompts), mask_zero)
    return _recent.get(clip.cond_stage_model, key, lambda: read_prompts(clip, picture, prompts, mask_zero))
