"""A disk cache of judges' replies, keyed by question. Each reply is a separate file, so processes can share it."""

import hashlib
import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ...common import atomic
from ...common.notices import Notice, warn
from ...common.version import VERSION
from .judge import Identity, Question

FORMAT_VERSION = 1


def digest(*contents: Any) -> str:
    return hashlib.sha256(json.dumps(contents, sort_keys=True, default=str).encode()).hexdigest()


def key_of(identity: Identity, question: Question, kind: str) -> str:
    parts = [
        part if isinstance(part, str) else [part.mode, part.size, hashlib.sha256(part.tobytes()).hexdigest()]
        for part in question.parts
    ]
    settings = [question.system, question.picture_format, asdict(question.sampling)]
    return digest(FORMAT_VERSION, kind, identity.fingerprint, parts, settings)


class ReplyCache:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @classmethod
    def in_home(cls, home: Path) -> "ReplyCache":
        return cls(home / "replies")

    def _file(self, key: str) -> Path:
        return self.folder / key[:2] / f"{key}.json"

    def get(self, key: str) -> str | None:
        try:
            reply = json.loads(self._file(key).read_bytes())["reply"]
        except (OSError, ValueError, KeyError, TypeError):
            return None  # a damaged entry is asked for again, and replaced
        return reply if isinstance(reply, str) else None

    def put(self, key: str, reply: str) -> None:
        entry = {"version": FORMAT_VERSION, "pack_version": VERSION, "reply": reply}
        try:
            atomic.write_bytes(self._file(key), json.dumps(entry).encode())
        except OSError as error:  # only warn: the reply has been paid for, and is still usable
            warn(Notice("judges.not_cached", folder=self.folder, reason=error.strerror))
