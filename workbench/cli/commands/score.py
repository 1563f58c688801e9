"""`step1x score`."""

import argparse
import json
from typing import Any

from ....engine.common.text_files import printable
from ....engine.scoring.viescore.score import SUB_SCORES, Score
from ...api.editor import SCORE_TITLES, score
from ..options import flags
from ..options.arguments import add_path
from ..options.flags import given_in


def add_parser(commands: Any) -> None:
    parser = commands.add_parser("score", help="score any editor's result from 0 to 10, as GEdit-Bench does")
    parser.set_defaults(run=run)
    add_path(parser, "source", "the image before the edit")
    add_path(parser, "edited", "the editor's result")
    parser.add_argument("instruction", metavar="INSTRUCTION", help="what the editor was asked to do")
    parser.add_argument(
        "--json", action="store_true", help="print the result as JSON, with the judge's raw replies and the settings"
    )
    flags.add_judge(parser)
    flags.add(parser, ["models_dir"])


def run(args: argparse.Namespace) -> None:
    result = score(args.source, args.edited, args.instruction, **given_in(args))
    print(json.dumps(result.as_json()) if args.json else printable(_summary(result.details)))


def _summary(score: Score) -> str:
    lines = [f"{'overall':21}{score.overall:5.2f}"]
    for call, title in SCORE_TITLES.items():
        parts = [f"{name} {value:.3g}" for name in SUB_SCORES[call] if (value := score.sub_scores[name]) is not None]
        lines += [f"{title:21}{getattr(score, call):5.2f}  {', '.join(parts)}", f"    {score.reasons[call]}"]
    judge, count = score.setup["judge"], len(score.passes)
    passes = f"{count} pass{'es' * (count > 1)}"
    return "\n".join(
        [*lines, f"{judge['model']}, {judge['protocol']} protocol, {score.setup['rubric']['name']} rubric, {passes}"]
    )
