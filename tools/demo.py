"""Edit a photo with the miniature through a real ComfyUI server, and write a before-and-after picture."""

import numpy as np
import skimage.data
from PIL import Image, ImageDraw

from step1x_edit import Editor
from step1x_edit.engine.imaging.files import write_photo
from step1x_edit.engine.imaging.photos.photo import Photo
from step1x_edit.engine.releases import MINI
from step1x_edit.workbench.client.install import PACK

INSTRUCTIONS = ("make the red things blue", "make it black and white", "make it night")
OUTPUT = PACK / "output" / "demo.png"


def main() -> None:
    panels = {"before": Image.fromarray(skimage.data.astronaut())}  # NASA's, in the public domain
    print("Starting ComfyUI. The miniature is a small test model, not Step1X-Edit.", flush=True)
    with Editor(MINI.name) as editor:
        for instruction in INSTRUCTIONS:
            print(f"  {instruction}", flush=True)
            panels[f'"{instruction}"'] = editor.edit(panels["before"], instruction, with_mask=False).image
    write_photo(OUTPUT, Photo(np.asarray(side_by_side(panels))))
    print(OUTPUT)


def side_by_side(panels: dict[str, Image.Image], caption_height: int = 44) -> Image.Image:
    width, height = next(iter(panels.values())).size
    sheet = Image.new("RGB", (width * len(panels), height + caption_height), "white")
    for index, (caption, panel) in enumerate(panels.items()):
        sheet.paste(panel, (index * width, caption_height))
        ImageDraw.Draw(sheet).text((index * width + 10, 8), caption, fill="black", font_size=24)
    return sheet


if __name__ == "__main__":
    main()
