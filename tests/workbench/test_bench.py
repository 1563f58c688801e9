"""From a dataset in its published form to a table: run, score and report."""

import csv
import json
import math
import shutil
from statistics import fmean

import huggingface_hub.constants
import numpy as np
import pytest
import safetensors.torch
from PIL import Image

from step1x_edit.engine.common import atomic
from step1x_edit.engine.imaging.files import to_png
from step1x_edit.engine.scoring.metrics import pixels
from step1x_edit.workbench.benchmarks.benchmark import Benchmark
from step1x_edit.workbench.benchmarks.gedit.benchmark import GEdit
from step1x_edit.workbench.benchmarks.gedit.dataset import GROUPS
from step1x_edit.workbench.benchmarks.humanedit.benchmark import HumanEdit
from step1x_edit.workbench.benchmarks.humanedit.dataset import erased_region
from step1x_edit.workbench.benchmarks.questions import check_by_rule
from step1x_edit.workbench.benchmarks.registry import BENCHMARKS
from step1x_edit.workbench.benchmarks.reports.report import Findings
from step1x_edit.workbench.benchmarks.selection import spread
from step1x_edit.workbench.runs.folder import Run
from step1x_edit.workbench.runs.rows import Row
from support.judges import Raw, brightness, likes_bright
from support.published import MARKUP, MINI, gedit_row, key, own_table, picture, pictures_in, save, save_gedit

BUILTIN = ["--rubric", "builtin"]


@pytest.fixture
def run(server, step1x, tmp_path):
    def run(benchmark, data, *more, folder="mini", **options):
        command = ["bench", "run", benchmark, "-o", tmp_path / folder, "--server", server.url, *MINI, *more]
        return step1x(*command, *(["--data", data] if data else []), **options)

    return run


def table(report, title):
    (found,) = (each for each in report["tables"] if each["title"] == title)
    return {row["name"]: dict(zip(found["columns"], row["cells"], strict=True)) for row in found["rows"]}


def test_gedit_in_three_commands(run, step1x, data, endpoint, tmp_path):
    root = tmp_path / "mini"
    assert run("gedit", data.gedit, "--language", "zh", "--count", "4").startswith("4 rows done")
    first = pictures_in(root)
    assert run("gedit", None).startswith("19 rows done, 4 kept") and first.items() <= pictures_in(root).items()
    shared_key = key(GROUPS.index("subject-remove"))
    assert len(list(root.glob(f"mini/fullset/subject-*/en/{shared_key}.png"))) == 2
    result = root / "mini" / "fullset" / "ps_human" / "cn" / f"{key(4)}.png"
    assert (Image.open(result).size, Image.open(result.with_stem(f"{key(4)}_SRCIMG")).size) == ((96, 64), (48, 32))

    endpoint.answer = lambda call: (
        "No." if "调暗" in call.text and brightness(call.pictures[0]) < 0.42 else likes_bright(call)
    )
    assert "Run again to retry" in step1x("bench", "score", "gedit", root, *BUILTIN, status=1)
    report = step1x("bench", "report", "gedit", root, "--json")
    name, failed = "mini (loopback-builtin)", report["runs"][0]["failed"]
    assert failed > 0 and table(report, "Chinese, full set")[name]["Overall"] == {
        "value": None,
        "low": None,
        "high": None,
        "n": 11 - failed,
        "failed": failed,
    }
    endpoint.answer = likes_bright
    assert step1x("bench", "score", "gedit", root, *BUILTIN).startswith(f"{failed} rows done")
    assert "passes was 1 and is now 2" in step1x("bench", "score", "gedit", root, *BUILTIN, "--passes", "2", status=1)

    means = []
    for group in GROUPS:  # as the official statistics script does it
        with (root / "mini" / "loopback-builtin" / f"mini_{group}_all_vie_score.csv").open(encoding="utf-8") as file:
            rows = [row for row in csv.DictReader(file) if row["instruction_language"] == "en"]
        assert rows[0]["instruction"] == "make it brighter " and (root / rows[0]["edited_image"]).is_file()
        means.append(fmean(math.sqrt(float(row["sementics_score"]) * float(row["quality_score"])) for row in rows))
    (ours,) = step1x("bench", "report", "gedit", root, "--json")["headlines"].values()
    assert ours["en"]["full"]["overall"] == pytest.approx(fmean(means))
    assert ours["cn"]["full"]["overall"] < ours["en"]["full"]["overall"] != ours["en"]["intersection"]["overall"]
    assert "English, full set" in step1x("bench", "report", "gedit", root)
    assert all((root / f"report.{suffix}").is_file() for suffix in ("html", "json", "csv"))
    shutil.rmtree(root / "scores")
    assert step1x("bench", "report", "gedit", root, "--json")["headlines"] == {name: ours}


def test_another_tools_folder_is_scored_and_its_files_are_kept(step1x, data, endpoint, tmp_path):
    for number, group in enumerate(GROUPS[:2]):
        save(picture(number + 1, (70, 50)), tmp_path / "theirs" / "fullset" / group / "en" / f"{key(number)}.webp")
    theirs = tmp_path / "theirs" / "gpt4o" / "theirs_color_alter_all_vie_score.csv"
    theirs.parent.mkdir()
    theirs.write_text(
        text := "key,sementics_score,quality_score,intersection_exist,instruction_language\nk,1,1,True,en"
    )
    command = ["bench", "score", "gedit", tmp_path / "theirs", "--data", data.gedit, *BUILTIN, "--label", "gpt4o"]
    assert "2 rows done, 0 kept from before, 10 failed" in step1x(*command, "--language", "en", status=1)
    assert theirs.read_text() == text
    assert step1x("bench", "report", "gedit", tmp_path, "--json")["runs"][0]["causes"] == {
        "There is no result for this row.": 10
    }
    save(picture(5), tmp_path / "theirs" / "fullset" / GROUPS[0] / "en" / f"{key(0)}.webp")
    assert step1x(*command, "--language", "en", "--category", "Background-Change").startswith("1 rows done")


def test_keys_name_no_path_and_a_bad_row_fails_alone(run, tmp_path):
    rows = [gedit_row(0, "../..", "en", "../../../out"), gedit_row(1, GROUPS[0], "en", str(tmp_path / "out"))]
    rows.append(gedit_row(2, GROUPS[0], "en", instruction="word " * 500))
    assert "2 rows done, 0 kept from before, 1 failed" in run("gedit", save_gedit(rows, tmp_path / "data"), status=1)
    assert [len(name.split("/")) for name in pictures_in(tmp_path)] == [6] * 4
    assert sum("too long" in (record.error or "") for record in Run(tmp_path / "mini").journal) == 1


def test_the_hubs_copy_is_found_at_its_pinned_revision(data, tmp_path, monkeypatch, step1x):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    assert "name a copy with --data" in step1x("bench", "run", "gedit", "-o", tmp_path / "run", status=1)
    snapshot = tmp_path / "datasets--stepfun-ai--GEdit-Bench" / "snapshots" / GEdit.hub.revision
    shutil.copytree(data.gedit, snapshot)
    assert len(list(GEdit().rows(GEdit().locate(None)))) == 23
    (snapshot / "data-00001-of-00003.arrow").unlink()
    assert "2 of 3 shards" in step1x("bench", "run", "gedit", "-o", tmp_path / "run", status=1)


def test_a_count_is_spread_over_categories_and_nested(data):
    few, more = (spread(GEdit().rows(data.gedit), count) for count in (6, 22))
    assert more[:6] == few and len({identity.rpartition("/")[0] for identity in more}) == 22


@pytest.mark.sweep
def test_humanedit_with_and_without_masks_beside_the_unedited_input(run, step1x, data, small_clip, dinov2, tmp_path):
    run("humanedit", data.humanedit, folder="free")
    run("humanedit", data.humanedit, "--masks", "--mask-feather", "0", "--subset", "mask", folder="masked")
    for name in ("free", "masked"):
        step1x("bench", "score", "humanedit", tmp_path / name, "--clip", small_clip, "--dino", dinov2)
    rows = list(HumanEdit().rows(data.humanedit))
    for row in rows:  # each is framed as its target is
        framed = np.asarray(HumanEdit().source(row)) * 0.55
        assert np.abs(framed - np.asarray(row.photo("target").rgb)).mean() < 1
    changed = np.asarray(Image.open(tmp_path / "masked/masked/Add/-id_0.png")) != np.asarray(
        HumanEdit().source(rows[0])
    )
    assert changed[24:56, 24:56].mean() > 0.9 and not changed[:20].any()
    report = step1x("bench", "report", "humanedit", tmp_path / "free", tmp_path / "masked", "--json")
    full = table(report, "Without masks, full set")
    results = [Image.open(tmp_path / "free" / "free" / f"{row.id}.png") for row in rows]
    assert full["free"]["L1"]["value"] == pytest.approx(
        fmean(pixels.l1(result, row.photo("target").rgb) for result, row in zip(results, rows, strict=True))
    )
    assert full["free"]["L2"]["value"] < full["Unedited input"]["L2"]["value"] / 3 and "masked" not in full
    assert table(report, "Without masks, core set")["free"]["DINO"]["n"] == 3
    assert table(report, "With masks, mask set")["masked"]["CLIP-T"]["n"] == 2


def test_humanedits_mask_prefers_alpha_to_black():
    erased = np.full((20, 20, 4), 255, np.uint8)
    erased[:5, :, :3], erased[15:] = 0, 0
    with_alpha, flat = (
        Row("", {}, {"mask": to_png(Image.fromarray(erased).convert(mode))}) for mode in ("RGBA", "RGB")
    )
    assert [np.count_nonzero(erased_region(row)) for row in (with_alpha, flat)] == [100, 200]


def test_i2ebench_in_both_wordings(run, step1x, data, endpoint, small_clip, tmp_path):
    root = tmp_path / "mini"
    assert run("i2ebench", data.i2ebench).startswith("32 rows done")
    assert Image.open(root / "EditResult_ori/Counting/mini/0001.jpg").format == "JPEG"
    assert len({record.values["seed"] for record in Run(root).journal}) == 16
    step1x("bench", "score", "i2ebench", root, "--subset", "low-level", "--judge", "none needed")

    def answer(call):
        if not call.pictures:
            return "Yes." if "It is." in call.text else "No"
        assert (call.text, call.pictures[0].size, call.body["max_tokens"]) == ("Is it bright?", (96, 64), 30)
        return "It is." if brightness(call.pictures[0]) > 0.28 else "It is dim."

    endpoint.answer = answer
    assert step1x("bench", "score", "i2ebench", root, *BUILTIN, "--clip", small_clip).startswith(
        "16 rows done, 16 kept"
    )
    report = step1x("bench", "report", "i2ebench", root, "--json")
    original, diverse = dict(report["summary_ori"]), dict(report["summary"])
    assert [each["Counting"]["mini"]["metrics"]["accuracy"] for each in (original, diverse)] == [1, 0]
    pair = (
        Image.open(root / "EditResult/Lowlight/mini/0001.png"),
        Image.open(data.i2ebench / "EditData/Lowlight/gt/0001.png"),
    )
    low, high = (each["Lowlight"]["mini"]["SSIM"] for each in (diverse, original))
    assert low == round(pixels.ssim(*pair), 4) < high
    assert (report["change_rate"]["mini"]["Lowlight"], report["change_rate"]["mini"]["Counting"]) == (
        (high - low) / low,
        None,
    )
    assert json.loads((root / "EditEval_ori/Counting/mini.json").read_bytes())["1"]["final_judgement"] == "Yes."
    shutil.rmtree(root / "scores")
    again = step1x("bench", "report", "i2ebench", root, "--json")
    assert all(again[name] == report[name] for name in ("summary", "summary_ori", "summary_model_type_avg_score"))


def test_an_i2ebench_name_reads_nothing_outside_the_dataset(run, data, tmp_path):
    folder = shutil.copytree(data.i2ebench / "EditData" / "Lowlight", tmp_path / "EditData" / "Lowlight")
    save(picture(0), tmp_path / "secret.png")
    (folder / "Lowlight.json").write_text(
        json.dumps({"1": {"image": "../../../secret.png", "ori_exp": "a", "div_exp": "b"}})
    )
    assert "2 failed" in run("i2ebench", tmp_path, status=1)
    assert not pictures_in(tmp_path / "mini")


@pytest.mark.parametrize(
    ("expected", "reply", "is_right"),
    [
        ("No", "There is no cat, yes.", True),
        ("Yes", "Her eyes are shut. No.", False),
        ("Two", "I count 2, not three.", True),
        ("One", "Someone holds two.", False),
        ("gray", "It is grey.", True),
        ("brown", "Black and brown.", False),
        ("Yes", "I cannot say.", False),
    ],
)
def test_answers_checked_by_rule(expected, reply, is_right):
    assert check_by_rule(expected, reply) == is_right


def test_own_table_as_a_spreadsheet_saves_it(run, step1x, endpoint, tmp_path):
    for number in range(2):
        save(picture(number), tmp_path / "照片" / f"{number}.jpg")
    quoted = MARKUP[:30].replace('"', '""')
    lines = [
        "My test",
        "Image;Prompt;Group",
        "照片\\0.jpg;make it sepia;Tone",
        "",
        f'照片/1.jpg;"{quoted}";tone',
        "gone.jpg;x;b",
    ]
    (tmp_path / "rows.csv").write_text("\r\n".join(lines), encoding="utf-8-sig")
    assert "2 rows done, 0 kept from before, 1 failed" in run("custom", tmp_path / "rows.csv", status=1)
    step1x("bench", "score", "custom", tmp_path / "mini", "--judge", "loopback", *BUILTIN, status=1)
    report = step1x("bench", "report", "custom", tmp_path / "mini", "--json")
    assert "The edit failed. Cannot read" in next(iter(report["runs"][0]["causes"]))
    assert table(report, "overall by category")["mini"]["Tone"]["n"] == 2
    assert 0 < report["headlines"]["mini"]["ssim"] < 1


def test_a_changed_table_leaves_no_stale_row_or_score(run, step1x, tmp_path):
    def counts(status=0):
        step1x("bench", "score", "custom", tmp_path / "mini", status=status)
        (about,) = step1x("bench", "report", "custom", tmp_path / "mini", "--json")["runs"]
        return about["scored"], about["unscored"], list(about["causes"])

    run("custom", file := own_table(tmp_path, 3))
    assert counts() == (3, 0, [])
    file.write_text(file.read_text().replace("\nr0,0.png,make it sepia", ""))
    save(picture(9), tmp_path / "1.png")
    assert counts(1) == (1, 0, ["The row has changed since it was edited. Run `step1x bench run` again."])
    assert run("custom", None).startswith("1 rows done, 1 kept") and counts() == (2, 0, [])
    assert "is not a report" in step1x(
        "bench", "report", "custom", tmp_path / "mini", "-o", file.with_suffix(".html"), status=1
    )
    for _ in range(2):
        step1x("bench", "report", "custom", tmp_path / "mini")


def test_a_scoring_goes_on_with_a_copy_of_its_weights_but_not_with_others(run, step1x, small_clip, tmp_path):
    run("custom", own_table(tmp_path, 1))
    command = ["bench", "score", "custom", tmp_path / "mini", "--clip"]
    step1x(*command, small_clip)
    copied = shutil.copytree(small_clip, tmp_path / small_clip.name, copy_function=shutil.copyfile)
    assert "1 kept" in step1x(*command, copied)
    weights = safetensors.torch.load((copied / "model.safetensors").read_bytes())
    tuned = safetensors.torch.save({name: value * 2 for name, value in weights.items()}, {"format": "pt"})
    atomic.write_bytes(copied / "model.safetensors", tuned)
    assert "clip_weights was" in step1x(*command, copied, status=1)
    assert "1 rows done" in step1x(*command, copied, "--label", "tuned")


def test_a_new_benchmark_needs_only_its_class_and_a_registry_entry(run, step1x, tmp_path, monkeypatch):
    class Widths(Benchmark):
        name = title = "widths"

        def rows(self, data):
            yield Row("a", {"instruction": "make it sepia", "category": "all"}, {"source": to_png(picture(0))})

        def result_path(self, editor, fields):
            return f"{editor}/a.png"

        def needs(self, row):
            return set()

        def score(self, row, result, tools, check):
            return {"width": result.width}

        def tabulate(self, runs):
            return Findings([], {"width": runs[0].records[0].values["width"]})

    monkeypatch.setitem(BENCHMARKS, "widths", Widths())
    run("widths", tmp_path)
    step1x("bench", "score", "widths", tmp_path / "mini")
    assert step1x("bench", "report", "widths", tmp_path / "mini", "--json", "-o", tmp_path)["width"] == 96


def test_another_tools_results_are_not_run_over(run, tmp_path):
    save(picture(0), tmp_path / "mini" / "Kontext" / "r0.png")
    run("custom", tmp_path / "typo.csv", status=1)
    assert "from another tool" in run("custom", own_table(tmp_path, 1), "--name", "kontext", status=1)


def test_a_judge_that_is_down_stops_the_scoring_and_loses_nothing(run, step1x, endpoint, tmp_path):
    run("custom", own_table(tmp_path, 12))
    command = ["bench", "score", "custom", tmp_path / "mini", "--judge", "loopback", *BUILTIN]
    endpoint.answer = lambda call: Raw(503) if len(endpoint.calls) > 8 else likes_bright(call)
    assert "5 failures in a row" in step1x(*command, status=1)
    assert "not scored yet" in step1x("bench", "report", "custom", tmp_path / "mini")
    endpoint.answer = likes_bright
    assert "0 failed" in step1x(*command)


@pytest.mark.parametrize(
    ("more", "message"),
    [
        (["--category", "hats"], "Choose from background_change"),
        (["--masks"], "gives editors no masks"),
        (["--instructions", "diverse"], "no choice of --instructions"),
        (["--language", "fr"], "No row of the dataset fits"),
        (["--name", "../up"], "plainer"),
        (["--workers", "2"], "goes with --ray"),
        (["--workflow", "any.json"], "--model is for our own model"),
    ],
)
def test_wrong_options(run, data, more, message):
    assert message in run("gedit", data.gedit, *more, status=1)


def test_wrong_data_or_folder(run, step1x, data, tmp_path):
    assert "no column IMAGE_ID" in run("humanedit", data.gedit, status=1)
    assert "Name it with --data" in run("i2ebench", None, folder="other", status=1)
    assert "is a run of humanedit" in step1x("bench", "score", "gedit", tmp_path / "mini", status=1)
    assert "has no scores" in step1x("bench", "report", "humanedit", tmp_path / "mini", status=1)
