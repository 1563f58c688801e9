"""The judges that the user has set up in `judges.yaml` or the environment. URLs and API keys come only from here.

Errors end up in ComfyUI's history and log, so they never quote a value from these settings: it might be an API key.
"""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit, urlunsplit

import yaml
from pydantic import TypeAdapter, ValidationError

from ...common.errors import Step1XError
from ...common.notices import Notice, Words
from ...common.text_files import read_text
from .judge import PROTOCOLS
from .places import FILE_NAME, VARIABLES

FORMAT_VERSION = 1
FROM_ENVIRONMENT = "environment"

_NUMBERS: dict[str, tuple[type, float, float]] = {
    "timeout": (float, 0.1, 3600),
    "retries": (int, 0, 20),
    "concurrency": (int, 1, 256),
    "max_tokens": (int, 1, 200_000),
    "ask_after": (int, 0, 999_999),
    "input_price": (float, 0, 100_000),
    "output_price": (float, 0, 100_000),
}


@dataclass(frozen=True)
class EndpointSettings:
    name: str
    url: str = field(repr=False)
    model: str
    key: str = field(default="", repr=False)
    key_env: str = field(default="", repr=False)
    protocol: str = "gpt"
    thinking: bool = True
    """False asks a thinking model to answer without thinking. True leaves that to the model."""
    timeout: float = 120
    retries: int = 5
    concurrency: int = 4
    max_tokens: int | None = None
    ask_after: int = 50
    """How many calls one run of a workflow may make before the user is asked."""
    input_price: float | None = None
    """For a million tokens, in the user's own currency."""
    output_price: float | None = None

    def read_key(self) -> str:
        key = (os.environ.get(self.key_env, "") if self.key_env else self.key).strip()
        if self.key_env and not key:
            is_name = re.fullmatch(r"[A-Z]+(_[A-Z0-9]+)*", self.key_env)
            variable = self.key_env if is_name else Notice("judge_settings.its_key_env")
            raise Step1XError(Notice("judge_settings.key_not_set", judge=self.name, variable=variable))
        if not re.fullmatch(r"[!-~]*", key):
            raise Step1XError(Notice("judge_settings.odd_key", judge=self.name))
        return key


@dataclass(frozen=True)
class LocalSettings:
    name: str
    path: Path
    adapter: Path | None = None
    protocol: str | None = None
    """None chooses by folder name: EditScore's protocol for its adapters, otherwise GEdit-Bench's Qwen protocol."""


Settings = EndpointSettings | LocalSettings


def named_judges(home: Path) -> dict[str, Settings]:
    file = home / FILE_NAME
    judges = _from_file(file) if file.is_file() else {}
    if os.environ.get(VARIABLES["url"]):
        given = {name: os.environ[variable] for name, variable in VARIABLES.items() if os.environ.get(variable)}
        judges[FROM_ENVIRONMENT] = endpoint_from(FROM_ENVIRONMENT, given, Notice("judge_settings.in_environment"))
    return judges


def endpoint_from(name: str, given: Mapping[str, str], where: Words) -> EndpointSettings:
    """Validate an endpoint's settings. `where` says where they came from, and begins any error message."""
    _check_names(given, EndpointSettings, list(PROTOCOLS), where)
    if not ("url" in given and "model" in given):
        raise _wrong(where, Notice("judge_settings.incomplete"))
    values = {setting: _parsed(setting, text, where) for setting, text in given.items()}
    if "key" in given and "key_env" in given:
        raise _wrong(where, Notice("judge_settings.two_keys"))
    if ("input_price" in given) != ("output_price" in given):
        raise _wrong(where, Notice("judge_settings.one_price"))
    return EndpointSettings(name, **values)


def _from_file(file: Path) -> dict[str, Settings]:
    top = _read_yaml(file)
    if not isinstance(top, dict) or top.keys() - {"version", "judges"}:
        raise _wrong(str(file), Notice("judge_settings.bad_top_level"))
    if "version" in top and top["version"] != str(FORMAT_VERSION):
        raise _wrong(str(file), Notice("judge_settings.other_version", format_version=FORMAT_VERSION))
    judges = top.get("judges") or {}
    if not isinstance(judges, dict) or not all(isinstance(given, dict) for given in judges.values()):
        raise _wrong(str(file), Notice("judge_settings.bad_form"))
    return {name: _judge_from(name, given, file) for name, given in judges.items()}


def _read_yaml(file: Path) -> Any:
    try:
        # BaseLoader leaves every value as text, so that a model called 4.10 does not become the number 4.1.
        loader = yaml.BaseLoader(read_text(file, may_be_empty=True))
        _refuse_repeats(file, tree := loader.get_single_node())
        return loader.construct_document(tree) if tree else {}
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
    # Raised outside the except block, so that YAML's error, which quotes the line, is not chained to it.
    place = Notice("judge_settings.at_line", line=mark.line + 1) if mark else ""
    raise Step1XError(Notice("judge_settings.not_yaml", file=file, place=place))


def _refuse_repeats(file: Path, tree: Any, depth: int = 3) -> None:
    seen = set()
    for key, value in tree.value if isinstance(tree, yaml.MappingNode) and depth else ():
        if str(key.value) in seen:
            raise Step1XError(Notice("judge_settings.repeated_name", line=key.start_mark.line + 1, file=file))
        seen.add(str(key.value))
        _refuse_repeats(file, value, depth - 1)


def _judge_from(name: str, given: Mapping[str, Any], file: Path) -> Settings:
    where = Notice("judge_settings.in_file", name=name, file=file)
    given = {key.lower().replace("-", "_"): value for key, value in given.items() if value != ""}
    if "path" not in given:
        return endpoint_from(name, given, where)
    _check_names(given, LocalSettings, [protocol for protocol in PROTOCOLS if protocol != "gpt"], where)
    folders = {key: file.parent / Path(given[key]).expanduser() for key in ("path", "adapter") if key in given}
    return LocalSettings(name, folders["path"], folders.get("adapter"), given.get("protocol"))


def _check_names(given: Mapping[str, Any], kind: type[Settings], protocols: list[str], where: Words) -> None:
    known = [each.name for each in fields(kind) if each.name != "name"]
    if not all(setting in known and isinstance(value, str) for setting, value in given.items()):
        raise _wrong(where, Notice("judge_settings.unknown_setting", settings=", ".join(known)))
    if "protocol" in given and given["protocol"] not in protocols:
        raise _wrong(where, Notice("judge_settings.bad_protocol", choices=", ".join(protocols)))


def _parsed(setting: str, text: str, where: Words) -> Any:
    """pydantic's errors quote what the user typed, so they are neither shown nor chained to ours."""
    if setting in _NUMBERS:
        kind, low, high = _NUMBERS[setting]
        with suppress(ValidationError):
            if low <= (number := TypeAdapter[float](kind).validate_python(text)) <= high:
                return number
        raise _wrong(where, Notice("judge_settings.bad_number", name=setting, low=low, high=high))
    if setting == "thinking":
        with suppress(ValidationError):
            return TypeAdapter(bool).validate_python(text)
        raise _wrong(where, Notice("judge_settings.bad_thinking"))
    return _completions_url(text.strip(), where) if setting == "url" else text


def _completions_url(url: str, where: Words) -> str:
    """Accepts the API's base URL, the server's bare address, or the full /chat/completions URL.

    pydantic's URL types are not used, because they respell the URL, which is part of every cache key.
    """
    try:
        parts = urlsplit(url)
        is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and " " not in url
    except ValueError:
        is_valid = False
    if not is_valid:
        raise _wrong(where, Notice("judge_settings.bad_url"))
    if "@" in parts.netloc:
        raise _wrong(where, Notice("judge_settings.password_in_url"))
    base = parts.path.rstrip("/").removesuffix("/chat/completions") or "/v1"
    return urlunsplit(parts._replace(path=f"{base}/chat/completions", fragment=""))


def _wrong(where: Words, problem: Notice) -> Step1XError:
    return Step1XError(Notice("judge_settings.wrong", where=where, problem=problem))
