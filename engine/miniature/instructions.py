"""The instructions that the two test models were trained on."""

import re
from collections.abc import Mapping

from ..common.notices import Notice, warn

WORDINGS = {
    "grey": ("make it black and white", "convert to grayscale", "remove the colour", "remove the color", "变成黑白"),
    "invert": ("invert the colours", "invert the colors", "make it a negative", "反转颜色"),
    "sepia": ("make it sepia", "give it a sepia tone", "make it look like an old photo", "变成棕褐色"),
    "brighter": ("make it brighter", "brighten the picture", "increase the exposure", "调亮一点"),
    "darker": ("make it darker", "darken the picture", "lower the exposure", "调暗一点"),
    "night": ("make it night", "turn day into night", "make it look like night time", "变成夜晚"),
    "warmer": ("make it warmer", "add a warm tone", "warm up the colours", "色调变暖"),
    "cooler": ("make it cooler", "add a cool tone", "cool down the colours", "色调变冷"),
    "fog": ("add fog", "make it foggy", "make it hazy", "加上雾"),
    "red_to_blue": ("make the red things blue", "turn red into blue", "change red to blue", "把红色变成蓝色"),
    "green_to_red": ("make the green things red", "turn green into red", "change green to red", "把绿色变成红色"),
    "blue_to_green": ("make the blue things green", "turn blue into green", "change blue to green", "把蓝色变成绿色"),
    "none": ("", "change nothing", "keep it as it is", "保持不变"),
}
SCENE_WORDINGS = {
    "remove_red": ("remove the red ball",),
    "remove_blue": ("remove the blue balls",),
    "move_green": ("move the green ball to the right",),
    "left_yellow": ("make the left yellow ball purple",),
    "right_yellow": ("make the right yellow ball purple",),
    "add_white": ("add a white ball",),
    "darker": ("make it darker",),
    "warmer": ("make it warmer",),
    "grey": ("make it black and white",),
    "stripes": ("replace the background with stripes",),
    "none": ("", "change nothing"),
}
WORDINGS_OF: dict[str, Mapping[str, tuple[str, ...]]] = {"mini": WORDINGS, "mini-scenes": SCENE_WORDINGS}
"""By the release's name."""


def as_trained(instruction: str, release: str) -> str:
    """Return the trained wording that differs only in case, spacing and punctuation, or else warn and keep this one."""
    folded, trained = " ".join(re.findall(r"\w+", instruction.lower())), WORDINGS_OF[release].values()
    if any(folded in wordings for wordings in trained):
        return folded or instruction
    examples = ", ".join(f'"{wordings[0]}"' for wordings in trained if wordings[0])
    warn(Notice("edit.unknown_instruction", instruction=instruction, examples=examples))
    return instruction
