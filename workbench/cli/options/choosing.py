"""The options that make an edit use a judge: best of several seeds, thinking and reflection."""

import argparse

from ....engine.common.errors import Step1XError
from ....engine.common.options import MAX_ROUNDS, MAX_TRIES, TURBO
from ....engine.hub.catalogue import JUDGES_FOLDER
from ....engine.scoring.judges.settings import FROM_ENVIRONMENT, VARIABLES, EndpointSettings, named_judges, protocol_of
from ...client.graphs import ENCODER, Choosing, EditSettings
from ...client.install import HOME_VARIABLE, home_folder
from . import judges
from .arguments import between
from .models import ServerSetup


def add_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("improving the result with a judge")
    choice = group.add_mutually_exclusive_group()
    choice.add_argument(
        "--best-of",
        type=between(int, 1, MAX_TRIES),
        default=1,
        metavar="N",
        help="edit with N seeds and keep the result that the judge scores highest; default: 1",
    )
    choice.add_argument(
        "--reflect",
        type=between(int, 1, MAX_ROUNDS),
        default=0,
        metavar="N",
        help="have the judge review the result and refine it, for up to N edits in all",
    )
    group.add_argument(
        "--think", action="store_true", help="have the judge first rewrite the instruction as concrete changes"
    )
    judges.add_options(parser, f"`{ENCODER}` (the model's own encoder), or for --best-of the only judge available")


def chosen(args: argparse.Namespace) -> tuple[Choosing, ServerSetup]:
    is_given = judges.is_given(args)
    if not (args.best_of > 1 or args.reflect or args.think):
        if is_given:
            raise Step1XError("A judge is used only with --best-of 2 or more, --think or --reflect. Add one of them.")
        return Choosing(), ServerSetup()
    name, setup = ENCODER, ServerSetup({HOME_VARIABLE: str(home_folder())} if not args.server else {})
    if args.judge != ENCODER and (is_given or args.best_of > 1):
        if args.server and not args.judge:
            raise Step1XError("With --server, the judge must be a name that the server knows. Give it with --judge.")
        name = args.judge if args.server else _made_known(args, setup)
    # A running server's judge settings cannot be read from here, so the kind of judge is inferred from its name.
    kind = name if args.server or name == ENCODER else protocol_of(judges.chosen(args))
    cannot_think = args.best_of > 1 and "editscore" in kind.lower()
    return Choosing(name, args.best_of, args.think, args.reflect, args.rubric, args.passes, cannot_think), setup


def _made_known(args: argparse.Namespace, setup: ServerSetup) -> str:
    settings = judges.chosen(args)
    if not isinstance(settings, EndpointSettings):
        if settings.name not in named_judges(home_folder()):
            setup.paths[JUDGES_FOLDER] = (settings.adapter or settings.path).parent
        return settings.name
    key = settings.read_key()
    if not args.judge_url:
        return settings.name
    values = {"url": settings.url, "model": settings.model, "key": key, "protocol": settings.protocol}
    setup.environment.update({VARIABLES[name]: value for name, value in values.items()})
    return FROM_ENVIRONMENT


def check_combination(settings: EditSettings, saves_latent: bool = False) -> None:
    choosing, plain = settings.choosing, EditSettings()
    if saves_latent and (choosing.rounds or choosing.tries > 1):
        raise Step1XError("--save-latent cannot be used with --best-of or --reflect. Remove one of them.")
    if saves_latent and settings.speed == TURBO:
        raise Step1XError("--save-latent cannot be used with turbo, which has no single latent. Use another --speed.")
    unused = {
        "--negative": settings.negative,
        "--denoise": settings.denoise != plain.denoise,
        "--mask-context, --mask-grow or --mask-feather": settings.masking != plain.masking,
        "--passes": choosing.passes > 1,
    }
    if choosing.rounds and (option := next(filter(unused.get, unused), None)):
        raise Step1XError(f"--reflect cannot be used with {option}. Remove one of them.")
