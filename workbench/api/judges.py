"""Finds the judge that the user chose, and opens it or makes it known to a private server."""

import os
from dataclasses import replace
from pathlib import Path
from urllib.parse import urlsplit

from ...engine.common.errors import Step1XError
from ...engine.hub import texts
from ...engine.hub.catalogue import JUDGES_FOLDER
from ...engine.scoring.judges.cache import ReplyCache
from ...engine.scoring.judges.examiner import Examiner
from ...engine.scoring.judges.places import FILE_NAME, VARIABLES
from ...engine.scoring.judges.registry import find_judge, local_settings, models_in, open_judge
from ...engine.scoring.judges.settings import (
    FROM_ENVIRONMENT,
    EndpointSettings,
    Settings,
    endpoint_from,
    named_judges,
)
from ...engine.scoring.viescore.rubrics import load_rubric
from ...engine.scoring.viescore.scorer import Scorer
from ..client.graphs import ENCODER, Choosing
from ..client.install import data_folder, home_folder, model_folders
from .models import ServerSetup
from .options import ChoosingOptions, JudgeOptions


def texts_folder(options: JudgeOptions) -> Path:
    return texts.folder_in(data_folder(options.models_dir))


def is_given(options: JudgeOptions) -> bool:
    if not options.judge_url and (options.judge_model or options.judge_key_env or options.judge_protocol):
        raise Step1XError("--judge-model, --judge-key-env and --judge-protocol go with --judge-url. Add --judge-url.")
    return bool(options.judge or options.judge_url)


def chosen(options: JudgeOptions) -> Settings:
    home, folders = home_folder(), model_folders(data_folder(options.models_dir), JUDGES_FOLDER)
    if is_given(options) and options.judge_url:
        return _from_options(options)
    if not options.judge:
        return find_judge(_only_name(home, folders), home, folders)
    is_name = options.judge in named_judges(home) or options.judge in models_in(folders)
    if not is_name and (folder := Path(options.judge).expanduser()).is_dir():
        return local_settings(Path(os.path.abspath(folder)), folders)
    return find_judge(options.judge, home, folders)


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


def _from_options(options: JudgeOptions) -> Settings:
    given = {"url": options.judge_url, "model": options.judge_model, "protocol": options.judge_protocol}
    settings = endpoint_from(
        options.judge_model or "", {k: v for k, v in given.items() if v}, "--judge-url with --judge-model"
    )
    # An API key is sent only to the address that it belongs to.
    usual = [VARIABLES["key"]] if os.environ.get(VARIABLES["url"], options.judge_url) == options.judge_url else []
    usual += ["OPENAI_API_KEY"] if urlsplit(settings.url)[:2] == ("https", "api.openai.com") else []
    return replace(settings, key_env=options.judge_key_env or next(filter(os.environ.get, usual), ""))


def open_examiner(options: JudgeOptions) -> Examiner:
    return Examiner(open_judge(chosen(options)), None if options.no_cache else ReplyCache.in_home(home_folder()))


def open_scorer(options: JudgeOptions) -> Scorer:
    examiner = open_examiner(options)
    return Scorer(
        examiner, load_rubric(options.rubric, examiner.judge.identity.manner, texts_folder(options)), options.passes
    )


def for_editing(options: ChoosingOptions) -> tuple[Choosing, ServerSetup]:
    how = Choosing(ENCODER, options.best_of, options.think, options.reflect, options.rubric, options.passes)
    is_named = is_given(options)
    if not how.uses_judge:
        if is_named:
            raise Step1XError("A judge is used only with --best-of 2 or more, --think or --reflect. Add one of them.")
        return Choosing(), ServerSetup()
    if options.judge == ENCODER or not (is_named or how.tries > 1):
        return how, ServerSetup()
    if options.server and not options.judge:
        raise Step1XError("With --server, the judge must be a name that the server knows. Give it with --judge.")
    name, setup = (str(options.judge), ServerSetup()) if options.server else _made_known(options)
    return replace(how, judge=name), setup


def _made_known(options: JudgeOptions) -> tuple[str, ServerSetup]:
    settings = chosen(options)
    if not isinstance(settings, EndpointSettings):
        is_listed = settings.name in named_judges(home_folder())
        return settings.name, ServerSetup(
            paths={} if is_listed else {JUDGES_FOLDER: (settings.adapter or settings.path).parent}
        )
    values = {"url": settings.url, "model": settings.model, "key": settings.read_key(), "protocol": settings.protocol}
    if not options.judge_url:
        return settings.name, ServerSetup()
    return FROM_ENVIRONMENT, ServerSetup({VARIABLES[name]: value for name, value in values.items()})
