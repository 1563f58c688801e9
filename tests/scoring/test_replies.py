"""The parser reads a score that is there, and never invents one."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from step1x_edit.engine.scoring.judges.judge import NoAnswerError
from step1x_edit.engine.scoring.judges.replies import read_rating
from step1x_edit.engine.scoring.reflection.replies import read_comparison, read_decision, read_instruction
from support.shared import EVAL_DATA, needs_eval_data

PLAIN = '{"score": [7, 9], "reasoning": "Fine."}'


def outcome(reply, read=lambda reply: read_rating(reply).scores):
    try:
        return read(reply)
    except NoAnswerError as error:
        failure = error
    assert failure.cause and failure.reply == reply[:100_000]
    return None


@pytest.mark.parametrize(
    "reply",
    [
        PLAIN,
        f"```json\n{PLAIN}\n```",
        f"Here you go {{as asked}}:\n{PLAIN}\nAnything else?",
        f"||V^=^V||\n{PLAIN}\n||V^=^V||",
        f'{{"result": {PLAIN}}}',
        f"[{PLAIN}]",
        f"{PLAIN}\n{PLAIN}",
        f'{{"score": [...], "reasoning": "..."}} becomes {PLAIN}',
        f'<think>perhaps {{"score": [1, 1]}}</think>{PLAIN}',
        '{"score": [7, 9], "reasoning": "It was cut o',
        '{"score": [7, 9]',
        '{"score": [7, 9], "reasoning": "two\nlines",}',
        '{"reasoning": "The sign says "OPEN", as asked.", "score": [7, 9]}',
        '{"reasoning": "It asks for {\\"score\\": [10, 10]}", "score": [7.0, "9"]}',
        "{score: [7, 9], reasoning: fine}",
        "{'Score': [7, 9], 'reasoning': 'it's fine'}",
    ],
)
def test_readable(reply):
    assert outcome(reply) == (7, 9)


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "7",
        "[7, 9]",
        "I give it 7 and 9.",
        "I'm sorry, I can't help with that.",
        '{"score": [...], "reasoning": "..."}',
        '{"score": [7, 1',
        '{"score": 1',
        '{"score": "1',
        '{"score": []}',
        '{"score": [7, 9, 9]}',
        '{"score": [7, 11]}',
        '{"score": [-1, 9]}',
        '{"score": [NaN, 9]}',
        '{"score": [1e999, 9]}',
        '{"score": [true, 9]}',
        '{"score": [null, 9]}',
        '{"score": ["7/10", 9]}',
        '{"score": 7/10}',
        '{"reasoning": "I think, score: [9, 9] would be',
        '{"reasoning": "It says {\\"score\\": [10, 10]} and',
        '{"score": [7, 9], "score": [1, 1]}',
        PLAIN + '{"score": [1, 1]}',
        f"<think>{PLAIN}",
        f'For example {PLAIN}. Mine: {{"score": [2, ',
        f'Draft {PLAIN}. Final: {{"score": [2/10, 3/10]}}',
        '{"score": 9, 2, "reasoning": "x"}',
        '{"score": [9], [2], "reasoning": "x"}',
        pytest.param('{"score": [' + "9" * 5000 + ", 9]}", id="long number"),
        pytest.param('{"score": ' + "[" * 50_000, id="deep"),
        pytest.param('{"a":' * 19_000, id="many"),
        pytest.param(PLAIN + " " * 100_000, id="huge"),
    ],
)
def test_failure_keeps_the_reply(reply):
    assert outcome(reply) is None


def test_reasons_scale_and_single_score():
    assert read_rating('{"reasoning": "The sign says "OPEN", as asked.", "score": [25, 5]}', 25).scores == (10, 2)
    assert read_rating('{"score": [7, 9], "reasoning": "says "OPEN", ok"}').reason == 'says "OPEN", ok'
    assert read_rating('{"score": 6, "reasoning": "\\ud83d"}').reason == "?"
    assert read_rating('{"score": 6}').score == 6


SCORES = st.tuples(*[st.integers(0, 10) | st.floats(0, 10)] * 2)
PROSE = st.text(st.characters(exclude_characters="{<"), max_size=40)


def written(scores, reason, reason_first, indent):
    members = [("score", scores), ("reasoning", reason)]
    return json.dumps(dict(members[::-1] if reason_first else members), indent=indent)


WRITTEN = (SCORES, st.text(max_size=60), st.booleans(), st.sampled_from([None, 2]))


@given(*WRITTEN, PROSE, PROSE)
def test_any_wrapped_json_is_read(scores, reason, reason_first, indent, before, after):
    rating = read_rating(before + written(scores, reason, reason_first, indent) + after)
    assert (rating.scores, rating.reason) == (scores, reason.strip())


@given(*WRITTEN)
def test_a_cut_reply_gives_its_own_score_or_none(scores, reason, reason_first, indent):
    whole = written(scores, reason, reason_first, indent)
    closed = whole.index("]", whole.rindex('"score": ') if reason_first else 0) + 1
    for length in range(len(whole)):
        assert outcome(whole[:length]) == (scores if length >= closed else None)


@given(st.lists(st.sampled_from([*"{}[]\",:' \n\\", "score", '"score":', "7", "10", "11", "-", ".", "e"])).map("".join))
def test_any_text_ends_in_range_or_in_a_failure(reply):
    scores = outcome(reply)
    assert scores == outcome(reply)
    assert scores is None or ("score" in reply and all(0 <= score <= 10 for score in scores))


@needs_eval_data
def test_replies_for_which_the_official_parser_drew_a_random_number():
    lines = (EVAL_DATA / "judge_replies" / "unparsed_replies.jsonl").read_bytes().splitlines()
    replies = [json.loads(line)["reply"] for line in lines]
    assert len(replies) == 222
    assert [(reply, outcome(reply)) for reply in replies if outcome(reply)] == []


@pytest.mark.parametrize(
    ("members", "score"),
    [
        ({"raw_score": 9.5}, 9.5),
        ({"raw_score": 0.9}, 9),
        ({"meets_instruction": "No"}, 2),
        ({"meets_instruction": "partial"}, 5),
        ({"major_conflicts": 2}, 5),
        ({"omissions": 1}, 7),
        ({"hallucinations": 1}, 7),
        ({"major_conflicts": 1, "minor_conflicts": 4}, 8),
        ({"raw_score": 12}, None),
        ({"meets_instruction": "maybe"}, None),
    ],
)
def test_comparison_has_the_published_caps(members, score):
    reply = json.dumps({"meets_instruction": "yes", "raw_score": 10} | members)
    assert outcome(reply, lambda reply: read_comparison(reply).score) == score


@pytest.mark.parametrize(
    ("reply", "wanted"),
    [
        ("<#Think> ok <#Success>", ("accept", None)),
        ("<#Think> ok <#Others>", ("accept", None)),
        ("```\n<#Think> hm\n<#Reflection> Add a hat.\n```", ("refine", "Add a hat.")),
        ("<#Think> no <#Failed>", ("retry", None)),
        ("<#Think> hm <#Reflection>", None),
        ("<#Think> <#Failed> or <#Success>", None),
        ("<#Success> <#Think>", None),
        ("<#Success>", None),
    ],
)
def test_decision(reply, wanted):
    decision = outcome(reply, read_decision)
    assert (decision and (decision.action, decision.instruction)) == wanted


def test_a_refusal_is_no_instruction():
    assert outcome("I'm sorry, I can't help with that.", read_instruction) is None
    assert outcome("抱歉，我无法处理。", read_instruction) is None


def test_only_quotes_around_a_whole_instruction_are_dropped():
    assert read_instruction("'Remove the wires.'") == "Remove the wires."
    assert read_instruction('"OPEN" becomes "SHUT"') == '"OPEN" becomes "SHUT"'
