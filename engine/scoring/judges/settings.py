"""The judges that the user has named, in `judges.yaml` or the environment. Addresses and keys come only from here.

An error about these settings reaches ComfyUI's history and log, so it never quotes a value, which might be a key.
"""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit, urlunsplit

import yaml

from ..errors import Step1XError
from ..text_files import read_text
from .judge import PROTOCOLS

FILE_NAME = "judges.yaml"
FORMAT_VERSION = 1
FROM_ENVIRONMENT = "environment"
VARIABLES = {name: f"STEP1X_JUDGE_{name.upper()}" for name in ("url", "model", "key", "protocol")}

_LIMITS: dict[str, tuple[type, float, float]] = {
    "timeout": (float, 0.1, 3600),
    "retries": (int, 0, 20),
    "concurrency": (int, 1, 256),
    "max_tokens": (int, 1, 200_000),
}
_ENDPOINT_FIELDS = ("url", "model", "key", "key_env", "protocol", *_LIMITS)
_LOCAL_FIELDS = ("path", "adapter", "protocol")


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

    def read_key(self) -> str:
        key = (os.environ.get(self.key_env, "") if self.key_env else self.key).strip()
        if self.key_env and not key:
            is_name = re.fullmatch(r"[A-Z]+(_[A-Z0-9]+)*", self.key_env)
            variable = self.key_env if is_name else "that its key_env names"
            raise Step1XError(
                f"The judge {self.name!r} takes its key from the environment variable {variable}, which is not set. "
                "Set it, and start again."
            )
        if not re.fullmatch(r"[!-~]*", key):
            raise Step1XError(f"The key of the judge {self.name!r} has a space or an odd character. Copy it again.")
        return key


@dataclass(frozen=True)
class LocalSettings:
    name: str
    path: Path
    adapter: Path | None = None
    protocol: str | None = None
    """None means EditScore's for its adapters, and GEdit-Bench's for Qwen otherwise."""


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
        judges[FROM_ENVIRONMENT] = endpoint_from(FROM_ENVIRONMENT, given, "The judge in STEP1X_JUDGE_URL and _MODEL")
    return judges


def _from_file(file: Path) -> dict[str, Settings]:
    try:
        # Every value as the text that was typed, so that a model called 4.10 is not the number 4.1.
        loader = yaml.BaseLoader(read_text(file, may_be_empty=True))
        _refuse_repeats(file, tree := loader.get_single_node())
        contents = loader.construct_document(tree) if tree else {}
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        raise Step1XError(
            f"{file} is not valid YAML{f' at line {mark.line + 1}' if mark else ''}. Indent with spaces, put a space "
            "after each colon, and leave Windows paths without double quotes."
        ) from None
    if not isinstance(contents, dict) or contents.keys() - {"version", "judges"}:
        raise Step1XError(f"{file} may have only `version` and `judges` at its top. Indent each judge under `judges:`.")
    if contents.get("version", str(FORMAT_VERSION)) != str(FORMAT_VERSION):
        raise Step1XError(f"{file} is not of version {FORMAT_VERSION}, which this pack reads. Update the pack.")
    judges = contents.get("judges") or {}
    if not isinstance(judges, dict) or not all(isinstance(given, dict) for given in judges.values()):
        raise Step1XError(f"In {file}, write each judge as `NAME:`, with its settings indented below it.")
    return {name: _judge_from(name, given, file) for name, given in judges.items()}


def _refuse_repeats(file: Path, tree: Any, depth: int = 3) -> None:
    seen = set()
    for key, value in tree.value if isinstance(tree, yaml.MappingNode) and depth else ():
        if str(key.value) in seen:
            raise Step1XError(f"Line {key.start_mark.line + 1} of {file} repeats a name. Remove or rename one of them.")
        seen.add(str(key.value))
        _refuse_repeats(file, value, depth - 1)


def _judge_from(name: str, given: Mapping[str, Any], file: Path) -> Settings:
    where = f"The judge {name!r} in {file}"
    given = {key.lower().replace("-", "_"): value for key, value in given.items() if value != ""}
    fields = _LOCAL_FIELDS if "path" in given else _ENDPOINT_FIELDS
    if given.keys() - set(fields) or not all(isinstance(value, str) for value in given.values()):
        raise Step1XError(f"{where} has a setting that is not known, or not one value. It takes: {', '.join(fields)}.")
    if "path" not in given:
        return endpoint_from(name, given, where)
    _check_protocol(given, where, [protocol for protocol in PROTOCOLS if protocol != "gpt"])
    path, adapter = (
        file.parent / Path(given[key]).expanduser() if key in given else None for key in ("path", "adapter")
    )
    assert path
    return LocalSettings(name, path, adapter, given.get("protocol"))


def endpoint_from(name: str, given: Mapping[str, str], where: str) -> EndpointSettings:
    if not {"url", "model"} <= given.keys():
        raise Step1XError(f"{where} needs both a url and a model. Add the one that is missing.")
    if {"key", "key_env"} <= given.keys():
        raise Step1XError(f"{where} has both key and key_env. Remove one.")
    _check_protocol(given, where, list(PROTOCOLS))
    values: dict[str, Any] = {**given, "url": _completions_url(given["url"], where)}
    for setting in given.keys() & _LIMITS.keys():
        kind, low, high = _LIMITS[setting]
        try:
            values[setting] = kind(given[setting])
        except ValueError:
            values[setting] = -1
        if not low <= values[setting] <= high:
            raise Step1XError(f"{where} has a wrong {setting}. Give a number from {low:g} to {high:g}.")
    return EndpointSettings(name, **values)


def _check_protocol(given: Mapping[str, str], where: str, allowed: list[str]) -> None:
    if given.get("protocol", allowed[0]) not in allowed:
        raise Step1XError(f"{where} has a protocol that it cannot use. Choose from {', '.join(allowed)}.")


def _completions_url(url: str, where: str) -> str:
    """From the API's base, the server's bare address, or the route itself."""
    try:
        parts = urlsplit(url.strip())
        is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and " " not in url.strip()
    except ValueError:
        is_valid = False
    if not is_valid:
        raise Step1XError(f"{where} has a url that is not an address. Write it like http://localhost:11434/v1.")
    if "@" in parts.netloc:
        raise Step1XError(f"{where} has a user name or password in its url. Give the secret as its key instead.")
    base = parts.path.rstrip("/").removesuffix("/chat/completions") or "/v1"
    return urlunsplit(parts._replace(path=f"{base}/chat/completions", fragment=""))
