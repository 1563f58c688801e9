"""Draw each workflow's thumbnail for the template browser.

A thumbnail shows the workflow's name above a diagram of its nodes, so it cannot be mistaken for the model's output.
"""

import json

from PIL import Image, ImageDraw, ImageFont

from step1x_edit.engine.imaging.files import encoded

_SIDE, _MARGIN, _SCALE = 480, 28, 2


def thumbnail(name: str, text: str) -> bytes:
    workflow, side, margin = json.loads(text), _SIDE * _SCALE, _MARGIN * _SCALE
    draw = ImageDraw.Draw(picture := Image.new("RGB", (side, side), "#1b2430"))
    title = (
        name.removeprefix("step1x_")
        .replace(".app", " as a form")
        .replace("v1_", "v1.")
        .replace("_", " ")
        .capitalize()
        .replace("lora", "LoRA")
        .replace("qwen image edit", "Qwen")
        .replace("flux2 klein", "FLUX.2")
    )
    draw.text((side / 2, side * 0.2), "Step1X-Edit", "#8fb8de", ImageFont.load_default(side / 18), "mm")
    draw.text((side / 2, side * 0.31), title, "white", ImageFont.load_default(side / 10), "mm")
    right, bottom = (max(node["pos"][i] + node["size"][i] for node in workflow["nodes"]) for i in (0, 1))
    scale = min((side - 2 * margin) / right, 0.48 * side / bottom)
    left, top = (side - right * scale) / 2, 0.43 * side
    for node in workflow["nodes"]:
        (x, y), (width, height) = node["pos"], node["size"]
        box = left + x * scale, top + (y - 30) * scale, left + (x + width) * scale, top + (y + height) * scale
        draw.rounded_rectangle(box, 8, "#3f8fd2" if node["type"].startswith("Step1X") else "#3a4656")
    return encoded(picture.reduce(_SCALE), "thumbnail.jpg")
