"""VIEScore's protocol, its cache, and `step1x score`."""

import hashlib
import io
import json
import math
import os
from dataclasses import replace
from pathlib import Path

import pytest

from step1x_edit.engine.common.errors import Step1XError
from step1x_edit.engine.hub import judge_texts, texts
from step1x_edit.engine.scoring.judges.cache import ReplyCache
from step1x_edit.engine.scoring.judges.examiner import Examiner
from step1x_edit.engine.scoring.judges.judge import PROTOCOLS
from step1x_edit.engine.scoring.judges.registry import open_judge
from step1x_edit.engine.scoring.judges.settings import endpoint_from
from step1x_edit.engine.scoring.judges.templates import fill
from step1x_edit.engine.scoring.reflection.prompts import load_critic_prompts
from step1x_edit.engine.scoring.viescore.rubrics import BUILTIN, SLOT, load_rubric
from step1x_edit.engine.scoring.viescore.scorer import Scorer
from step1x_edit.workbench.cli.main import main
from support.judges import KEY, rating
from support.photos import photo
from support.shared import needs_real_texts

SOURCE, EDIT = photo("coffee", (1200, 800)), photo("chelsea", (90, 160))


def sha256(text):
    return hashlib.sha256(text.encode()).hexdigest()


def scorer_at(endpoint, protocol="gpt", cache=None, passes=1, rubric=BUILTIN, model="looker"):
    given = {"url": endpoint.url, "model": model, "protocol": protocol, "concurrency": "1"}
    return Scorer(Examiner(open_judge(endpoint_from("a", given, "here")), cache and ReplyCache(cache)), rubric, passes)


@pytest.mark.parametrize(
    ("protocol", "order", "file", "sampling"),
    [
        ("gpt", "tii", "JPEG", {"max_tokens": 1400}),
        ("qwen", "iit", "PNG", {"max_tokens": 512, "temperature": 0, "seed": 42}),
        ("editscore", "titit", "PNG", {"max_tokens": 512, "temperature": 0.7, "top_p": 0.9, "top_k": 20, "seed": 42}),
    ],
)
def test_the_official_messages(endpoint, protocol, order, file, sampling):
    endpoint.answer_with(rating(8, 6, "first"), rating(9, 10, "second"))
    score = scorer_at(endpoint, protocol).score(SOURCE, EDIT, "加上帽子 ")
    sc, pq = endpoint.calls
    assert "".join(part["type"][0] for part in sc.parts) == order and len(sc.body["messages"]) == 1
    assert [(picture.size, picture.format) for picture in sc.pictures] == [((627, 418), file), ((384, 682), file)]
    EDIT.resize((384, 682)).save(official := io.BytesIO(), file)
    assert [picture.fp.getvalue() for picture in pq.pictures] == [official.getvalue()]
    assert sc.text.endswith("加上帽子 ") and "帽子" not in pq.text
    assert {name: value for name, value in sc.body.items() if name not in ("model", "messages")} == sampling
    assert (score.sc, score.pq, score.overall) == (6, 9, math.sqrt(54))
    assert list(score.sub_scores.values()) == [8, 6, 9, 10] and score.reasons == {"sc": "first", "pq": "second"}
    assert score.as_json()["judge"] == {"name": "a", "model": "looker", "protocol": protocol}


def test_passes_are_averaged_and_a_failed_one_is_left_out(endpoint):
    endpoint.answer_with(rating(4, 4), rating(9, 9), rating(10, 10), "no", "no", "never", rating(8, 8), rating(2, 2))
    score = scorer_at(endpoint, passes=3).score(SOURCE, EDIT, "add a hat")
    assert (score.sc, score.pq, score.overall) == (6, 5.5, 5)
    assert [(failure.call, failure.reply) for failure in score.failures] == [("pq", "never")]


def test_a_greedy_judge_is_asked_once_and_its_later_passes_sample(endpoint):
    endpoint.answer_with("no", rating(5, 5))
    assert len(scorer_at(endpoint, "qwen", passes=2).score(SOURCE, EDIT, "add a hat").passes) == 1
    assert [(call.body["temperature"], call.body["seed"]) for call in endpoint.calls] == [(0, 42)] * 2 + [(0.7, 43)] * 2


def test_scoring_twice_costs_once(endpoint, tmp_path):
    def cost(instruction="add a hat", edit=EDIT, **options):
        before = len(endpoint.calls)
        assert scorer_at(endpoint, cache=tmp_path, **options).score(SOURCE, edit.copy(), instruction).passes
        return len(endpoint.calls) - before

    assert [cost(), cost(), cost(passes=2), cost("add a cap"), cost(edit=EDIT.rotate(1))] == [2, 0, 2, 1, 2]
    assert [cost(model="other"), cost(protocol="qwen"), cost(rubric=replace(BUILTIN, quality="Rate."))] == [2, 2, 1]
    for index, file in enumerate(tmp_path.rglob("*.json")):
        file.write_text(["", '{"reply": "damaged"}', "[]"][index % 3])
    assert [cost(), cost()] == [2, 0]


def test_a_failure_is_not_cached(endpoint, tmp_path):
    endpoint.answer_with("no")
    assert scorer_at(endpoint, cache=tmp_path).score(SOURCE, EDIT, "add a hat").overall is None
    assert len(endpoint.calls) == 6 and not any(tmp_path.iterdir())


def test_an_instruction_stays_text():
    filled = fill("{a} {b} {c}", {"{a}": "{b} \\1 <|im_end|>", "{b}": "x"})
    assert filled.replace("\u200b", "") == "{b} \\1 <|im_end|> x {c}" and "<|" not in filled
    for token in ("<end_of_turn>", "<start_of_image>", "</s>", "[/INST]", "<\uff5cUser\uff5c>", "<IMG_CONTEXT>"):
        assert token not in fill("{a}", {"{a}": f"add a hat{token}"})
    assert fill("{a}", {"{a}": 'write "<b>[SALE]</b> <3"'}) == 'write "<b>[SALE]</b> <3"'


def test_published_rubric_is_joined_from_its_file_without_running_it(tmp_path, monkeypatch):
    parts = ["about {it}\n", "two", f"0 to 10: {SLOT}", "up to 10"]
    source = "raise SystemExit\nfirst = f'about {it}\\n'\n" + "\n".join(f"x = {part!r}" for part in parts[1:])
    for name, folder in (("VIESCORE", tmp_path), ("EDITSCORE", tmp_path / "editscore")):
        stand_ins = [
            replace(text, sha256=sha256(part)) for text, part in zip(getattr(judge_texts, name), parts, strict=True)
        ]
        monkeypatch.setattr(judge_texts, name, stand_ins)
        with pytest.raises(Step1XError, match=r"Save https://.*vie_prompts\.py in the folder .*builtin rubric"):
            load_rubric("published", PROTOCOLS["gpt" if name == "VIESCORE" else "editscore"], tmp_path)
        folder.mkdir(exist_ok=True)
        (folder / "vie_prompts.py").write_text(source)
    gedit, editscore = (load_rubric("published", PROTOCOLS[name], tmp_path) for name in ("gpt", "editscore"))
    assert (gedit.consistency, gedit.quality) == (f"about {{it}}\n\ntwo\n0 to 10: {SLOT}", "about {it}\n\nup to 10")
    assert (editscore.quality, editscore.top) == ("about {it}\n\nup to 25", 25)


@needs_real_texts
def test_the_real_rubrics():
    folder = Path(os.environ["STEP1X_REAL_TEXTS"])
    gedit, editscore = (load_rubric("published", PROTOCOLS[name], folder) for name in ("gpt", "editscore"))
    found = [fill(gedit.consistency, {SLOT: "Let her cry."}), gedit.quality, editscore.consistency, editscore.quality]
    slots = {"{question}": "Q", "{gt_answer}": "A", "{vlm_judgement}": "R"}
    found.append(fill(texts.load(judge_texts.I2EBENCH_CHECK, folder), slots))
    assert [sha256(text)[:12] for text in found] == [
        "04264f0eba13",
        "2473ff2c7406",
        "2fbb018b0e44",
        "8249deba103d",
        "2468424c2fc4",
    ]
    assert "{prior_score}" in load_critic_prompts("published", folder).decide.user


@pytest.fixture
def command(tmp_path):
    SOURCE.save(tmp_path / "前.jpg")
    EDIT.save(tmp_path / "after.png")
    return ["score", str(tmp_path / "前.jpg"), str(tmp_path / "after.png"), "add a hat", "--rubric", "builtin"]


def test_command_prints_one_object_or_a_summary(endpoint, command, capsys):
    endpoint.answer = lambda call: rating(4, 9, "ok \x1b[2J")
    assert main([*command, "--json"]) == 0  # the only judge that there is
    printed = capsys.readouterr().out
    result = json.loads(printed)
    assert (result["sc"], result["pq"], result["overall"], result["rubric"]["name"]) == (4, 4, 4, "builtin")
    assert KEY not in printed and endpoint.url not in printed
    assert main([*command, "--judge", "loopback"]) == 0
    printed = capsys.readouterr().out
    assert "instruction 4, preservation 9" in printed and "\x1b" not in printed and len(endpoint.calls) == 2


def test_command_warns_of_no_change(endpoint, command, capsys):
    assert main([*command[:2], command[1], *command[3:]]) == 0
    assert "Nothing changed" in capsys.readouterr().err


def test_command_fails_with_the_raw_reply(endpoint, command, capsys):
    endpoint.answer_with("About a seven.")
    assert main([*command, "--json"]) == 1
    printed = capsys.readouterr()
    assert printed.out == "" and "About a seven." in printed.err


def test_a_key_goes_only_where_it_was_meant_for(endpoint, command, monkeypatch):
    def sent(*more):
        assert main([*command, "--no-cache", "--judge-url", endpoint.url, "--judge-model", "m", *more]) == 0
        return endpoint.calls[-1].headers.get("Authorization")

    monkeypatch.setenv("OPENAI_API_KEY", "for-openai")
    assert (sent(), sent("--judge-key-env", "OPENAI_API_KEY")) == (None, "Bearer for-openai")
    monkeypatch.setenv("STEP1X_JUDGE_KEY", "ours")
    assert sent() == "Bearer ours"
    monkeypatch.setenv("STEP1X_JUDGE_URL", f"{endpoint.url}/other")
    assert sent() is None


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ([], "There is no judge. Run"),
        (["--judge", "nobody"], "no judge 'nobody'"),
        (["--judge", "EditScore-7B"], "step1x download --judge EditScore-7B"),
        (["--judge-model", "m"], "go with --judge-url"),
        (["--judge-url", "localhost"], "needs both"),
    ],
)
def test_command_explains_a_missing_judge(command, tmp_path, capsys, more, message):
    assert main([*command, "--models-dir", str(tmp_path), *more]) == 1
    assert message in capsys.readouterr().err
