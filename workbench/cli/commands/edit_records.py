"""Records what made each output of a folder, so that a later run can tell a finished result from an outdated one."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from ....engine.common import atomic
from ....engine.common.errors import Step1XError
from ....engine.common.hashes import file_glance, short_hash
from ....engine.common.options import DEFAULTS, MASK_OPTIONS
from ....engine.common.version import VERSION
from ....engine.encoder.quotes import depends_on_apostrophes
from ....engine.imaging.folders import text_file_for
from ....model_loaders.parts import PARTS
from ...api.plan import Plan, recorded
from ...api.session import Session
from ...client.weights import weights_of
from .job_files import Job

FORMAT_VERSION = 2
"""Version 1 has the models as the command named them, which does not always say which files they were."""
FOLDER = ".step1x"
_FILES = ("source", "mask")


class _Record(BaseModel):
    version: int
    pack_version: str = VERSION
    output: str
    made_with: dict[str, Any]
    extras: dict[str, str] = {}
    """The hashes of the layer and the mask that were saved with the output."""


class Records:
    def __init__(self, plan: Plan, session: Session) -> None:
        server, models = session.connect()
        self._chosen, self._weights = session.chosen, weights_of(server, models)
        files: dict[str, Any] = {part: self._weights.get(part, getattr(models, part)) for part in PARTS}
        files["lora"] = [each for role, each in self._weights.items() if role not in PARTS]
        self._shared = plan.recorded() | files | {"precision": models.precision}
        self._shared["lora_strength"] = list(session.chosen.lora_strength)

    def write(self, job: Job) -> None:
        record = _Record(
            version=FORMAT_VERSION, output=_hash(job.output), made_with=self._made_with(job), extras=_extras(job)
        )
        atomic.write_bytes(_file_for(job), json.dumps(record.model_dump(), indent=1).encode())

    def differences(self, job: Job) -> list[str] | None:
        """Says how this run differs from the one that made the job's output, or returns None if that is not known."""
        try:
            record = _Record.model_validate_json(_file_for(job).read_bytes())
            if record.version > FORMAT_VERSION or record.output != _hash(job.output):
                return None
        except (OSError, ValidationError):
            return None
        now, then = self._made_with(job), record.made_with
        then |= {name: value for name, value in recorded(DEFAULTS).items() if name not in then}  # it came later
        if record.version == 1:
            if not then["mask"]:  # the mask settings were recorded with --fill-transparent, but not applied
                then |= {name: getattr(DEFAULTS, name) for name in MASK_OPTIONS}
            then = then | {part: now[part] for part in (*PARTS, "lora") if self._is_same_in_version_1(part, then)}
        changed = [
            _described(key, then[key], now[key], record.version) for key in then if key in now and then[key] != now[key]
        ]
        strays = [option for option, found in _extras(job).items() if found != record.extras.get(option)]
        return changed or [f"its file in {option} was not made with it" for option in strays]

    def _is_same_in_version_1(self, part: str, then: dict[str, Any]) -> bool:
        """It has a hash only for a file that was given as a path."""
        if part in PARTS and part not in self._weights:  # a test model, which has all three parts
            return (then.get(part) or then.get("model")) == self._shared[part]
        given = getattr(self._chosen, part)
        paths = [Path(each or "").expanduser() for each in (given if part == "lora" else [given])]
        named = [f"{path.name} {file_glance(path)[:8]}" if path.is_file() else "?" for path in paths]
        return then.get(part) == (named if part == "lora" else named[0])

    def _made_with(self, job: Job) -> dict[str, Any]:
        own: dict[str, Any] = {"source": _hash(job.source), "mask": " ".join(map(_hash, job.masks)) or None}
        if job.instruction or text_file_for(job.source):  # with no instruction, there is none that could differ
            try:
                own["instruction"] = job.read_instruction()
            except Step1XError:
                own["instruction"] = "unreadable"
        made_with: dict[str, Any] = own | {"quality": job.outputs.quality} | asdict(job.outputs.sharing) | self._shared
        if not (job.masks or made_with["fill_transparent"]):
            made_with = {name: value for name, value in made_with.items() if name not in MASK_OPTIONS}
        texts = own.get("instruction", ""), made_with["negative"]
        if not (made_with["think"] or made_with["rounds"] or any(map(depends_on_apostrophes, texts))):
            del made_with["apostrophe_as_letter"]
        return made_with


def _file_for(job: Job) -> Path:
    name = job.output.name  # a file name can have 255 bytes
    return job.output.parent / FOLDER / f"{name if len(name.encode(errors='replace')) < 250 else short_hash(name)}.json"


def _extras(job: Job) -> dict[str, str]:
    return {option: _hash(file) for option, file in job.extras.items() if file.is_file()}


def _hash(file: Path) -> str:
    return short_hash(file.read_bytes()) if file.is_file() else ""


def _described(key: str, then: Any, now: Any, version: int) -> str:
    name = key.replace("_", " ")
    if version == 1 and key in (*PARTS, "lora"):
        return f"an earlier version made it, and its record does not say that this {name} was used"
    return f"the {name} file has changed" if key in _FILES else f"{name} was {then!r:.120} and is now {now!r:.120}"
