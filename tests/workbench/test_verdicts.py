"""A report says which editor is ahead, gives tables for a paper, and shows nothing that is out of date."""

import csv
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import ImageEnhance
from scipy import stats

from step1x_edit.workbench.benchmarks.gedit.dataset import GROUPS
from step1x_edit.workbench.benchmarks.gedit.published import published_rows
from step1x_edit.workbench.benchmarks.reports.duels import Yardstick, duels
from step1x_edit.workbench.benchmarks.reports.estimates import Cell, value_of
from step1x_edit.workbench.benchmarks.reports.for_papers import as_latex, as_markdown
from step1x_edit.workbench.benchmarks.reports.report import Findings, Report, Table, TableRow
from step1x_edit.workbench.benchmarks.scores import Scored
from step1x_edit.workbench.client.install import home_folder
from step1x_edit.workbench.runs.journal import Record
from support.browser import chromium, screenshot
from support.judges import completion, likes_bright
from support.published import MINI, key, own_table, picture, save
from support.shared import EVAL_DATA, needs_eval_data

PLAIN = Yardstick("score", value_of("x"))
JUDGED = ["--judge", "loopback", "--rubric", "builtin"]


def run_of(name, scores, languages=("en",)):
    """`scores` has each category's values. None is a failed row."""
    records = [
        Record(
            f"{category}/{language}/{number}",
            fields={"category": category, "key": str(number), "instruction": "edit"},
            values={"x": value},
            error=None if value is not None else "failed",
        )
        for category, values in scores.items()
        for number, value in enumerate(values)
        for language in languages
    ]
    return Scored(name, "default", records, Path())


def test_the_interval_is_the_paired_t_tests_on_the_rows_that_both_have():
    random = np.random.default_rng(0)
    first = random.uniform(0, 9, 30)
    second = first + 0.3 + random.normal(0, 0.2, 30)
    runs = [run_of("a", {"all": [*first, 9.0]}), run_of("b", {"all": [*second, None]})]
    (duel,) = duels(runs, PLAIN)
    assert (duel.overall.low, duel.overall.high) == pytest.approx(stats.ttest_rel(second, first).confidence_interval())
    assert stats.ttest_ind(second, first).pvalue > 0.5  # only pairing can tell them apart
    assert (
        duel.sentence.startswith("b is ahead of a by 0.3") and "30 rows that both have. That is more" in duel.sentence
    )
    assert "left out (1)" in duel.details
    assert duel.most_different["b"][0].ahead.id == f"all/en/{(second - first).argmax()}"


@pytest.mark.parametrize(
    ("second", "languages", "words"),
    [
        ([6] * 5, ["en"], "too few to tell"),
        ([6] * 5, ["en", "cn"], "too few to tell"),
        ([6, 4, 7, 3, 6, 4, 6], ["en"], "could be chance"),
        ([6, 6, 5, 5, 5, 5], ["en"], "too few to tell"),
        ([5 + 1e-15] * 7, ["en"], "are level"),
        ([5] * 7, ["en"], "are level"),
    ],
)
def test_no_lead_is_called_clear_without_evidence(second, languages, words):
    runs = [run_of("a", {"all": [5] * len(second)}, languages), run_of("b", {"all": second}, languages)]
    (duel,) = duels(runs, PLAIN)
    assert words in duel.sentence and not duel.overall.is_clear


def test_categories_count_as_the_benchmark_counts_them():
    runs = [
        run_of("a", {"many": [5, 6] * 10, "few": [0, 1] * 3}),
        run_of("b", {"many": [4, 5] * 10, "few": [3, 4] * 3}),
    ]
    (by_row,), (by_category,) = duels(runs, PLAIN), duels(runs, replace(PLAIN, by_category=True))
    assert (by_row.ahead.name, by_category.ahead.name, by_category.overall.value) == ("a", "b", 1)
    assert by_category.details.count("by more than chance") == 2
    runs = [
        run_of("a", {"clip": [20, 30] * 3, "ssim": [0.1, 0.2] * 3}),
        run_of("b", {"clip": [19, 29] * 3, "ssim": [0.3, 0.4] * 3}),
    ]
    assert duels(runs, replace(PLAIN, by_category=True, has_one_scale=False))[0].ahead.name == "b"


def test_small_categories_neither_hide_their_spread_nor_change_the_weighting():
    by_category = replace(PLAIN, by_category=True)
    runs = [run_of("a", dict.fromkeys("xyz", (5, 5))), run_of("b", {"x": [6, 6], "y": [4, 4], "z": [6, 6]})]
    assert "could be chance" in duels(runs, by_category)[0].sentence
    runs = [run_of("a", {"x": [6] * 20, "y": [0]}), run_of("b", {"x": [5] * 20, "y": [9]})]
    assert duels(runs, by_category)[0].sentence.startswith("b is ahead of a by 4 ")


def test_the_leader_meets_each_rival_and_rows_of_another_table_are_not_paired():
    runs = [run_of(name, {"all": [level, level + 1] * 4}) for name, level in (("low", 1), ("top", 7), ("next", 6))]
    assert [(duel.ahead.name, duel.behind.name) for duel in duels(runs, PLAIN)] == [("top", "next"), ("top", "low")]
    assert duels([*runs, run_of("one row", {"all": [9]})], PLAIN)[0].sentence.startswith("top is ahead of next")
    for record in runs[0].records:
        record.fields["instruction"] = "another"
    assert duels(runs[:2], PLAIN) == []


def test_names_stay_text_in_markdown_and_latex():
    name = "[a_b](http://x) | <i> \\input{c} 50% $&#~^\n*"
    rows = [TableRow(name, [Cell(1, 0.5, 1.5, 9)]), TableRow("uneven", [Cell(0.9, 0.5, 1, 9)])]
    report = Report("own", "Own", [], Findings([Table("T", ["a_b"], rows, digits=1)]), cautions=[name])
    assert r"| \[a\_b\](http\://x) \| \<i\> \\input{c} 50% \$\&\#\~^ \* | 1.0 ± 0.5 |" in as_markdown(report)
    latex = [line for line in as_latex(report).splitlines() if not line.startswith("%")]
    assert r"uneven & 0.9 (0.5 to 1.0) \\" in latex and not any(r"\input" in line for line in latex)
    assert [line for line in latex if line.startswith("{[}a\\_b") and r"50\% \$\&\#" in line and line.count(" & ") == 1]


@needs_eval_data
def test_the_papers_rows_are_those_in_its_authors_data():
    names = {"Step1X-Edit": "Step1X-Edit v1.0", "Step1X-Edit(v1.1)": "Step1X-Edit v1.1", "Gemini": "Gemini 2.0 Flash"}
    with (EVAL_DATA / "gedit_group_tables" / "group_scores.csv").open() as file:
        theirs = {
            (
                row["table"][:2].lower(),
                "Qwen" in row["table"],
                names.get(row["model"], row["model"].replace("-Pix", "Pix")),
            ): row["published_overall"]
            for row in csv.DictReader(file)
        }
    ours = [(language, row) for language in ("en", "cn") for row in published_rows(language) if "arXiv" in row.source]
    assert len(ours) == 24
    for language, row in ours:
        assert row.cells[2].value == float(theirs[language, "Qwen" in row.judge, row.name])


def official(root, editor, label, level):
    for group in GROUPS:
        rows = "".join(f"{n},{level + n / 10},{level},True,en\n" for n in range(3))
        (folder := root / editor / label).mkdir(parents=True, exist_ok=True)
        header = "key,sementics_score,quality_score,intersection_exist,instruction_language\n"
        (folder / f"{editor}_{group}_all_vie_score.csv").write_text(header + rows)


def test_no_table_or_comparison_mixes_judges(step1x, tmp_path):
    def report():
        found = step1x("bench", "report", "gedit", tmp_path, "--json")
        for table in found["tables"] + found["published"]:
            assert all(row["judge"] == table["judge"] and row["source"] for row in table["rows"] if row["is_published"])
        return found, {table["title"]: [row["name"] for row in table["rows"]] for table in found["tables"]}

    official(tmp_path, "a", "gpt4o", 5)
    found, tables = report()
    assert {f"Step1X-Edit v1.{minor}" for minor in range(3)} | {"a (gpt4o)"} < {*tables["English, full set"]}
    assert [table["title"] for table in found["published"]] == ["English, full set, as published with Qwen2.5-VL-72B"]
    official(tmp_path, "b", "qwen25vl", 9)
    found, tables = report()
    assert found["comparisons"] == [] and "cannot be compared" in found["cautions"][0]
    assert "b (qwen25vl)" not in tables["English, full set, scored by GPT-4.1"]
    official(tmp_path, "c", "gpt4o", 6)
    assert [(each["ahead"], each["behind"]) for each in report()[0]["comparisons"]] == [("c (gpt4o)", "a (gpt4o)")]


def test_two_flat_folders_give_a_winner_a_bill_and_a_table_for_a_paper(step1x, data, endpoint, tmp_path, capsys):
    for number, group in enumerate(GROUPS):
        for name, factor in (("bright", 1.5 if number else 0.6), ("dim", 0.9)):
            save(
                ImageEnhance.Brightness(picture(number)).enhance(factor),
                tmp_path / name / f"{group}_en_{key(number)}.jpg",
            )
    usage = {"usage": {"prompt_tokens": 1000, "completion_tokens": 50, "total_tokens": 1100}}
    endpoint.answer = lambda call: completion(likes_bright(call)) | usage
    (home_folder() / "judges.yaml").write_text(endpoint.settings(input_price=2, output_price=8))
    for name in ("bright", "dim"):
        said = step1x(
            "bench", "score", "gedit", tmp_path / name, "--data", data.gedit, "--language", "en", *JUDGED, status=1
        )
        assert "12 rows take 24 calls to the judge 'loopback'" in said  # one has no result, so it fails without a call
        assert "22 calls to the judge, with 22,000 input and 2,200 output tokens, which cost 0.0616" in said
    command = ["bench", "report", "gedit", tmp_path / "bright", tmp_path / "dim", "-o", tmp_path / "page.html"]
    text = step1x(*command)
    assert text.startswith("bright (loopback-builtin) is ahead of dim") and "That is more than chance" in text
    assert "which cost 0.0616" in text and "GPT-4o" not in text
    for form, suffix in (("markdown", "md"), ("latex", "tex")):
        assert step1x(*command, "--format", form) == (tmp_path / f"page_tables.{suffix}").read_text(encoding="utf-8")
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 1400, "height": 900})
        page.goto((tmp_path / "page.html").as_uri())
        screenshot(page, "verdict", full_page=True)
        assert (
            page.locator("h1 + p").text_content()
            == text.partition("). ")[0].partition("\n")[0].removesuffix(").") + ")."
        )
        assert page.locator(".contrasts").evaluate_all(
            "all => all.map(each => each.querySelectorAll('img').length)"
        ) == [12, 3]


def test_flat_folders_of_one_name_take_the_given_names_and_a_renamed_result_is_still_checked(step1x, tmp_path):
    table = own_table(tmp_path, 3)
    for name, turn in (("ours", 0), ("theirs", 9)):
        (tmp_path / name / "results" / "logs").mkdir(parents=True)
        for number in range(3):
            save(picture(number).rotate(turn), tmp_path / name / "results" / f"R{number}.jpg")
        step1x("bench", "score", "custom", tmp_path / name / "results", "--data", table, "--name", name)
    (tmp_path / "ours/results/R1.jpg").unlink()
    save(picture(8), tmp_path / "ours/results/r1.png")
    report = step1x("bench", "report", "custom", tmp_path / "ours/results", tmp_path / "theirs/results", "--json")
    assert report["comparisons"][0]["sentence"].startswith("ours is ahead of theirs")
    assert report["runs"][0]["out_of_date"] == ["r1"]


def test_a_flat_file_that_fits_two_rows_is_refused(step1x, data, endpoint, tmp_path):
    save(picture(0), tmp_path / f"{key(0)}.png")
    command = [
        "bench",
        "score",
        "gedit",
        tmp_path,
        "--data",
        data.gedit,
        "--category",
        GROUPS[0],
        "--count",
        "2",
        *JUDGED,
    ]
    assert "Choose among them with --language" in step1x(*command, status=1) and not endpoint.calls
    assert "1 rows done" in step1x(*command[:-6], "--count", "1", "--language", "cn", *JUDGED)


@pytest.mark.parametrize("is_old", [False, True])
def test_a_changed_result_is_out_of_date_until_it_is_scored_again(step1x, server, tmp_path, is_old):
    root, table = tmp_path / "mini", own_table(tmp_path, 4)
    step1x("bench", "run", "custom", "-o", root, "--data", table, "--server", server.url, *MINI)
    step1x("bench", "score", "custom", root)
    if is_old:  # version 0.1.0 saved no hash of the result alone
        rows = [*map(json.loads, (journal := root / "scores/mini/default/rows.jsonl").read_text().splitlines())]
        assert all(row["values"].pop("result") for row in rows)
        journal.write_text("".join(json.dumps(row) + "\n" for row in rows))
    save(picture(7), root / "mini" / "r1.png")
    (about,) = step1x("bench", "report", "custom", root, "--json")["runs"]
    assert (about["scored"], about["out_of_date"]) == (3, ["r1"]) and about["seconds_per_edit"] > 0
    assert "1 score is out of date and left out" in step1x("bench", "report", "custom", root)
    (tmp_path / "people.csv").write_text("item,rating\nr0,1\nr1,2\nr2,3\nr3,5")
    scorer = step1x("agree", tmp_path / "people.csv", "--scores", root, "--json")["scorers"][0]
    assert scorer["n"] == 3 and "out of date" in scorer["note"]
    assert step1x("bench", "score", "custom", root).startswith("1 rows done, 3 kept")
    assert step1x("bench", "report", "custom", root, "--json")["cautions"] == []
    save(picture(8), tmp_path / "2.png")
    assert step1x("bench", "report", "custom", root, "--json")["runs"][0]["out_of_date"] == ["r2"]
