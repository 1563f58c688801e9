"""`step1x dataset`: making, filtering and captioning triplets."""

import json
import re

import av
import numpy as np
import pytest
from PIL import Image, ImageEnhance, ImageOps

from step1x_edit.engine.common.errors import Step1XError
from step1x_edit.engine.common.options import EditOptions
from step1x_edit.engine.imaging.files import to_png
from step1x_edit.workbench.client.graphs import Request, node
from step1x_edit.workbench.runs.workflow import load_workflow
from step1x_edit.workbench.training.triplets.dataset import Dataset
from step1x_edit.workbench.training.triplets.reading import read_triplets
from step1x_edit.workbench.training.triplets.redrawing import ROUTES, shipped_workflow
from step1x_edit.workbench.training.triplets.tone_effects import EFFECTS
from support.background import Background
from support.judges import likes_bright
from support.photos import photo, psnr
from support.published import MARKUP, pictures_in, save
from support.redraw import disc, identical, painted, redrawn, scene

SIZE = (240, 180)
JUDGE = ["--judge", "loopback", "--rubric", "builtin"]


@pytest.fixture
def photos(tmp_path):
    for name in ("coffee", "chelsea"):
        save(photo(name, SIZE), tmp_path / "照片" / f"{name}.png")
    return tmp_path / "照片"


@pytest.fixture
def make(step1x, tmp_path):
    return lambda *arguments, **options: step1x("dataset", "make", *arguments, "-o", tmp_path / "set", **options)


def made(tmp_path):
    return list(Dataset(tmp_path / "set").triplets())


def pair(row):
    return row.photo().rgb, row.photo("target").rgb


def test_tone_has_exact_targets_resumes_and_survives_the_filter(make, step1x, photos, tmp_path):
    make("tone", photos, "--per-picture", "3")
    first = pictures_in(tmp_path / "set")
    make("tone", photos, "--per-picture", "100")
    assert first.items() <= pictures_in(tmp_path / "set").items() and len(made(tmp_path)) == 2 * len(EFFECTS)
    for row in made(tmp_path):
        how = row.fields["made"]
        assert pair(row)[EFFECTS[how["effect"]].is_undone] == Image.open(photos / how["file"]).copy()
        assert (how["by"], row.fields["labels"]) == ("tone", {"instruction": "template", "instruction_cn": "template"})
    assert step1x("dataset", "filter", tmp_path / "set", "--json")["categories"] == {
        "tone_transfer": {"kept": 2 * len(EFFECTS)}
    }
    assert "maker.seed was 0 and is now 1" in make("tone", photos, "--seed", "1", status=1)


def test_text_changes_only_where_the_word_is(make, photos, tmp_path):
    (words := tmp_path / "words.txt").write_text("Alpha\r\n\r\nOmega\r\n", encoding="utf-8-sig")
    make("text", photos, "--words", words, "--per-picture", "8")
    rows = made(tmp_path)
    assert {re.sub("Alpha|Omega", "W", row.instruction) for row in rows} == {
        'Replace the text "W" with "W".',
        'Remove the text "W".',
    }
    for row in rows:
        lines = np.flatnonzero(~identical(*pair(row)).all(axis=1))
        assert 0 < np.ptp(lines) < 0.27 * SIZE[1]
        assert (pair(row)[1] == Image.open(photos / row.fields["made"]["file"]).copy()) == row.instruction.startswith(
            "Remove"
        )
    words.write_text("营业\n休息", encoding="utf-8")
    assert "no letters for" in make("text", photos, "--words", words, "--name", "cn", status=1)


@pytest.mark.parametrize("layout", ["{role}/{name}", "{name}_{role}"])
def test_pairs_are_aligned_and_bad_ones_reported(make, tmp_path, layout):
    source = scene("astronaut", (400, 300))
    retouched = painted(source, disc(source))
    pictures = {
        "good": (source, redrawn(retouched, shift=(5.5, -3.2), zoom=1.01, scale=0.9)),
        "other": (source, Image.fromarray(scene("coffee", (400, 300)))),
        "cropped": (source, Image.fromarray(source[:, :250])),
        "alone": (source, None),
    }
    for name, (before, after) in pictures.items():
        for role, picture in (("Before", Image.fromarray(before)), ("after", after)):
            if picture:
                save(picture, tmp_path / "work" / f"{layout.format(role=role, name=name)}.png")
    (tmp_path / "work" / "good.txt").write_text("Add a green disc.\n")
    said = make("pairs", tmp_path / "work", status=1)
    assert all(part in said for part in ("same scene", "do not match", "alone has 0 after", "3 rows failed"))
    (row,) = made(tmp_path)
    before, after = map(np.asarray, pair(row))
    assert (row.instruction, row.fields["labels"]) == ("Add a green disc.", {"instruction": "user"})
    assert before.shape == after.shape and before.shape[1] > 380 and psnr(before[:, 200:], after[:, 200:]) > 30


def write_video(file, frames):
    with av.open(str(file), "w") as video:
        stream = video.add_stream("mpeg4", rate=10, options={"qmax": "3"})
        stream.width, stream.height = 320, 240
        for frame in frames:
            video.mux(stream.encode(av.VideoFrame.from_ndarray(np.ascontiguousarray(frame), "rgb24")))
        video.mux(stream.encode())


def test_motion_keeps_frames_in_which_only_the_foreground_moves(make, tmp_path):
    room, other, thing = scene("coffee", (400, 240)), scene("astronaut", (320, 240)), scene("chelsea", (70, 70))

    def frame(camera, place):
        picture = room[:, camera : camera + 320].copy()
        picture[90:160, place : place + 70] = thing
        return picture

    seconds = {
        "moves": [frame(0, 60 + 3 * n) for n in range(10)],
        "too little moves": [frame(0, 60)] * 10,
        "the background moves": [frame(n, 60 + 3 * n) for n in range(10)],
        "cut": [frame(0, 60)] * 3 + [other] * 7,
    }
    (tmp_path / "films").mkdir()
    write_video(tmp_path / "films" / "a.mp4", [each for second in seconds.values() for each in second])
    (tmp_path / "films" / "broken.mov").write_bytes(b"not a film")
    said = make("motion", tmp_path / "films", "--every", "1", status=1)
    assert all(part in said for part in ("too little moves", "the background moves", "Cannot read broken.mov"))
    (row,) = made(tmp_path)
    assert row.fields["made"]["seconds"] == [0, 0.6] and row.instruction == ""
    assert psnr(pair(row)[1], seconds["moves"][6]) > 30 and row.fields["made"]["foreground"] > 0.02


@pytest.mark.parametrize("kind", ROUTES)
def test_comfyui_validates_the_shipped_workflow(server, models, kind):
    graph = load_workflow(shipped_workflow(kind)).filled(
        Request(None, "snow", EditOptions(seed=1), subject="dog"), server.upload(to_png(photo())), None
    )
    assert "{" not in "".join(
        value for each in graph.values() for value in each["inputs"].values() if isinstance(value, str)
    )
    assert not [each for each in graph.values() if each["class_type"].startswith("Step1X")]
    folders = {"unet": "diffusion_models", "clip": "text_encoders", "ckpt": "checkpoints"}
    names = [(name[:4], value) for each in graph.values() for name, value in each["inputs"].items() if "_name" in name]
    empty = [models / folders[kind] / value for kind, value in names if kind in folders]
    try:
        for file in empty:
            file.parent.mkdir(exist_ok=True)
            file.touch()
        with pytest.raises(Step1XError, match=r"^\w*Loader\w* failed"):  # so it passed validation, and was started
            server.run(graph)
    finally:
        for file in empty:
            file.unlink()


def stand_in(file):
    """Its subject is a colour's number. It paints that colour over, with the prompt's length as a colour."""
    graph = {
        "1": node("LoadImage", image="a.png"),
        "2": node("ComfyMathExpression", expression="{subject}", **{"values.a": ["3", 0]}),
        "3": node("StringLength", string="{instruction}"),
        "4": node("ImageColorToMask", image=["1", 0], color=["2", 1]),
        "5": node("EmptyImage", width=SIZE[0], height=SIZE[1], batch_size=1, color=["3", 0]),
        "6": node(
            "ImageCompositeMasked", destination=["1", 0], source=["5", 0], mask=["4", 0], x=0, y=0, resize_source=False
        ),
        "7": node("SaveImage", images=["6", 0], filename_prefix="x"),
    }
    file.write_text(json.dumps(graph))
    return file


def test_the_workflow_route_with_a_stand_in(make, server, photos, tmp_path):
    source = scene("coffee", SIZE)
    region = disc(source, radius=0.2)
    save(Image.fromarray(painted(source, region, (0, 255, 0))), photos / "coffee.png")
    options = ["--workflow", stand_in(tmp_path / "w.json"), "--server", server.url]
    assert "has no chelsea.txt" in make("remove", photos, *options, status=1)
    make("remove", photos, "--subject", "65280", *options)
    remove, add = made(tmp_path)
    assert [(row.instruction, row.fields["category"]) for row in (remove, add)] == [
        ("Remove the 65280.", "subject-remove"),
        ("Add a 65280.", "subject-add"),
    ]
    assert pair(remove) == pair(add)[::-1] and len(pictures_in(tmp_path / "set")) == 2
    assert not identical(*pair(remove))[region].any() and identical(*pair(remove))[:, 150:].all()
    assert "Say what to put" in make("replace", photos, "--subject", "65280", *options, status=1)
    make("replace", photos, "--subject", "65280", "--into", "a cat", *options)
    replaced = made(tmp_path)[-1]
    assert (replaced.instruction, pair(replaced)[1].getpixel((72, 72))) == ("Replace the 65280 with a cat.", (0, 0, 5))


def test_a_background_that_left_no_subject_is_no_triplet(make, server, photos, tmp_path):
    graph = {
        "1": node("LoadImage", image="a.png"),
        "2": node("ImageInvert", image=["1", 0]),
        "3": node("StringLength", string="{subject} {instruction}"),
        "4": node("EmptyImage", width=8, height=8, batch_size=1, color=["3", 0]),
        "5": node("ImageBlend", image1=["2", 0], image2=["4", 0], blend_factor=0.3, blend_mode="normal"),
        "6": node("SaveImage", images=["5", 0], filename_prefix="x"),
    }
    (tmp_path / "w.json").write_text(json.dumps(graph))
    make("background", photos, "--subject", "dog", "--workflow", tmp_path / "w.json", "--server", server.url)
    assert [record.values["skipped"][:25] for record in Dataset(tmp_path / "set").run("made/background").journal] == [
        "the subject was not found"
    ] * 2


@pytest.fixture
def theirs(tmp_path):
    """The publisher's layout, with every kind of bad pair."""
    source, folder = photo("coffee", SIZE), tmp_path / "theirs"
    lit = {
        name: ImageEnhance.Brightness(source).enhance(factor) for name, factor in (("a", 1.9), ("b", 1.3), ("c", 0.4))
    }
    targets = lit | {
        "again": lit["a"].resize((200, 150)),
        "same": source,
        "moved": redrawn(np.asarray(lit["b"]), shift=(6, 0)),
        "other": photo("astronaut", SIZE),
        "black": Image.new("RGB", SIZE),
    }
    for name, picture in (targets | {"source": source}).items():
        save(picture, folder / "img" / f"{name}.png")
    entries = {
        f"img/{name}.png": {"ref_image_path": str(folder / "img/source.png"), "caption": MARKUP} for name in targets
    }
    (folder / "metadata.json").write_text(json.dumps(entries, indent=2))
    return folder


def test_filter_drops_cheaply_and_then_by_score(make, step1x, theirs, endpoint, tmp_path):
    def kept(*more):
        counts = step1x("dataset", "filter", tmp_path / "set", *more, "--json")["categories"]["imported"]
        metadata = json.loads((tmp_path / "set" / "metadata.json").read_bytes())
        assert len(metadata) == counts["kept"] == len(list(read_triplets(tmp_path / "set" / "metadata.json")))
        assert all(
            (tmp_path / "set" / each["ref_image_path"]).is_file() and each["caption"] == MARKUP
            for each in metadata.values()
        )
        return counts

    assert "make import" in step1x("dataset", "filter", theirs, status=1)
    assert "never overwritten" in step1x("dataset", "make", "tone", theirs / "img", "-o", theirs, status=1)
    make("import", theirs)
    assert kept() == {"kept": 3, "duplicate": 1, "unchanged": 1, "misaligned": 2, "broken": 1} and endpoint.calls == []
    assert kept(*JUDGE, "--min-score", "5")["low score"] == 1 and len(endpoint.calls) == 6
    assert kept(*JUDGE, "--keep", "0.3", "--no-cache")["kept"] == 1 and len(endpoint.calls) == 6
    (best,) = read_triplets(tmp_path / "set")
    assert np.asarray(best.photo("target").rgb).mean() > 140
    assert best.fields["labels"] == {"instruction": "imported", "score": "model: looker"}
    sheet = (tmp_path / "set" / "contact_sheet.html").read_text(encoding="utf-8")
    assert "<script>" not in sheet and sheet.count("<img") == 16 and kept()["kept"] == 3


def test_captions_are_refined_over_rounds_and_marked_as_a_models(make, step1x, photos, endpoint, tmp_path):
    for name in ("coffee", "chelsea"):
        save(ImageOps.grayscale(Image.open(photos / f"{name}.png")), photos / f"{name}-after.png")
    (photos / "chelsea.txt").write_text("Drain the colour")
    (examples := tmp_path / "examples.txt").write_text("Kindly shorten the fence.\n")
    assert make("pairs", photos, "--json")["categories"] == {"ps_human": {"kept": 1, "no instruction": 1}}

    def answer(call):
        if "english" not in call.text:
            return likes_bright(call)
        drafts = re.findall(r"draft (\d)", call.text)
        return json.dumps({"english": f"draft {int(drafts[0]) + 1 if drafts else 1}", "chinese": "变成黑白"})

    command = ["dataset", "caption", tmp_path / "set", "--rounds", "3", "--examples", examples]
    endpoint.answer_with('{"english": "Grey.", "chinese": "Grey."}')
    assert "both English and Chinese" in step1x(*command, status=1)
    endpoint.answer, endpoint.calls[:] = answer, []
    step1x(*command)
    assert sum("Kindly shorten" in call.text for call in endpoint.calls) == 3 and len(endpoint.calls) == 4
    found = {
        row.instruction: (row.fields["instruction_cn"], row.fields["labels"]) for row in read_triplets(tmp_path / "set")
    }
    assert found == {
        "Drain the colour": ("变成黑白", {"instruction": "user", "instruction_cn": "model: looker"}),
        "draft 3": ("变成黑白", {"instruction": "model: looker", "instruction_cn": "model: looker"}),
    }
    step1x(*command, "--no-cache")
    step1x("dataset", "filter", tmp_path / "set", *JUDGE, "--min-score", "0")
    assert len(endpoint.calls) == 8 and any(call.kind == "sc" and "draft 3" in call.text for call in endpoint.calls[4:])


def test_a_caption_is_kept_until_it_is_rewritten_and_a_score_goes_with_it(make, step1x, photos, endpoint, tmp_path):
    def caption(english, *more, **options):
        endpoint.answer_with(json.dumps({"english": english, "chinese": "别的"}))
        step1x("dataset", "caption", tmp_path / "set", "--no-cache", *more, **options)
        return [(row.instruction, row.fields["instruction_cn"]) for row in made(tmp_path)]

    def counts(*command):
        return step1x("dataset", *command, "--json")["categories"]["imported"]

    save(ImageOps.grayscale(photo("coffee", SIZE)), photos / "grey.png")
    (photos / "t.csv").write_text("source,target,instruction_cn\ncoffee.png,grey.png,变成黑白\n", encoding="utf-8")
    make("import", photos / "t.csv")
    assert caption("Make it grey.") == caption("Other.", "--rounds", "3") == [("Make it grey.", "变成黑白")]
    assert caption("", "--rewrite", status=1) == [("Make it grey.", "变成黑白")]
    endpoint.answer = likes_bright
    assert counts("filter", tmp_path / "set", *JUDGE, "--min-score", "0") == {"kept": 1}
    assert caption("Add a cat.", "--rewrite") == caption("Other.") == [("Add a cat.", "别的")]
    assert counts("make", "import", photos / "t.csv", "-o", tmp_path / "set") == {"not scored": 1}


@pytest.mark.parametrize("kind", ["pairs", "import"])
def test_a_corrected_input_takes_the_place_of_the_old_one(make, tmp_path, kind):
    source, folder = photo("coffee", SIZE), tmp_path / "work"
    save(source, folder / "a_before.png")
    for factor, text in ((1.5, "Brighten."), (0.5, "Brighten."), (0.5, "Darken."), (1.5, "Brighten.")):
        save(target := ImageEnhance.Brightness(source).enhance(factor), folder / "a_after.png")
        (folder / "a.txt").write_text(text)
        (folder / "metadata.json").write_text(
            json.dumps({"a_after.png": {"ref_image_path": "a_before.png", "caption": text}})
        )
        make(kind, folder)
        (row,) = read_triplets(tmp_path / "set")
        assert (row.instruction, pair(row)[1]) == (text, target)
    if kind == "pairs":
        assert "maker.instruction was" in make(kind, folder, "--instruction", "Other.", status=1)


def test_humanedit_is_read_with_its_credit_and_a_dataset_can_be_moved(make, data, tmp_path):
    make("import", data.humanedit)
    rows = list(read_triplets((tmp_path / "set").rename(tmp_path / "elsewhere"), confined=True))
    assert len(rows) == 6 and all(pair(row)[0].size == pair(row)[1].size for row in rows)
    assert rows[0].fields["labels"] == {"instruction": "HumanEdit's annotators"}


@pytest.mark.sweep
def test_making_on_ray_gives_the_same_triplets(make, step1x, photos, tmp_path):
    make("tone", photos)
    running = Background(["dataset", "make", "tone", photos, "-o", "ray", "--ray", "--workers", "2"], tmp_path / "ray")
    assert running.process.wait(300) == 0, running.log.read_text()
    assert pictures_in(tmp_path / "ray") == pictures_in(tmp_path / "set") != {}
    assert (tmp_path / "ray" / "triplets.jsonl").read_bytes() == (tmp_path / "set" / "triplets.jsonl").read_bytes()
