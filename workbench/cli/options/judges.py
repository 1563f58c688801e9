"""The options that choose a judge, and the functions that open the chosen judge."""

import argparse
import os
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from ....engine.common.errors import Step1XError
from ....engine.common.options import MAX_PASSES, RUBRICS
from ....engine.hub import texts
from ....engine.hub.catalogue import JUDGES_FOLDER
from ....engine.scoring.judges.cache import ReplyCache
from ....engine.scoring.judges.examiner import Examiner
from ....engine.scoring.judges.judge import PROTOCOLS
from ....engine.scoring.judges.registry import find_judge, local_settings, models_in, open_judge
from ....engine.scoring.judges.settings import (
    FILE_NAME,
    FROM_ENVIRONMENT,
    VARIABLES,
    Settings,
    endpoint_from,
    named_judges,
)
from ....engine.scoring.viescore.rubrics import load_rubric
from ....engine.scoring.viescore.scorer import Scorer
from ...client.install import data_folder, home_folder, model_folders
from .arguments import between


def add_options(parser: argparse.ArgumentParser, default: str = "the only judge available", scores: bool = True) -> Any:
    group = parser.add_argument_group("judge")
    choice = group.add_mutually_exclusive_group()
    choice.add_argument(
        "--judge",
        metavar="NAME",
        help=f"the judge to use: a name in {FILE_NAME} or models/judges, or a model folder; default: {default}",
    )
    choice.add_argument(
        "--judge-url",
        metavar="URL",
        help="use the OpenAI-compatible API at this address as the judge, such as http://localhost:11434/v1",
    )
    group.add_argument("--judge-model", metavar="ID", help="the model to ask for at --judge-url")
    group.add_argument(
        "--judge-key-env",
        metavar="VARIABLE",
        help=f"the environment variable that contains the API key; default: {VARIABLES['key']}",
    )
    group.add_argument(
        "--judge-protocol", choices=PROTOCOLS, help="how to prompt the judge at --judge-url; default: gpt"
    )
    if scores:
        group.add_argument(
            "--rubric",
            choices=RUBRICS,
            default="published",
            help="the judge's prompts: published ones are downloaded, builtin ones work offline; default: published",
        )
        group.add_argument(
            "--passes",
            type=between(int, 1, MAX_PASSES),
            default=1,
            metavar="N",
            help="score each result N times and take the mean; default: 1",
        )
    return group


def add_cache_option(group: Any) -> None:
    group.add_argument("--no-cache", action="store_true", help="do not read or write the cache of the judge's replies")


def texts_folder(args: argparse.Namespace) -> Path:
    return texts.folder_in(data_folder(args.models_dir))


def is_given(args: argparse.Namespace) -> bool:
    if not args.judge_url and (args.judge_model or args.judge_key_env or args.judge_protocol):
        raise Step1XError("--judge-model, --judge-key-env and --judge-protocol go with --judge-url. Add --judge-url.")
    return bool(args.judge or args.judge_url)


def chosen(args: argparse.Namespace) -> Settings:
    home, folders = home_folder(), model_folders(data_folder(args.models_dir), JUDGES_FOLDER)
    if not is_given(args):
        return find_judge(_only_name(home, folders), home, folders)
    if args.judge_url:
        return _from_options(args)
    is_name = args.judge in named_judges(home) or args.judge in models_in(folders)
    if not is_name and (folder := Path(args.judge).expanduser()).is_dir():
        return local_settings(Path(os.path.abspath(folder)), folders)
    return find_judge(args.judge, home, folders)


def _only_name(home: Path, folders: list[Path]) -> str:
    named, local = named_judges(home), [local_settings(path, folders) for path in models_in(folders).values()]
    bases = {judge.path.name for judge in local if judge.adapter}
    names = [*named, *(judge.name for judge in local if judge.name not in bases)]
    if FROM_ENVIRONMENT in named or len(names) == 1:
        return FROM_ENVIRONMENT if FROM_ENVIRONMENT in named else names[0]
    if names:
        raise Step1XError(f"There are several judges: {', '.join(names)}. Choose one with --judge.")
    raise Step1XError(
        "There is no judge. Run `step1x download --judge` for a local one, give --judge-url and --judge-model, "
        f"or name an endpoint in {home / FILE_NAME}."
    )


def _from_options(args: argparse.Namespace) -> Settings:
    given = {"url": args.judge_url, "model": args.judge_model, "protocol": args.judge_protocol}
    settings = endpoint_from(args.judge_model, {k: v for k, v in given.items() if v}, "--judge-url with --judge-model")
    # An API key is sent only to the address that it belongs to.
    usual = [VARIABLES["key"]] if os.environ.get(VARIABLES["url"], args.judge_url) == args.judge_url else []
    usual += ["OPENAI_API_KEY"] if urlsplit(settings.url)[:2] == ("https", "api.openai.com") else []
    return replace(settings, key_env=args.judge_key_env or next(filter(os.environ.get, usual), ""))


def open_examiner(args: argparse.Namespace) -> Examiner:
    return Examiner(open_judge(chosen(args)), None if args.no_cache else ReplyCache.in_home(home_folder()))


def open_scorer(args: argparse.Namespace) -> Scorer:
    examiner = open_examiner(args)
    return Scorer(examiner, load_rubric(args.rubric, examiner.judge.identity.manner, texts_folder(args)), args.passes)
