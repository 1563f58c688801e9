"""Reports: the published figures come out, and the page holds text as text."""

import csv
import json
from dataclasses import astuple
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import numpy as np
import pytest
from scipy import stats

from step1x_edit.workbench.benchmarks.gedit.dataset import GROUPS
from step1x_edit.workbench.benchmarks.ratings.study_results import Grade, preferences
from step1x_edit.workbench.benchmarks.reports.estimates import mean, share, sum_of_means, value_of
from step1x_edit.workbench.runs.journal import Record
from support.browser import chromium, screenshot
from support.published import MARKUP, key, picture, save
from support.shared import EVAL_DATA, needs_eval_data

SIZES = dict(zip(GROUPS, (40, 40, 40, 40, 70, 60, 60, 57, 60, 99, 40), strict=True))
VALUE = value_of("x")


def records(values):
    return [Record("", values={"x": value}) for value in values]


def write_first_generation(root, editor, scores, instruction="edit it"):
    """`scores` has each group's rows."""
    folder = root / editor / "gpt4o" / "eval_results_new"
    folder.mkdir(parents=True)
    header = (
        "source_image edited_image instruction sementics_score quality_score intersection_exist instruction_language"
    )
    for group, own in scores.items():
        rows = [["s", f"/their/{key(n)}.png", instruction, x, x, n % 2 == 0, "en"] for n, x in enumerate(own)]
        for name in (group, "combined"):
            with (folder / f"{editor}_{name}_gpt_score.csv").open("w", newline="", encoding="utf-8") as file:
                csv.writer(file).writerows([header.split(), *rows, *rows[:1]])  # its resume doubles rows


def test_intervals_are_the_textbooks():
    values = np.random.default_rng(0).normal(size=(2, 9)) * [[1], [3]]
    cell = mean([*records(values[0]), Record("", error="no")], VALUE)
    assert (cell.low, cell.high) == pytest.approx(stats.ttest_1samp(values[0], 0).confidence_interval())
    assert (cell.n, cell.failed) == (9, 1)
    cell = sum_of_means([records(values[0]), records(-values[1])], VALUE, 1)
    assert (cell.low, cell.high) == pytest.approx(stats.ttest_ind(*values, equal_var=False).confidence_interval())
    cell = share(records([1, 0, 0, 0, 1]), VALUE)
    assert (cell.low, cell.high) == pytest.approx(stats.binomtest(2, 5).proportion_ci(method="wilson"))
    assert (cell.value, cell.low, cell.high) == pytest.approx((0.4, 0.11762, 0.76928), abs=1e-5)


def test_only_a_benchmark_with_ranks_takes_peoples_ranks(step1x, tmp_path):
    write_first_generation(tmp_path, "a", {group: [9, 7] for group in GROUPS})
    assert "Leave out --human-ranks" in step1x("bench", "report", "gedit", tmp_path, "--human-ranks", "x.csv", status=1)


def test_gedits_headline_is_the_mean_of_group_means(step1x, tmp_path):
    write_first_generation(tmp_path, "a", {group: [0] * 99 if group == "text_change" else [9, 7] for group in GROUPS})
    write_first_generation(tmp_path, "b", {group: [5, 25] for group in GROUPS[1:]} | {GROUPS[0]: []})
    report = step1x("bench", "report", "gedit", tmp_path, "--json")
    a, b = (each["en"] for each in report["headlines"].values())
    assert (a["full"]["overall"], a["intersection"]["overall"]) == pytest.approx((80 / 11, 90 / 11))
    assert b["full"]["overall"] is None and b["full"]["groups"][GROUPS[1]] == 5
    assert [(run["scored"], run["failed"]) for run in report["runs"]] == [(119, 0), (10, 10)]


@needs_eval_data
def test_gedits_published_headlines(step1x, tmp_path):
    with (EVAL_DATA / "gedit_group_tables" / "group_scores.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["published_overall"]]
    for number, row in enumerate(rows):
        write_first_generation(tmp_path, f"{number:02}", {group: [row[group]] * size for group, size in SIZES.items()})
    wanted = pytest.approx([float(row["published_overall"]) for row in rows], abs=0.001)
    from_rows = step1x("bench", "report", "gedit", tmp_path, "--json")["headlines"]
    assert len(rows) == 36 and [each["en"]["full"]["overall"] for each in from_rows.values()] == wanted
    tables = step1x("bench", "report", "gedit", EVAL_DATA / "gedit_group_tables", "--json")["tables"]
    assert [row["cells"][0]["value"] for each in tables for row in each["rows"] if row["cells"][1]["value"]] == wanted


@needs_eval_data
def test_i2ebenchs_published_summaries_exactly(step1x, tmp_path):
    folder = EVAL_DATA / "i2ebench"
    report = step1x("bench", "report", "i2ebench", folder, "--json", "-o", tmp_path)
    editors = [run["name"] for run in report["runs"]]
    assert editors == ["hqedit", "instructpix2pix", "magicbrush"]
    for name in ("summary", "summary_ori"):
        theirs = json.loads((folder / "eval_scripts" / f"{name}.json").read_bytes())
        ours = json.loads((tmp_path / f"report_{name}.json").read_bytes())
        assert ours == report[name] and len(ours) == 16
        assert [(d, [each[e] for e in editors]) for d, each in ours] == [
            (d, [each[e] for e in editors]) for d, each in theirs
        ]
    theirs = json.loads((folder / "eval_scripts" / "summary_model_type_avg_score.json").read_bytes())
    for wording, ours in report["summary_model_type_avg_score"].items():
        for editor in editors:
            assert {c: each["score"] for c, each in ours[editor].items()} == {
                c: each["score"] for c, each in theirs[wording][editor].items()
            }
    assert report["change_rate"]["magicbrush"]["ObjectRemoval"] == pytest.approx(1.647, abs=0.001)


def test_i2ebenchs_content_scores_and_rank_alignment(step1x, tmp_path):
    for editor, ssim in {"a": 0.9, "b": 0.6, "c": 0.3}.items():
        rows = {
            "RegionAccuracy": {"evaluation": {"RegionAccuracy": ssim}, "type": "Animal"},
            "Counting": {
                "evaluation": {"VLM_judgement": "2"},
                "final_judgement": "Eyes do not agree",
                "type": "animal",
            },
            "StyleAlteration": {"evaluation": {"clip_score": 21}},
        }
        for dimension, row in rows.items():
            (folder := tmp_path / "EditEval_ori" / dimension).mkdir(parents=True, exist_ok=True)
            (folder / f"{editor}.json").write_text(json.dumps({"7": {"image": "x.jpg"} | row}))
    (tmp_path / "people.csv").write_text(
        "Model;Dimension;Rank\nA;region accuracy;1\nB;RegionAccuracy;3\nC;RegionAccuracy;2"
    )
    report = step1x("bench", "report", "i2ebench", tmp_path, "--json", "--human-ranks", tmp_path / "people.csv")
    contents = report["summary_model_type_avg_score"]["EditEval_ori"]["a"]
    assert {name: each["score"] for name, each in contents.items()} == {"animal": 0.6333, "global": 0.2}
    alignment = report["tables"][-1]
    assert alignment["rows"][0]["cells"][alignment["columns"].index("RegionAccuracy")]["value"] == pytest.approx(0.5)


def test_the_page_is_self_contained_and_shows_text_as_text(step1x, tmp_path):
    random = np.random.default_rng(0)
    for editor, level in (("=first<b>", 7), ("second", 5)):
        scores = {group: (level + random.normal(size=4) + random.normal()).clip(0, 10) for group in GROUPS}
        write_first_generation(tmp_path, editor, scores, MARKUP)
    for group in GROUPS:
        for number, suffix in np.ndindex(4, 2):
            name = f"{key(number)}{'_SRCIMG' * suffix}.png"
            save(picture(number + 3 * suffix, (300, 200)), tmp_path / "second" / "fullset" / group / "en" / name)
    step1x("bench", "report", "gedit", tmp_path, "-o", tmp_path / "out" / "page.html")
    with (tmp_path / "out" / "page.csv").open(encoding="utf-8-sig") as file:
        assert next(csv.DictReader(file))["run"] == "'=first<b> (gpt4o)"
    with chromium() as browser:
        page, requests = browser.new_page(viewport={"width": 1400, "height": 900}), []
        page.on("request", lambda request: requests.append(request.url))
        page.goto((tmp_path / "out" / "page.html").as_uri())
        screenshot(page, "report", full_page=True)
        assert [url for url in requests if not url.startswith("data:")] == [page.url]
        assert page.locator("figcaption b").all_text_contents() == [MARKUP] * 24 and page.locator("script").count() == 0
        assert page.locator("img").evaluate_all("all => all.map(image => image.naturalWidth)") == [300] * 40
        assert page.locator("svg polygon title").all_text_contents() == ["=first<b> (gpt4o)", "second (gpt4o)"]


def test_intervals_stay_on_the_scale(step1x, tmp_path):
    for editor, own in (("high", [10, 10, 10, 10, 10, 3]), ("low", [0, 0, 0, 0, 0, 1])):
        write_first_generation(tmp_path, editor, dict.fromkeys(GROUPS, own))
    report = step1x("bench", "report", "gedit", tmp_path, "--json")
    cells = [cell for table in report["tables"] for row in table["rows"] for cell in row["cells"] if cell["n"]]
    assert (min(cell["low"] for cell in cells), max(cell["high"] for cell in cells)) == (0, 10)
    assert max(cell["high"] for cell in report["comparisons"][0]["by_category"].values()) == 10
    assert mean([Record("", values={"ssim": x}) for x in (0.99, 0.9)], value_of("ssim")).high == 1
    grades = [Grade(str(n), "a", "all", "me", rating) for n, rating in enumerate((2, 10, 10))]
    assert astuple(preferences(grades).rows[0].cells[0])[1:3] == (2, 10)


def test_the_page_links_the_tables_that_are_beside_it(step1x, tmp_path):
    write_first_generation(tmp_path, "a", {group: [9, 7] for group in GROUPS})
    step1x("bench", "report", "gedit", tmp_path, "-o", file := tmp_path / "out" / "猫 #1 100%.html")
    with chromium() as browser:
        (page := browser.new_page()).goto(file.as_uri())
        links = page.get_by_role("link").evaluate_all("all => all.map(link => link.href)")
    assert {Path(url2pathname(urlsplit(link).path)) for link in links} == {*file.parent.iterdir()} - {file} != set()
