"""I2EBench's 16 dimensions, and how its rows and folders are named."""

from typing import Any

QUESTIONS = ("Counting", "DirectionPerception", "ObjectRemoval", "Replacement", "BGReplacement", "ColorAlteration")
STYLE, REGION = "StyleAlteration", "RegionAccuracy"
HIGH_LEVEL = (*QUESTIONS, STYLE, REGION)
LOW_LEVEL = (
    "Deblurring",
    "HazeRemoval",
    "Lowlight",
    "NoiseRemoval",
    "RainRemoval",
    "ShadowRemoval",
    "SnowRemoval",
    "WatermarkRemoval",
)
DIMENSIONS = (*HIGH_LEVEL, *LOW_LEVEL)
SUFFIXES = {"original": "_ori", "diverse": ""}
"""The suffix of the official folder names for each wording. Note that the diverse wording has none."""


def identity(fields: dict[str, Any]) -> str:
    """A row's id. It uses the image's file name, because the rows have been renumbered since the paper."""
    return f"{fields['instructions']}/{fields['category']}/{fields['key']}"
