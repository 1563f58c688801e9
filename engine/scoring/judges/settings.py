"""The judges that the user has set up in `judges.yaml` or the environment. URLs and API keys come only from here.

Errors end up in ComfyUI's history and log, so they never quote a value from these settings: it might be an API key.
"""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, ClassVar, TypeVar
from urllib.parse import urlsplit, urlunsplit

import yaml
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, field_validator, model_validator

from ...common.errors import Step1XError
from ...common.notices import Notice, Words
from ...common.text_files import read_text
from .judge import PROTOCOLS

FILE_NAME = "judges.yaml"
FORMAT_VERSION = 1
FROM_ENVIRONMENT = "environment"
VARIABLES = {name: f"STEP1X_JUDGE_{name.upper()}" for name in ("url", "model", "key", "protocol")}

_RANGES: dict[str, tuple[float, float]] = {
    "timeout": (0.1, 3600),
    "retries": (0, 20),
    "concurrency": (1, 256),
    "max_tokens": (1, 200_000),
    "ask_after": (0, 999_999),
}
_RANGES |= {"input_price": (0, 100_000), "output_price": (0, 100_000)}


@dataclass(frozen=True)
class EndpointSettings:
    name: str
    url: str = field(repr=False)
    model: str
    key: str = field(default="", repr=False)
    key_env: str = field(default="", repr=False)
    protocol: str = "gpt"
    timeout: float = 120
    retries: int = 5
    concurrency: int = 4
    max_tokens: int | None = None
    thinking: bool = True
    """False asks a thinking model to answer without thinking. True leaves that to the model."""
    input_price: float | None = None
    """For a million tokens, in the user's own currency."""
    output_price: float | None = None
    ask_after: int = 50
    """How many calls one run of a workflow may make before the user is asked."""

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


def protocol_of(settings: Settings) -> str:
    if isinstance(settings, EndpointSettings) or settings.protocol:
        return str(settings.protocol)
    names = " ".join(folder.name for folder in (settings.path, settings.adapter) if folder).lower()
    return "qwen" if "editscore" not in names else "editscore-qwen3" if "qwen3" in names else "editscore"


def named_judges(home: Path) -> dict[str, Settings]:
    file = home / FILE_NAME
    judges = _from_file(file) if file.is_file() else {}
    if os.environ.get(VARIABLES["url"]):
        given = {name: os.environ[variable] for name, variable in VARIABLES.items() if os.environ.get(variable)}
        judges[FROM_ENVIRONMENT] = endpoint_from(FROM_ENVIRONMENT, given, Notice("judge_settings.in_environment"))
    return judges


def endpoint_from(name: str, given: Mapping[str, str], where: Words) -> EndpointSettings:
    """Validate an endpoint's settings. `where` says where they came from, and begins any error message."""
    return EndpointSettings(name, **_validated(_EndpointSchema, dict(given), where).model_dump(exclude_none=True))


def _from_file(file: Path) -> dict[str, Settings]:
    judges = _validated(_FileSchema, _read_yaml(file), str(file)).judges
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
    local = _validated(_LocalSchema, given, where)
    adapter = file.parent / local.adapter.expanduser() if local.adapter else None
    return LocalSettings(name, file.parent / local.path.expanduser(), adapter, local.protocol)


class _Schema(BaseModel):
    model_config = ConfigDict(extra="forbid", hide_input_in_errors=True, allow_inf_nan=False)

    messages: ClassVar[dict[str, Notice]]
    """What to tell the user, by the type of pydantic's error or else by the field. "" covers all other errors."""


_Parsed = TypeVar("_Parsed", bound=_Schema)


def _validated(schema: type[_Parsed], given: Any, where: Words) -> _Parsed:
    """Uses none of pydantic's own messages, because they can quote what the user typed."""
    try:
        return schema.model_validate(given)
    except ValidationError as error:
        # Report an unknown name first, because a misspelt setting also counts as missing. Then report a missing one.
        problem = max(error.errors(), key=lambda each: (each["type"] == "extra_forbidden", each["type"] == "missing"))
    if problem["type"] == "value_error":  # from one of the validators below
        message = problem["ctx"]["error"].args[0]
    else:
        names = ("",) if problem["type"] == "extra_forbidden" else (problem["type"], *problem["loc"][:1], "")
        message = next(schema.messages[name] for name in map(str, names) if name in schema.messages)
    # Raised outside the except block, so that pydantic's error is not chained to it.
    raise Step1XError(Notice("judge_settings.wrong", where=where, problem=message))


def _in_range(name: str) -> Any:
    return Field(None, ge=_RANGES[name][0], le=_RANGES[name][1])


def _one_of(*choices: str) -> Any:
    return Field(None, pattern=f"^({'|'.join(choices)})$")


def _judge_messages(settings: str, protocols: list[str]) -> dict[str, Notice]:
    return {
        "": Notice("judge_settings.unknown_setting", settings=settings),
        "protocol": Notice("judge_settings.bad_protocol", choices=", ".join(protocols)),
    }


class _FileSchema(_Schema):
    version: str | None = _one_of(str(FORMAT_VERSION))
    judges: Annotated[dict[str, dict[str, Any]], BeforeValidator(lambda judges: judges or {})] = Field({}, repr=False)

    messages: ClassVar[dict[str, Notice]] = {
        "": Notice("judge_settings.bad_top_level"),
        "version": Notice("judge_settings.other_version", format_version=FORMAT_VERSION),
        "judges": Notice("judge_settings.bad_form"),
    }


_LOCAL_PROTOCOLS = [protocol for protocol in PROTOCOLS if protocol != "gpt"]


class _LocalSchema(_Schema):
    path: Path
    adapter: Path | None = None
    protocol: str | None = _one_of(*_LOCAL_PROTOCOLS)

    messages: ClassVar[dict[str, Notice]] = _judge_messages("path, adapter, protocol", _LOCAL_PROTOCOLS)


class _EndpointSchema(_Schema):
    """A setting that is left out is None here, and takes its default from EndpointSettings."""

    url: str = Field(repr=False)
    model: str
    key: str | None = Field(None, repr=False)
    key_env: str | None = Field(None, repr=False)
    protocol: str | None = _one_of(*PROTOCOLS)
    timeout: float | None = _in_range("timeout")
    retries: int | None = _in_range("retries")
    concurrency: int | None = _in_range("concurrency")
    max_tokens: int | None = _in_range("max_tokens")
    ask_after: int | None = _in_range("ask_after")
    thinking: bool | None = None
    input_price: float | None = _in_range("input_price")
    output_price: float | None = _in_range("output_price")

    messages: ClassVar[dict[str, Notice]] = {
        **_judge_messages(f"url, model, key, key_env, protocol, thinking, {', '.join(_RANGES)}", list(PROTOCOLS)),
        **{
            name: Notice("judge_settings.bad_number", name=name, low=low, high=high)
            for name, (low, high) in _RANGES.items()
        },
        "thinking": Notice("judge_settings.bad_thinking"),
        "missing": Notice("judge_settings.incomplete"),
    }

    @field_validator("url")
    @classmethod
    def _completions_url(cls, url: str) -> str:
        """Accepts the API's base URL, the server's bare address, or the full /chat/completions URL.

        pydantic's URL types are not used, because they respell the URL, which is part of every cache key.
        """
        try:
            parts = urlsplit(url := url.strip())
            is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and " " not in url
        except ValueError:
            is_valid = False
        if not is_valid:
            raise ValueError(Notice("judge_settings.bad_url"))
        if "@" in parts.netloc:
            raise ValueError(Notice("judge_settings.password_in_url"))
        base = parts.path.rstrip("/").removesuffix("/chat/completions") or "/v1"
        return urlunsplit(parts._replace(path=f"{base}/chat/completions", fragment=""))

    @model_validator(mode="after")
    def _has_one_key(self) -> "_EndpointSchema":
        if self.key is not None and self.key_env is not None:
            raise ValueError(Notice("judge_settings.two_keys"))
        if (self.input_price is None) != (self.output_price is None):
            raise ValueError(Notice("judge_settings.one_price"))
        return self
