"""What a judge is asked when it thinks about an instruction or reflects on an edit."""

from dataclasses import dataclass
from pathlib import Path

from ...hub import judge_texts
from ..viescore.rubrics import BUILTIN, Rubric, check_rubric, load_published


@dataclass(frozen=True)
class Prompt:
    user: str
    system: str = ""


@dataclass(frozen=True)
class CriticPrompts:
    """The placeholders have the same names as in the official prompts. `critic.py` fills them in."""

    think: Prompt
    describe: Prompt
    compare: Prompt
    decide: Prompt
    rubric: Rubric
    score_systems: tuple[str, str] = ("", "")
    languages: tuple[str, str] = ("English", "Chinese")


BUILTIN_PROMPTS = CriticPrompts(
    think=Prompt(
        "Someone wants this picture edited, and a literal-minded tool will do it. Work out what would visibly differ "
        "once their wish is met. Say that as at most three plain commands, each naming a thing in the picture and what "
        "to do to it. Keep words that are to appear in the picture inside double quotes. If the wish is already plain, "
        "repeat it. Answer in {language_type}, with the commands alone and no list.\n\nThe wish: {original_instruction}"
    ),
    describe=Prompt(
        "Imagine this picture once the request below has been carried out and nothing else has been touched. Describe "
        "that picture in two or three sentences of {language_type}. Invent nothing.\n\nThe request: {instruction_cn}"
    ),
    compare=Prompt(
        "The picture is the outcome of a request. Hold it against what was hoped for.\n\nThe request: {instruction}\n"
        "Hoped for: {description}\n\nReply with one JSON object and nothing else. It has "
        '"meets_instruction" (the word yes, partial or no), "major_conflicts" and "minor_conflicts" (how many large '
        'and small things differ), "omissions" (how many large things are there but were not hoped for), "raw_score" '
        '(from 0 to 10) and "reason" (one sentence of {language_type}).'
    ),
    decide=Prompt(
        "The first picture was edited into the second, for this request: {instruction_cn}\n"
        "An earlier look gave it {prior_score} out of 10, because: {prior_reason}\n\n"
        "Begin your reply with <#Think> and a sentence or two of your own view. End it with just one of these:\n"
        "<#Success> if the request is met.\n"
        "<#Reflection> and then a new command, if one more edit of the second picture would meet it. Whoever carries "
        "that out sees only the second picture, so ask only for what is still missing.\n"
        "<#Failed> if the second picture is spoilt, so that it is better to begin again."
    ),
    rubric=BUILTIN,
)


def load_critic_prompts(name: str, texts_folder: Path) -> CriticPrompts:
    check_rubric(name)
    if name == BUILTIN.name:
        return BUILTIN_PROMPTS
    think, describe, compare, decide = (
        Prompt(load_published(exchange.user, texts_folder), load_published(exchange.system, texts_folder))
        for exchange in (judge_texts.THINK, judge_texts.DESCRIBE, judge_texts.COMPARE, judge_texts.DECIDE)
    )
    context, two_pictures, consistency, quality, sc_system, pq_system = (
        load_published(text, texts_folder) for text in (*judge_texts.REFLECTION_RUBRIC, *judge_texts.REFLECTION_SYSTEMS)
    )
    rubric = Rubric(name, "\n\n".join([context, two_pictures, consistency]), "\n\n".join([context, quality]))
    return CriticPrompts(think, describe, compare, decide, rubric, (sc_system, pq_system), ("英文", "中文"))
