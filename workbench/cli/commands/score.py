"""`step1x score`."""

import argparse
import json
import sys
from typing import Any

from ....engine.common.errors import Step1XError
from ....engine.common.text_files import check_text, printable
from ....engine.imaging.faults import MESSAGES, fault_of
from ....engine.imaging.files import read_photo
from ....engine.scoring.viescore.score import SUB_SCORES, Score
from ..options import judges
from ..options.arguments import add_models_dir, path

_TITLES = {"sc": "semantic consistency", "pq": "perceptual quality"}


def add_parser(commands: Any) -> None:
    parser = commands.add_parser("score", help="score any editor's result from 0 to 10, as GEdit-Bench does")
    parser.set_defaults(run=run)
    parser.add_argument("source", type=path, metavar="SOURCE", help="the image before the edit")
    parser.add_argument("edited", type=path, metavar="EDITED", help="the editor's result")
    parser.add_argument("instruction", metavar="INSTRUCTION", help="what the editor was asked to do")
    parser.add_argument(
        "--json", action="store_true", help="print the result as JSON, with the judge's raw replies and the settings"
    )
    judges.add_cache_option(judges.add_options(parser))
    add_models_dir(parser)


def run(args: argparse.Namespace) -> None:
    check_text(args.instruction)
    source, edited = read_photo(args.source).seen(), read_photo(args.edited).seen()
    score = judges.open_scorer(args).score(source, edited, args.instruction)
    if not score.passes:
        failure = score.failures[0]
        reply = f"\nIts reply was:\n{printable(failure.reply)}" if failure.reply.strip() else ""
        raise Step1XError(
            f"The judge gave no score for {_TITLES[failure.call]}. {failure.cause} "
            f"Run again, or choose another judge.{reply}"
        )
    for failure in score.failures:
        print(f"warning: one scoring pass failed and is left out of the mean. {failure}", file=sys.stderr)
    if fault := fault_of(source, edited):
        print(f"warning: {MESSAGES[fault]}", file=sys.stderr)
    print(json.dumps(score.as_json() | {"fault": fault}) if args.json else printable(_summary(score)))


def _summary(score: Score) -> str:
    lines = [f"{'overall':21}{score.overall:5.2f}"]
    for call, title in _TITLES.items():
        parts = [f"{name} {value:.3g}" for name in SUB_SCORES[call] if (value := score.sub_scores[name]) is not None]
        lines += [f"{title:21}{getattr(score, call):5.2f}  {', '.join(parts)}", f"    {score.reasons[call]}"]
    judge, count = score.setup["judge"], len(score.passes)
    passes = f"{count} pass{'es' * (count > 1)}"
    return "\n".join(
        [*lines, f"{judge['model']}, {judge['protocol']} protocol, {score.setup['rubric']['name']} rubric, {passes}"]
    )
