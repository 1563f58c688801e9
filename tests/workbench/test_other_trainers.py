"""Pairs as other trainers keep them are read the right way round, or refused."""

import json
import shutil

import numpy as np
import pytest

from step1x_edit.engine.common.version import VERSION
from step1x_edit.workbench.cli.main import main
from step1x_edit.workbench.training.lora.examples import examples_of
from step1x_edit.workbench.training.lora.held_out import hold_out
from step1x_edit.workbench.training.triplets.reading import read_triplets
from support.photo_files import CASES
from support.photos import photo
from support.published import save

COLOUR, GREY = "pairs/control/p0.jpg", "pairs/images/p0.jpg"


@pytest.fixture
def make(tmp_path, capsys):
    shutil.copytree(CASES / "pairs", tmp_path / "pairs")

    def make(kind, name, *more, status=0):
        assert main(["dataset", "make", kind, str(tmp_path / name), "-o", str(tmp_path / "set"), *more]) == status
        return capsys.readouterr().err

    return make


def drains_colour(dataset):
    """For each triplet, whether its target is greyer than its source."""
    spreads = [
        [np.ptp(row.photo(role).seen(), axis=-1).mean() for role in row.pictures] for row in read_triplets(dataset)
    ]
    return [source > target for source, target in spreads]


@pytest.mark.parametrize(
    ("source", "target"),
    [("control", "images"), ("control", "target"), ("Control_Images", "targets"), ("images", "edited")],
)
def test_two_folders_with_captions_in_any_encoding(make, tmp_path, source, target):
    (tmp_path / "pairs/control").rename(tmp_path / "moved")
    (tmp_path / "pairs/images").rename(tmp_path / "pairs" / target)
    (tmp_path / "moved").rename(tmp_path / "pairs" / source)
    (tmp_path / "pairs/masks").mkdir()
    assert f"The folder {source!r} was taken as the source" in make("pairs", "pairs")
    assert [row.instruction for row in read_triplets(tmp_path / "set")] == ["把照片变成黑白"] * 2
    assert drains_colour(tmp_path / "set") == [True, True]


def test_unclear_folders_are_refused_and_a_wrong_choice_can_be_corrected(make, tmp_path):
    (tmp_path / "pairs/control").rename(tmp_path / "pairs/reference")
    assert "--source NAME --target NAME" in make("pairs", "pairs", status=1)
    assert "Choose from: images, reference" in make("pairs", "pairs", "--source", "..", status=1)
    make("pairs", "pairs", "--source", "images")
    assert drains_colour(tmp_path / "set") == [False, False]
    assert "2 earlier results are left out" in make("pairs", "pairs", "--source", "reference/")
    assert drains_colour(tmp_path / "set") == [True, True]


def test_diffsynths_table_also_as_a_folders_metadata(make, tmp_path):
    shutil.copy(CASES / "diffsynth_table.csv", tmp_path / "metadata.csv")
    assert "'step1x_reference_image' was taken as the source" in make("import", "metadata.csv")
    assert drains_colour(tmp_path / "set") == drains_colour(tmp_path) == [True, True]


@pytest.mark.parametrize(
    "row",
    [
        {"image_path": GREY, "control_path": COLOUR, "caption": "grey"},
        {"image": GREY, "control_images": [COLOUR], "prompt": "grey", "source": "my camera"},
        {"image": GREY, "edit_image": COLOUR, "prompt": "grey"},
        {"image": COLOUR, "target": GREY, "text": "grey", "id": 1},
        {"image": COLOUR, "control": "edges.png", "output": GREY, "output_path": "x.png", "caption": "grey"},
        {"image_path": GREY, "control_path_0": COLOUR, "edit_prompt": "grey"},
        {"original_image": COLOUR, "edited_image": GREY, "instruction": "grey"},
    ],
)
def test_json_lines(make, tmp_path, row):
    (tmp_path / "rows.jsonl").write_text(json.dumps(row) + "\n")
    source = next(name for name, value in row.items() if COLOUR in str(value))
    assert f"The column {source!r} was taken as the source" in make("import", "rows.jsonl")
    assert drains_colour(tmp_path / "set") == [True]


@pytest.mark.parametrize("header", ["image,reference", "image,edit_image", "a,b"])
def test_unclear_columns_are_refused_with_the_options_that_settle_them(make, tmp_path, header):
    (tmp_path / "rows.csv").write_text(f"{header},instruction\n{GREY},{COLOUR},grey\n")
    assert "--source NAME --target NAME" in make("import", "rows.csv", status=1)
    target, source = header.split(",")
    make("import", "rows.csv", "--source", source, "--target", target)
    assert drains_colour(tmp_path / "set") == [True]


def test_pairs_that_were_cropped_from_one_source_are_held_out_together(make, tmp_path):
    for number in range(4):
        source = photo(["coffee", "chelsea"][number // 2], (300, 200))
        save(source, tmp_path / "own/before" / f"{number}.png")
        save(source.rotate(0, translate=(1 + number, 0)).convert("L"), tmp_path / "own/after" / f"{number}.png")
    make("pairs", "own", "--instruction", "grey")
    examples = examples_of(read_triplets(tmp_path / "set"), "en")
    assert len({example.picture_keys[0] for example in examples}) == 4 and len(hold_out(examples, 0.5)) == 2
    assert hold_out(examples, 0.25) == []  # half of one of the two pictures


def test_sides_that_were_named_once_are_remembered(make, tmp_path):
    make("pairs", "pairs", "--source", "images")
    assert "The folder 'images' was taken as the source" in make("pairs", "pairs")
    assert drains_colour(tmp_path / "set") == [False, False]


def test_a_dataset_names_the_version_and_one_of_another_version_is_kept(make, tmp_path):
    assert make("pairs", "pairs").count("was taken as the source") == 1
    manifest, journal = tmp_path / "set/dataset.json", tmp_path / "set/made/pairs/rows.jsonl"
    rows = journal.read_bytes()
    manifest.write_text(json.dumps(json.loads(manifest.read_bytes()) | {"pack_version": "0.0.1"}))
    assert drains_colour(tmp_path / "set") == [True, True]
    make("pairs", "pairs")
    assert journal.read_bytes() == rows and json.loads(manifest.read_bytes())["pack_version"] == VERSION


def test_triplets_from_one_photo_are_held_out_together(make, tmp_path):
    for name in ("coffee", "chelsea"):
        save(photo(name, (300, 200)), tmp_path / "photos" / f"{name}.png")
    make("text", "photos", "--per-picture", "4")
    examples = examples_of(read_triplets(tmp_path / "set"), "en")
    held = hold_out(examples, 0.5)
    files = [{each.row.fields["made"]["file"] for each in examples if (each in held) == side} for side in (True, False)]
    assert sorted(map(len, files)) == [1, 1] and files[0] != files[1]
