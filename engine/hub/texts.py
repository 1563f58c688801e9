"""Downloads the publisher's prompts. The checkpoints need them word for word, but this pack may not distribute them.

Each prompt is downloaded as the Python source file that contains it. The file is parsed but never run, and the prompt
is identified among its strings by SHA-256.
"""

import ast
import hashlib
import os
import warnings
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath

from ..common import atomic
from ..common.errors import Step1XError
from ..common.notices import Notice, Words, sentences
from .outages import NoHubError, OutageError

MIRROR_VARIABLE = "STEP1X_TEXTS_MIRROR"
MAX_BYTES = 2**20


@dataclass(frozen=True)
class SourceFile:
    repository: str
    commit: str
    path: str
    sha256: str
    subfolder: str = ""
    """A subfolder to save the file in, if another source file has the same name."""

    @property
    def name(self) -> str:
        return PurePosixPath(self.path).name

    @property
    def url(self) -> str:
        return f"https://raw.githubusercontent.com/{self.repository}/{self.commit}/{self.path}"

    def download_urls(self) -> list[str]:
        if mirror := os.environ.get(MIRROR_VARIABLE):
            return [f"{mirror.rstrip('/')}/{self.repository}/{self.commit}/{self.path}"]
        return [self.url, f"https://cdn.jsdelivr.net/gh/{self.repository}@{self.commit}/{self.path}"]


@dataclass(frozen=True)
class PublishedText:
    title: Words
    source: SourceFile
    name: str
    """The name of the variable that the source file assigns the text to."""
    sha256: str


official_file = partial(SourceFile, "stepfun-ai/Step1X-Edit", "570eba6ebda0c45c013983a483afbf2fd12bfcbc")
diffusers_file = partial(SourceFile, "Peyton-Chen/diffusers", "c69df6bdf2f0f998646c1adf2c1aa788ac7b6296")

_CONDITIONER = official_file(
    "modules/conditioner.py", "c7eaf899e09c6bd012ee5ecc210f68729bff225b8c8fecce4515883df48a4744"
)
_PIPELINE = diffusers_file(
    "src/diffusers/pipelines/step1x_edit/pipeline_step1x_edit_v1p2.py",
    "0ea149c7c94bcc4b8465183fc00efaa4a3f5642459561c69c4179b88e7d5b95e",
)

PREAMBLE_V1 = PublishedText(
    Notice("texts.preamble_v1"),
    _CONDITIONER,
    "Qwen25VL_7b_PREFIX",
    "40882ddca94ca6971c8d5713d42464afa31dad09236dfacafe3ee26b4b44aa82",
)
PREAMBLE_V1_2 = PublishedText(
    Notice("texts.preamble_v1_2"),
    _PIPELINE,
    "EDIT_PREFIX",
    "2d7e7837b2aacef89f7ebf5d3241e0ca3e16a130e9f59805f3a6ede207822a72",
)
TEXT_TO_IMAGE_NEGATIVE = PublishedText(
    Notice("texts.negative"),
    _PIPELINE,
    "negative_prompt",
    "ee8749bd20d316abe1c4b2bbff819f48dc33cb653323706c42d19dfcb748eb1e",
)


def folder_in(models_folder: Path) -> Path:
    return models_folder / "step1x_edit" / "texts"


def load(text: PublishedText, folder: Path) -> str:
    """Reads the text from its source file in `folder`. The file is downloaded first if it is missing."""
    folder = folder / text.source.subfolder
    path = folder / text.source.name
    saved = _saved_as(path)
    if not saved:
        data = _fetch(text, folder)
        try:
            atomic.write_bytes(path, data)
        except OSError as error:
            raise Step1XError(Notice("texts.cannot_save", path=path, reason=error.strerror)) from None
    for file in saved or [path]:
        with file.open("rb") as stream:
            found = extract(text, stream.read(MAX_BYTES))
        if found is not None:
            return found
    raise Step1XError(Notice("texts.damaged", file=file, title=text.title, name=text.name, url=text.source.url))


def _saved_as(path: Path) -> list[Path]:
    """Returns the existing copies of `path`. Browsers may add .txt to the name when a user saves the file by hand."""
    return [file for file in (path, path.with_name(path.name + ".txt"), path.with_suffix(".txt")) if file.is_file()]


def state_of(text: PublishedText, folder: Path) -> str:
    """Returns "found", "missing" or "damaged", without downloading anything."""
    if not _saved_as(folder / text.source.subfolder / text.source.name):
        return "missing"
    try:
        load(text, folder)
    except Step1XError:
        return "damaged"
    return "found"


def extract(text: PublishedText, source: bytes) -> str | None:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # invalid escapes in the file are no concern of our users
            tree = ast.parse(source)
    except (SyntaxError, ValueError, RecursionError):
        return None
    strings = filter(None, map(_string_of, ast.walk(tree)))
    return next((string for string in strings if _sha256(string.encode(errors="replace")) == text.sha256), None)


def _string_of(node: ast.AST) -> str | None:
    """Returns the text of a string literal. An f-string keeps its `{name}` placeholders."""
    if isinstance(node, ast.JoinedStr):
        return "".join(_string_of(part) or "" for part in node.values)
    if isinstance(node, ast.FormattedValue) and isinstance(node.value, ast.Name):
        return f"{{{node.value.id}}}"
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None


def _fetch(text: PublishedText, folder: Path) -> bytes:
    from .network import explaining, opened  # imported late, so that ComfyUI starts faster

    failures: list[NoHubError] = []
    for url in text.source.download_urls():
        data = b""
        try:
            with explaining(url), opened(url, {}) as (_, body):
                for chunk in body:
                    if len(data := data + chunk) > MAX_BYTES:
                        break
        except NoHubError as error:
            failures.append(error)
            continue
        if _sha256(data) == text.source.sha256:
            return data
        failures.append(NoHubError("", Notice("texts.wrong_hash", url=url)))
    reasons = sentences(*dict.fromkeys(each.reason for each in failures))
    message = Notice("texts.missing", title=text.title, reasons=reasons, url=text.source.url, folder=folder)
    if outage := next((each for each in failures if isinstance(each, OutageError)), None):
        raise OutageError(message, outage.reason, outage.asked)
    raise Step1XError(message)


def _sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
