"""Small datasets, written by `datasets` itself in the forms in which the benchmarks are published."""

import hashlib
import json
from functools import cache, cached_property

import numpy as np
from PIL import Image, ImageEnhance, ImageOps

from step1x_edit.workbench.benchmarks.gedit.dataset import GROUPS
from step1x_edit.workbench.benchmarks.humanedit.dataset import TYPES
from step1x_edit.workbench.benchmarks.i2ebench.dataset import DIMENSIONS, LOW_LEVEL, QUESTIONS
from support.photos import photo

MARKUP = '=1+1 <script>window.hacked=1</script><img src=x onerror="window.hacked=1"> {{ 7*7 }}'
MINI = ["--model", "mini", "--size", "64", "--steps", "2"]


_decoded_once = cache(photo)


def picture(number, size=(96, 64)):
    return _decoded_once(["coffee", "chelsea", "astronaut"][number % 3], tuple(size)).rotate(
        7 * number, fillcolor=(90, 120, 150)
    )


def save(image, file):
    file.parent.mkdir(parents=True, exist_ok=True)
    image.save(file)


def key(number):
    return hashlib.sha256(str(number).encode()).hexdigest()[:32]


def gedit_row(number, group, language, own_key=None, instruction=None):
    return {
        "task_type": group,
        "key": own_key or key(number),
        "instruction": instruction or {"en": "make it brighter ", "cn": "调暗一点"}[language],
        "instruction_language": language,
        "input_image": picture(number, (48, 32)),
        "input_image_raw": picture(number),
        "Intersection_exist": number < len(GROUPS),
    }


def _dataset(rows):
    import datasets  # here, so that the GPU tests' offline bundle need not carry it

    datasets.disable_progress_bars()
    return datasets.Dataset.from_list(rows)


def save_gedit(rows, folder, shards=1):
    _dataset(rows).save_to_disk(folder, num_shards=shards)
    return folder


class Published:
    def __init__(self, root):
        self.root = root

    @cached_property
    def gedit(self):
        """Each group in both languages, and one more row whose key is also in another group."""
        rows = [gedit_row(n, group, language) for language in ("en", "cn") for n, group in enumerate(GROUPS)]
        rows.append(gedit_row(11, "subject-replace", "en", key(GROUPS.index("subject-remove"))))
        return save_gedit(rows, self.root / "GEdit-Bench", 3)

    @cached_property
    def humanedit(self):
        """Sources are wide, and the square mask and target are stretched, cropped or padded from them."""
        rows = []
        for number, kind in enumerate(TYPES):
            source = picture(number, (120, 80))
            framed = [Image.Image.resize, ImageOps.fit, ImageOps.pad][number % 3](source, (80, 80))
            erased = np.array(framed.convert("RGBA"))
            erased[24:56, 24:56] = 0
            texts = {"IMAGE_ID": f"-id_{number}", "EDITING_TYPE": kind, "CORE": number % 2, "MASK": int(number < 2)}
            texts |= {"EDITING_INSTRUCTION": "make it darker", "OUTPUT_DESCRIPTION": "a dark picture"}
            texts |= {"INPUT_CAPTION_BY_LLAMA": "a picture", "OUTPUT_CAPTION_BY_LLAMA": "a dark one"}
            target = ImageEnhance.Brightness(framed).enhance(0.55)
            rows.append(texts | {"INPUT_IMG": source, "MASK_IMG": Image.fromarray(erased), "OUTPUT_IMG": target})
        folder = self.root / "HumanEdit"
        (folder / "data").mkdir(parents=True)
        for shard in range(2):
            part = _dataset(rows[3 * shard : 3 * shard + 3])
            part.to_parquet(folder / "data" / f"train-0000{shard}-of-00002.parquet", batch_size=2)
        return folder

    @cached_property
    def i2ebench(self):
        for number, dimension in enumerate(DIMENSIONS):
            folder, is_low = self.root / "I2EBench" / "EditData" / dimension, dimension in LOW_LEVEL
            name, clean = "0001.png" if is_low else "0001.jpg", picture(number)
            row = {"image": name, "ori_exp": "make it brighter", "div_exp": "make it darker"}
            row |= {"style": "an oil painting"} if "Style" in dimension else {"type": "global" if is_low else "Animal"}
            row |= {"Evaluation": "Is it bright?", "Answer": "Yes"} if dimension in QUESTIONS else {}
            save(ImageEnhance.Brightness(clean).enhance(0.7), folder / "input" / name)
            if is_low:
                save(clean.convert("L") if number % 2 else clean, folder / "gt" / name)
            if dimension == "RegionAccuracy":
                save(
                    Image.linear_gradient("L").resize(clean.size).point(lambda v: 255 * (v > 128)),
                    folder / "mask" / "0.png",
                )
                row["mask"] = "0.png"
            (folder / f"{dimension}.json").write_text(json.dumps({"1": row}, indent=4))
        return self.root / "I2EBench"


def own_table(folder, count, instruction="make it sepia"):
    lines = ["id,source,instruction"]
    for number in range(count):
        save(picture(number), folder / f"{number}.png")
        lines.append(f"r{number},{number}.png,{instruction}")
    (folder / "rows.csv").write_text("\n".join(lines))
    return folder / "rows.csv"


def pictures_in(folder):
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in folder.rglob("*.png")}


def write_flips(folder, sizes=((96, 64), (64, 96), (100, 66), (64, 96), (96, 64))):
    """Triplets in the publisher's layout."""
    entries = {}
    for number, size in enumerate(sizes):
        save(picture(number, size), folder / f"s{number}.png")
        save(picture(number, size).point(lambda level: 255 - level), folder / f"t{number}.png")
        entries[f"t{number}.png"] = {"ref_image_path": f"s{number}.png", "caption": "flip" + ' "it"' * number}
    (folder / "metadata.json").write_text(json.dumps(entries))
    return folder
