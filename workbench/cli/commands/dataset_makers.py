"""The kinds of `step1x dataset make`, with their options."""

import argparse
from collections.abc import Iterator
from typing import Any

from ..errors import Step1XError
from ..runs.workflow import load_workflow
from ..settings import MAX_SEED
from ..text_files import read_lines
from ..training.triplets.importing import Importer
from ..training.triplets.making import Maker
from ..training.triplets.motion import MotionMaker
from ..training.triplets.pairs import PairMaker
from ..training.triplets.redrawing import ROUTES, RedrawMaker, shipped_workflow
from ..training.triplets.text import WORDS, TextMaker
from ..training.triplets.tone import ToneMaker
from ..training.triplets.tone_effects import EFFECTS
from . import runs
from .arguments import add_models_dir, between, path


def _kind(kinds: Any, name: str, about: str, given: str = "a folder of pictures", per_picture: int = 0) -> Any:
    parser = kinds.add_parser(name, help=about, description=about)
    parser.add_argument("input", type=path, metavar="INPUT", help=given)
    if per_picture:
        parser.add_argument(
            "--per-picture", type=between(int, 1, 100), default=per_picture, metavar="N", help="default: %(default)s"
        )
        parser.add_argument("--seed", type=between(int, 0, MAX_SEED), default=0, metavar="N", help="default: 0")
    return parser


def add_parsers(kinds: Any) -> Iterator[argparse.ArgumentParser]:
    parser = _kind(
        kinds, "pairs", "align and check your own pairs", "before/ and after/, or NAME_before and NAME_after"
    )
    parser.add_argument("--instruction", default="", help="for pairs without a NAME.txt; otherwise caption them later")
    parser.add_argument("--category", default=PairMaker.category, help="default: %(default)s, the portrait group")
    yield parser
    parser = _kind(kinds, "tone", "grade or expose pictures, or spoil them and learn to undo it", per_picture=2)
    parser.add_argument("--effect", action="append", choices=EFFECTS, help="repeatable; default: all")
    yield parser
    parser = _kind(kinds, "text", "draw a word, and replace or remove it", per_picture=2)
    parser.add_argument("--words", type=path, metavar="FILE", help="one on a line")
    parser.add_argument("--font", type=path, action="append", default=[], metavar="FILE", help="repeatable")
    yield parser
    parser = _kind(kinds, "motion", "frames in which only the foreground moves", "a video, or a folder of them")
    for name, meaning in (("every", "between pairs"), ("gap", "between a pair's frames")):
        about = f"{meaning}; default: %(default)s"
        parser.add_argument(
            f"--{name}",
            type=between(float, 0.01, 3600),
            default=getattr(MotionMaker, name),
            metavar="SECONDS",
            help=about,
        )
    yield parser
    for name, route in ROUTES.items():
        about = "through a workflow: " + route.instruction.format(subject="SUBJECT", into="INTO")
        parser = _kind(kinds, name, about + " Also read backwards, to add it." * (name == "remove"), per_picture=1)
        parser.set_defaults(subject=[], into=[])
        if route.has_subject:
            parser.add_argument(
                "--subject", action="append", help="what to find; repeatable; default: each picture's .txt"
            )
        if name != "remove":
            parser.add_argument(
                "--into", action="append", help=f"repeatable; default: {', '.join(route.choices) or 'none'}"
            )
        parser.add_argument("--workflow", type=path, metavar="FILE", help="API format; default: the shipped one")
        parser.add_argument("--server", metavar="URL", help="use a running ComfyUI")
        add_models_dir(parser)
        yield parser
    yield _kind(kinds, "import", "copy another dataset", "a metadata.json, a table, or HumanEdit's folder")


def chosen(args: argparse.Namespace) -> Maker:
    if args.kind not in ("motion", "import") and not args.input.is_dir():
        raise Step1XError(f"{args.input} is not a folder. Name the one that holds the pictures.")
    if args.kind == "pairs":
        return PairMaker(args.input, args.instruction.strip(), args.category)
    if args.kind == "tone":
        return ToneMaker(args.input, tuple(args.effect or EFFECTS), args.per_picture, args.seed)
    if args.kind == "text":
        words, fonts = tuple(read_lines(args.words)) if args.words else WORDS, [font.read_bytes() for font in args.font]
        return TextMaker(args.input, words, tuple(fonts) or (None,), args.per_picture, args.seed)
    if args.kind == "motion":
        return MotionMaker(args.input, args.every, args.gap)
    if args.kind == "import":
        return Importer(args.input)
    workflow = load_workflow(args.workflow or shipped_workflow(args.kind), may_lack_text=args.kind == "remove")
    subjects, into = (tuple(filter(None, map(str.strip, texts))) for texts in (args.subject, args.into))
    return RedrawMaker(
        args.kind,
        args.input,
        workflow,
        runs.workflow_editor(args, workflow),
        subjects,
        into,
        args.per_picture,
        args.seed,
    )
