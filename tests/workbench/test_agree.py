"""Judging the judges, the assessor, and the user study."""

import csv
import json

import datasets
import numpy as np
import pytest
import torch
from PIL import Image
from safetensors import safe_open
from scipy import special, stats

from step1x_edit.engine.common.errors import Step1XError
from step1x_edit.engine.common.version import VERSION
from step1x_edit.engine.imaging.files import to_png
from step1x_edit.engine.scoring.assessor.fitting import folds_by_source
from step1x_edit.engine.scoring.assessor.network import loss
from step1x_edit.engine.scoring.metrics.correlation import agreement
from step1x_edit.engine.scoring.metrics.opinion import erratic_raters, opinion_scores
from step1x_edit.workbench.benchmarks.ratings.study_results import Grade, preferences
from step1x_edit.workbench.client.graphs import node
from step1x_edit.workbench.runs.folder import Run
from step1x_edit.workbench.runs.journal import Record
from support.browser import chromium, screenshot
from support.photo_files import CASES
from support.published import MARKUP, own_table, picture, save
from support.shared import EVAL_DATA, needs_eval_data


def write(file, header, rows):
    with file.open("w", newline="", encoding="utf-8") as stream:
        csv.writer(stream).writerows([header.split(), *rows])
    return file


def test_a_total_row_is_left_out_with_a_note(step1x):
    command = ["agree", CASES / "ratings_with_total.csv", "--scores", CASES / "scores_with_total.csv"]
    (scorer,) = step1x(*command, "--json")["scorers"]
    assert (scorer["n"], round(scorer["plcc"], 4)) == (20, -0.1725)
    assert step1x(*command).count("the row 'Total' was left out") == 2


def test_every_raters_column_is_read_and_summaries_are_not(step1x, tmp_path):
    rows = "".join(f"e{n},{n},{n + n % 2},{n + n % 3},{n},42,fine\n" for n in range(6))
    (file := tmp_path / "a.csv").write_text(
        f"item,rater1,Mei,Tom K.,Mean,seed,comment\n{rows}平均,1,1,1,1,,", encoding="utf-8"
    )
    result = step1x("agree", file, "--json")
    assert (result["people"]["overall"]["items"], result["people"]["overall"]["raters"]) == (6, 3)
    assert "raters: rater1, Mei, Tom K.. These were not: Mean, seed, comment." in result["notes"][1]
    file.write_text("item,rating,Mei\na,1,2\nb,2,3\nc,3,1")
    assert "and not Mei" in step1x("agree", file)
    file.write_text("item,rater,stars\na,x,2\nb,y,3")
    assert "needs these columns" in step1x("agree", file, status=1)


@pytest.mark.parametrize(
    ("header", "raters"),
    [
        ("Max,Min,Anna", "Max, Min, Anna"),
        ("rater1,task_id,clip_score", "rater1"),
        ("rater1,rater2,mean_rater", "rater1, rater2"),
        ("sc,pq,overall", None),
    ],
)
def test_people_are_told_from_other_columns(step1x, tmp_path, header, raters):
    (file := tmp_path / "a.csv").write_text(f"item,{header}\ncount,1,3,2\nb,5,2,4\nc,2,2,5\nGrand mean,3,2,4\nSD,1,1,1")
    if raters is None:
        assert "needs these columns" in step1x("agree", file, status=1)
    else:
        said = step1x("agree", file)
        assert f"read as raters: {raters}. " in said and "3 items" in said
    assert "3 items, 2 raters" in step1x("agree", file, "--raters", *header.split(",")[:2])


def test_z_scores_remove_each_raters_offset_and_scale():
    truth = np.array([1.0, 2, 4, 9])
    ratings = {("", str(n)): {"harsh": x - 1, "wide": 10 * x, "flat": 5} for n, x in enumerate(truth)}
    found = opinion_scores(ratings)
    assert list(found.scores.values()) == pytest.approx(stats.zscore(truth, ddof=1)) and list(found.left_out) == [
        "flat"
    ]


def test_screening_rejects_the_erratic_and_keeps_the_merely_harsh():
    random, ratings = np.random.default_rng(0), {}
    for item in range(100):
        own = dict(enumerate(random.uniform(-1.7, 1.7, 23).tolist())) | {"erratic": 3.2 * (-1) ** item, "harsh": -2.6}
        ratings["", str(item)] = own
        ratings["", f"all agree {item}"] = dict.fromkeys(own, 5)
    assert erratic_raters(ratings) == {"erratic"}


@pytest.mark.parametrize("scale", [1, 1000, -0.01])
def test_correlations_and_the_logistic_fit(scale):
    x = np.random.default_rng(0).normal(size=60).round(1)
    y = 1 + 4 * special.expit(3 * x)
    found = agreement(scale * x, y)
    wanted = [test(scale * x, y).statistic for test in (stats.spearmanr, stats.kendalltau, stats.pearsonr)]
    assert [found.srocc, found.krcc, found.plcc] == pytest.approx(wanted)
    assert (found.plcc_fitted, found.rmse_fitted) == pytest.approx((1, 0), abs=1e-5)
    assert agreement([1, 1, 1], [1, 2, 3]).srocc is None


def test_long_wide_and_one_file_each_give_the_same(step1x, tmp_path):
    given = np.random.default_rng(0).integers(1, 6, (12, 3))
    long = write(tmp_path / "long.csv", "Image Annotator Score", [[i, r, x] for (i, r), x in np.ndenumerate(given)])
    wide = write(tmp_path / "wide.csv", "id rater1 rater2 rater3", [[i, *row] for i, row in enumerate(given)])
    each = [write(tmp_path / f"{r}.csv", "item rating", enumerate(given[:, r])) for r in range(3)]
    rows = [[i, row[0], "" if i == 0 else -row.sum(), "a remark"] for i, row in enumerate(given)]
    scores = write(tmp_path / "s.csv", "item first minus note", rows)
    results = [step1x("agree", *files, "--scores", scores, "--json") for files in ([long], [wide], each)]
    assert results[0] == results[1] == results[2]
    first, minus = results[0]["scorers"]
    assert first["plcc"] == pytest.approx(np.corrcoef(given[:, 0], stats.zscore(given).mean(1))[0, 1])
    assert (minus["n"], minus["unscored"], minus["plain_mean"]["srocc"]) == (11, 1, pytest.approx(-1))
    other = write(tmp_path / "o.csv", "item x", [["a", 1], ["b", 2], ["c", 3]])
    assert "shares 0 items" in step1x("agree", long, "--scores", other, status=1)
    assert "rated '0' before" in step1x("agree", write(other, "item rating", [[0, 1], [0, 2]]), status=1)


def test_files_of_finished_scores_for_different_items_keep_their_scale(step1x, tmp_path):
    files = [
        write(tmp_path / f"{k}.csv", "id image mos", [[n, f"{k + n}.png", k + n] for n in range(5)]) for k in (0, 5)
    ]
    scores = write(tmp_path / "s.csv", "id image x", [[9 - n, f"{n}.png", n] for n in range(10)])
    assert [(each["n"], each["rmse"]) for each in step1x("agree", *files, "--scores", scores, "--json")["scorers"]] == [
        (10, 0)
    ]


@needs_eval_data
def test_viescores_published_correlations(step1x):
    folder = EVAL_DATA / "viescore_imagenhub"
    result = step1x("agree", *sorted(folder.glob("*.tsv")), "--scores", *sorted(folder.glob("*0shot.json")), "--json")
    published = [0.2836, 0.4291, 0.2728, 0.4062, 0.4863, 0.3821]
    assert [each["tanh_of_mean"] for each in result["scorers"]] == pytest.approx(published, abs=1e-4)
    assert result["people"]["overall"]["between_people_as_viescore"] == pytest.approx(0.4184, abs=1e-4)
    assert result["scorers"][2]["per_editor"]["magicbrush"] == pytest.approx(0.4727, abs=0.001)


def test_the_loss_by_hand():
    opinions = torch.tensor([1.0, 2, 3])
    assert loss(5 * opinions - 2, opinions) == pytest.approx(0, abs=1e-6)
    assert loss(-opinions, opinions) == pytest.approx(4 / 8 + 0.3 * 8 / (3 * 2 * 3))


def test_folds_never_split_a_source():
    sources = [str(n % 31) for n in range(300)]
    folds = folds_by_source(sources, 10, 0)
    assert len(set(zip(sources, folds.tolist(), strict=True))) == 31 and folds.bincount().min() >= 27
    with pytest.raises(Step1XError, match="Lower --folds"):
        folds_by_source(sources, 32, 0)


def generated_edits(sources=40):
    """The rule: a result is rated by how far its brightness moved from the source's, in the direction asked for."""
    random = np.random.default_rng(0)
    for number in range(sources):
        texture = (np.asarray(picture(number, (32, 32))) - 128.0) / 8
        level = random.uniform(70, 185)
        for _ in range(5):
            step, sign = random.uniform(-40, 40), random.choice([-1, 1])
            pair = [Image.fromarray((texture + each).clip(0, 255).astype(np.uint8)) for each in (level, level + step)]
            yield pair, "make it brighter" if sign > 0 else "make it darker", 3 + sign * step / 20


@pytest.mark.sweep
def test_the_assessor_learns_a_known_rule_needs_its_branches_and_serves_in_a_graph(
    step1x, small_clip, server, models, tmp_path
):
    rows = [
        {"images": pair, "edit_inst": text, "problem": "", "answer": str(mos)} for pair, text, mos in generated_edits()
    ]
    for name, part in (("train", rows[:170]), ("test", rows[170:])):  # as IE-Bench-4k is published
        datasets.Dataset.from_list(part).to_parquet(tmp_path / f"{name}-00000-of-00001.parquet")
    output = models / "assessors" / "rule.safetensors"
    result = step1x(
        "agree", tmp_path, "--train", "--ablations", "--folds", "3", "--clip", small_clip, "-o", output, "--json"
    )
    srocc = {each["scorer"]: each["srocc"] for each in result["scorers"]}
    assert srocc["full"] > 0.85 and srocc["without source"] < srocc["full"] - 0.25 and srocc["without text"] < 0.4
    assert result["scorers"][0]["rmse"] < 0.6

    graph = {
        name: node("LoadImage", image=server.upload(to_png(Image.new("RGB", (32, 32), (level,) * 3))))
        for name, level in (("source", 120), ("a", 90), ("b", 150))
    }
    graph["both"] = node("ImageBatch", image1=["a", 0], image2=["b", 0])
    graph["it"] = node(
        "Step1XAssess",
        assessor_name=output.name,
        source=["source", 0],
        edited=["both", 0],
        instruction="make it darker",
    )
    if not (link := models / "metrics" / "small-clip").exists():
        link.parent.mkdir(exist_ok=True)
        link.symlink_to(small_clip)
    (report,) = server.run(graph).gathered("step1x_reports")
    assert report["scores"] == pytest.approx([4.5, 1.5], abs=1)
    assert report["pack_version"] == safe_open(output, "pt").metadata()["step1x_version"] == VERSION


def test_the_assessor_takes_own_ratings_and_reports_bad_rows_first(step1x, small_clip, tmp_path):
    rows = []
    for number, (pair, text, mos) in enumerate(generated_edits(10)):
        for image, name in zip(pair, (f"s{number // 5}.png", f"e{number}.png"), strict=True):
            image.save(tmp_path / name)
        rows += [[f"s{number // 5}.png", f"e{number}.png", text, rater, mos + rater] for rater in range(2)]
    command = [
        "agree",
        write(tmp_path / "r.csv", "source edited instruction rater rating", rows),
        "--train",
        "--epochs",
        "1",
    ]
    result = step1x(*command, "--clip", small_clip, "--json")
    assert (result["scorers"][0]["n"], result["people"]["overall"]["raters"]) == (50, 2)
    (tmp_path / "e7.png").unlink()
    assert "e7.png" in step1x(*command, "--clip", small_clip, status=1)


def test_preference_is_by_case_then_category():
    grades = [Grade("1", "a", "x", rater, rating) for rater, rating in (("p", 10), ("q", 6))]
    grades += [Grade("2", "a", "x", "p", 4), Grade("3", "a", "y", "p", 2), Grade("1", "b", "x", "p", 4)]
    assert [[cell.value for cell in row.cells] for row in preferences(grades).rows] == [[4, 8], [4, 4]]


def test_scores_of_a_benchmark_that_the_pack_lacks_are_refused(step1x, tmp_path):
    run = Run(tmp_path / "scores" / "a" / "default")
    run.hold_to({"benchmark": "widths"})
    run.journal.append(Record("1", values={"width": 1.0}))
    assert "a run of widths" in step1x("agree", CASES / "ratings_with_total.csv", "--scores", tmp_path, status=1)


def test_the_studys_next_case_is_shown_from_its_top(step1x, tmp_path):
    table = own_table(tmp_path, 3)
    for editor in "abcd":
        for number in range(3):
            save(Image.new("RGB", (300, 300), "teal"), tmp_path / "results" / editor / f"r{number}.png")
    step1x("study", "make", "custom", tmp_path / "results", "--data", table, "-o", tmp_path / "study.html")
    with chromium() as browser:
        (page := browser.new_page(viewport={"width": 900, "height": 600})).goto((tmp_path / "study.html").as_uri())
        for button in ("Next", "Previous"):
            page.locator("fieldset").last.get_by_label("good").check()
            assert page.evaluate("scrollY") > 500
            page.get_by_role("button", name=button).click()
            screenshot(page, f"study_{button}")
            assert page.evaluate("scrollY") == 0


@pytest.mark.sweep
def test_a_study_from_its_page_to_agree(step1x, tmp_path):
    table, levels = own_table(tmp_path, 4, MARKUP.replace('"', "'")), {"zenith": 250, "nadir": 5}
    for editor, level in levels.items():
        for number in range(4):
            save(
                Image.new("RGB", (level + 40, (level + 40) * 2 // 3), (level,) * 3),
                tmp_path / "results" / editor / f"r{number}.png",
            )
    page_file, returned = tmp_path / "study.html", tmp_path / "returned"
    command = ["study", "make", "custom", tmp_path / "results", "--data", table, "-o", page_file]
    assert "4 cases" in step1x(*command) and "there already" in step1x(*command, status=1)
    assert not [name for name in levels if name in page_file.read_text(encoding="utf-8")]
    orders = set()
    with chromium() as browser:
        for participant in range(3):
            context = browser.new_context(viewport={"width": 1400, "height": 700})
            page, second_tab = context.new_page(), context.new_page()
            for tab in (page, second_tab):
                tab.goto(page_file.as_uri())
            page.get_by_label("Your name").fill(f"=P{participant}")
            for case in range(4):
                assert page.locator("#instruction").text_content() == MARKUP.replace('"', "'")
                seen = page.locator("figure:has(fieldset) img").evaluate_all(
                    """all => Promise.all(all.map(async (image) => {
                        await image.decode();
                        const context = new OffscreenCanvas(1, 1).getContext("2d");
                        context.drawImage(image, 0, 0);
                        return [context.getImageData(0, 0, 1, 1).data[0] > 128, image.naturalWidth];
                    }))"""
                )
                orders.add(tuple(map(tuple, seen)))
                for place, (is_bright, _) in enumerate(seen):
                    grade = ["good", "excellent"][case % 2] if is_bright else "poor"
                    page.locator("fieldset").nth(place).get_by_label(grade).check()
                page.reload()
                if case < 3:
                    page.get_by_role("button", name="Next").click()
            second_tab.get_by_role("button", name="Next").click()  # it was opened before any grade was given
            page.reload()
            screenshot(page, "study")
            assert (
                "4 fully graded" in page.locator("#progress").text_content() and page.evaluate("window.hacked") is None
            )
            for copy in range(2):  # saving twice counts once
                with page.expect_download() as download:
                    page.get_by_role("button", name="Save").click()
                download.value.save_as(returned / f"{participant}-{copy}.json")
    assert orders == {((True, 900), (False, 900)), ((False, 900), (True, 900))}
    result = step1x("study", "collect", tmp_path / "study.key.json", returned, "-o", tmp_path / "ratings.csv", "--json")
    assert (result["participants"], result["grades"]) == (3, 24)
    for file in (tmp_path / "study.key.json", returned / "0-0.json"):
        assert json.loads(file.read_bytes())["pack_version"] == VERSION
    assert {name: each["full"]["value"] for name, each in result["preference"].items()} == pytest.approx(
        {"nadir": 4, "zenith": 9}
    )
    assert '"=' not in (tmp_path / "ratings.csv").read_text(encoding="utf-8")
    step1x("bench", "score", "custom", tmp_path / "results", "--data", table)
    scorers = step1x("agree", tmp_path / "ratings.csv", "--scores", tmp_path / "results", "--json")["scorers"]
    assert {each["scorer"]: each["n"] for each in scorers}["default ssim"] == 8
    stranger = json.loads((returned / "0-0.json").read_bytes()) | {"study": "another"}
    (returned / "0-0.json").write_text(json.dumps(stranger))
    assert "another study" in step1x("study", "collect", tmp_path / "study.key.json", returned, status=1)
