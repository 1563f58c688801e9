"""Have a judge model write each triplet's instruction, in English and Chinese, over several rounds."""

import json
import re
from dataclasses import dataclass, replace
from typing import Any

from ....engine.common.errors import Step1XError
from ....engine.common.hashes import short_hash
from ....engine.scoring.judges.examiner import Examiner
from ....engine.scoring.judges.judge import NoAnswerError
from ....engine.scoring.judges.replies import find_object, text_of
from ....engine.scoring.judges.templates import fill
from ....engine.scoring.reflection.critic import shown
from ....engine.scoring.reflection.replies import MAX_INSTRUCTION
from ...runs.billing import run_judged
from ...runs.rows import Row
from ...runs.runner import Tally
from ...runs.work import Check, Outcome, PlainWorker, RowError
from .dataset import Dataset
from .filtering import NO_INSTRUCTION, NOT_SCORED, task_of, verdicts
from .making import random_for

MAX_DRAFTS = 5
_EXAMPLES_SHOWN = 12
_CHINESE = re.compile("[\u4e00-\u9fff]")
_TASK = (
    "The second picture is an edit of the first. Write the request that someone holding only the first would type to "
    "get the second. Make it one short command that names what changes and where. Mention nothing that stays the "
    "same. Put words that appear in a picture inside double quotes.\n"
)
_STYLE = "Match the tone, length and detail of these requests, which are for other pictures:\n{examples}\n"
_DRAFT = "Here is a draft. Keep what both pictures bear out, drop what they do not, and add what it misses:\n{draft}\n"
_FIXED = "The request is already written, so keep its meaning exactly and only give it in both languages:\n{draft}\n"
_FORM = 'Reply with one JSON object and nothing else: {"english": "...", "chinese": "..."}'


def read_caption(reply: str) -> tuple[str, str]:
    found = find_object(reply, "english")
    english, chinese = (text_of(found.get(name) or "") for name in ("english", "chinese"))
    is_whole = all(0 < len(text) <= MAX_INSTRUCTION and not text.endswith(("…", "...")) for text in (english, chinese))
    if not (is_whole and _CHINESE.search(chinese)):
        raise NoAnswerError("The reply does not contain a complete instruction in both English and Chinese.", reply)
    return english, chinese


@dataclass(frozen=True)
class Captioner(PlainWorker):
    examiner: Examiner
    rounds: int = 2
    examples: tuple[str, ...] = ()
    rewrite: bool = False
    """Whether to replace existing instructions. If False, they are kept and only translated."""

    def calls(self, fields: dict[str, Any]) -> int:
        old = fields["as_made"]
        return 1 if (old["instruction"] or old["instruction_cn"]) and not self.rewrite else self.rounds

    def work(self, job: Row, check: Check) -> Outcome:
        old, pictures = job.fields["as_made"], [shown(job.photo(role).seen()) for role in ("source", "target")]
        given = "instruction" if old["instruction"] else "instruction_cn"
        is_kept, draft, drafts = bool(old[given]) and not self.rewrite, old[given], []
        manner = self.examiner.judge.identity.manner
        examples = "\n".join(f"- {each}" for each in random_for(job.id, 0).permutation(self.examples)[:_EXAMPLES_SHOWN])
        for number in range(self.calls(job.fields)):
            template = _TASK + (_FIXED if is_kept else _STYLE * bool(examples) + _DRAFT * bool(draft)) + _FORM
            text = fill(template, {"{examples}": examples, "{draft}": draft})
            question = manner.question(text, pictures, replace(manner.sampling, seed=manner.sampling.seed + number))
            try:
                english, chinese = self.examiner.ask(question, read_caption, check)
            except NoAnswerError as error:
                raise RowError(f"The judge wrote no caption. {error.cause}", {"reply": error.reply}) from None
            draft = json.dumps({"english": english, "chinese": chinese}, ensure_ascii=False)
            drafts.append([english, chinese])
        texts = {"instruction": english, "instruction_cn": chinese}
        labels = dict.fromkeys(texts, f"model: {self.examiner.judge.identity.model}")
        if is_kept:
            is_chinese = len(_CHINESE.findall(re.sub('".*?"|“.*?”', "", old[given]))) > 1
            own = "instruction_cn" if is_chinese else given
            texts[own], labels[own] = old[given], old["labels"][given]
        return Outcome(texts | {"labels": labels, "drafts": drafts})


def run_captions(dataset: Dataset, captioner: Captioner, skip_failed: bool = False) -> Tally:
    """Captions the triplets that have not been filtered out and lack a language, or all of them when rewriting."""
    judge = captioner.examiner.judge
    if judge.identity.manner.is_editscore:
        raise Step1XError("EditScore only scores. For captions, use an endpoint or a general vision-language model.")
    rows, run = list(dataset.triplets()), dataset.run("captions")
    found = verdicts(dataset, rows)
    run.note(settings={"judge": judge.identity.as_json(), "rounds": captioner.rounds})
    stamp = short_hash(judge.identity.model, str(captioner.rounds), str(captioner.rewrite), *captioner.examples)
    tasks = [
        task_of(row, short_hash(stamp, repr(made)), as_made=made, before={name: row.fields[name] for name in made})
        for row, made in ((row, row.fields["as_made"]) for row in rows)
        if found[row.id] in (None, NO_INSTRUCTION, NOT_SCORED)
        and (captioner.rewrite or not (row.instruction and row.fields["instruction_cn"]))
    ]
    return run_judged(run, lambda: iter(tasks), captioner, judge, captioner.calls, skip_failed)
