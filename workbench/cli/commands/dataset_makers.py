"""The kinds of `step1x dataset make`, with their options."""

import argparse
from collections.abc import Iterator
from typing import Any

from ....engine.common.errors import Step1XError
from ....engine.common.options import MAX_SEED
from ....engine.common.text_files import read_lines
from ...runs.workflow import load_workflow
from ...training.triplets.importing import Importer
from ...training.triplets.making import Maker
from ...training.triplets.motion import MotionMaker
from ...training.triplets.pairs import PairMaker
from ...training.triplets.redrawing import ROUTES, RedrawMaker, shipped_workflow
from ...training.triplets.sides import Sides
from ...training.triplets.text import WORDS, TextMaker
from ...training.triplets.tone import ToneMaker
from ...training.triplets.tone_effects import EFFECTS
from ..options import flags, runs
from ..options.arguments import add_number, add_path


def _kind(kinds: Any, name: str, about: str, given: str = "a folder of images", per_picture: int = 0) -> Any:
    parser = kinds.add_parser(name, help=about, description=about)
    add_path(parser, "input", given)
    if per_picture:
        add_number(parser, "--per-picture", (1, 100), "how many variations to make of each image", default=per_picture)
        add_number(parser, "--seed", (0, MAX_SEED), "the seed for all random choices", default=0)
    return parser


def _add_sides(parser: argparse.ArgumentParser, kind: str) -> None:
    for role, when in (("source", "before"), ("target", "after")):
        about = f"the {kind} that has the images {when} the edit; default: found by its name"
        parser.add_argument(f"--{role}", default="", metavar="NAME", help=about)


def add_parsers(kinds: Any) -> Iterator[argparse.ArgumentParser]:
    parser = _kind(
        kinds,
        "pairs",
        "align and check your own before-and-after pairs",
        "a folder with two subfolders, such as before/ and after/ or control/ and images/, or with files called "
        "NAME_before and NAME_after, or NAME_start and NAME_end",
    )
    _add_sides(parser, "subfolder, or the ending of the files' names,")
    parser.add_argument(
        "--instruction",
        default="",
        help="the instruction for pairs that have no NAME.txt; default: none, to caption them later",
    )
    parser.add_argument(
        "--category",
        default=PairMaker.category,
        help="the category to file the pairs under; default: %(default)s (portrait retouching)",
    )
    yield parser
    parser = _kind(
        kinds, "tone", "change the colour grade or exposure, or degrade images to teach the repair", per_picture=2
    )
    parser.add_argument(
        "--effect", action="append", choices=EFFECTS, help="an effect to use; can be repeated; default: all effects"
    )
    yield parser
    parser = _kind(kinds, "text", "draw a word on each image, then replace or remove the word", per_picture=2)
    add_path(parser, "--words", "a text file of words to draw, one per line; default: a built-in list")
    add_path(
        parser,
        "--font",
        "a .ttf, .otf or .ttc font to draw with; can be repeated; default: Pillow's font",
        action="append",
        default=[],
    )
    yield parser
    parser = _kind(
        kinds,
        "motion",
        "pick pairs of video frames in which only the foreground moves",
        "a video, or a folder of videos",
    )
    for name, about in (
        ("every", "the time from one pair to the next"),
        ("gap", "the time between the two frames of a pair"),
    ):
        default = getattr(MotionMaker, name)
        add_number(parser, f"--{name}", (0.01, 3600), about, float, default=default, metavar="SECONDS")
    yield parser
    for name, route in ROUTES.items():
        about = "use a ComfyUI workflow to make this edit: " + route.instruction.format(subject="SUBJECT", into="INTO")
        parser = _kind(
            kinds,
            name,
            about + " Each pair is also reversed, to teach adding the subject." * (name == "remove"),
            per_picture=1,
        )
        parser.set_defaults(subject=[], into=[])
        if route.has_subject:
            parser.add_argument(
                "--subject",
                action="append",
                help="the object to find; can be repeated; default: the lines of the .txt file beside each image",
            )
        if name != "remove":
            parser.add_argument(
                "--into",
                action="append",
                help=f"the text for INTO; can be repeated; default: {', '.join(route.choices) or 'none'}",
            )
        add_path(
            parser, "--workflow", "the workflow to run, exported in API format; default: the one included in this pack"
        )
        flags.add(parser, ["server", "models_dir"])
        yield parser
    parser = _kind(
        kinds,
        "import",
        "copy the triplets of another dataset",
        "a metadata.json, a table of triplets, or a HumanEdit folder",
    )
    _add_sides(parser, "column")
    yield parser


def chosen(args: argparse.Namespace) -> Maker:
    if args.kind not in ("motion", "import") and not args.input.is_dir():
        raise Step1XError(f"{args.input} is not a folder. Name the folder that contains the images.")
    if args.kind == "pairs":
        return PairMaker(args.input, args.instruction.strip(), args.category, Sides(args.source, args.target))
    if args.kind == "tone":
        return ToneMaker(args.input, tuple(args.effect or EFFECTS), args.per_picture, args.seed)
    if args.kind == "text":
        words, fonts = tuple(read_lines(args.words)) if args.words else WORDS, [font.read_bytes() for font in args.font]
        return TextMaker(args.input, words, tuple(fonts) or (None,), args.per_picture, args.seed)
    if args.kind == "motion":
        return MotionMaker(args.input, args.every, args.gap)
    if args.kind == "import":
        return Importer(args.input, Sides(args.source, args.target))
    workflow = load_workflow(args.workflow or shipped_workflow(args.kind), may_lack_text=args.kind == "remove")
    subjects, into = (tuple(filter(None, map(str.strip, texts))) for texts in (args.subject, args.into))
    editor = runs.workflow_editor(args, workflow)
    return RedrawMaker(args.kind, args.input, workflow, editor, subjects, into, args.per_picture, args.seed)
