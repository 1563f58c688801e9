"""`step1x restore` on a folder of sources and a folder of their edits."""

import sys
from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from tqdm import tqdm

from ....engine.common import atomic
from ....engine.common.errors import DiskFullError, Step1XError
from ....engine.common.notices import Message, about, note, tell
from ....engine.imaging.folders import listing_of, listing_under
from ...runs.folder import LOCK, writing_in
from .edit_plan import jobs_like
from .job_files import Job


def restore_folder(
    whole: Job, edited: Path, restore: Callable[[Job, Path], object], is_recursive: bool, file_format: str
) -> None:
    """The paths of `whole` are folders. A result that is already there is replaced only if `whole.may_replace`."""
    if not edited.is_dir():
        raise Step1XError(f"{whole.source} is a folder, so {edited} must be a folder of edits named like its images.")
    written = [whole.output, *whole.extras.values()]
    if any(folder.resolve() == edited.resolve() for folder in written):
        raise Step1XError(f"Results would go into {edited}, which holds the edits. Choose another output folder.")
    edits = defaultdict[Path, list[Path]](list)
    for file in (listing_under(edited, written) if is_recursive else listing_of(edited)).pictures:
        edits[file.relative_to(edited).with_suffix("")].append(file)
    jobs = [
        job for job in jobs_like(whole, is_recursive, file_format) if not _is_inside(job.source, edited, whole.source)
    ]
    atomic.check_writable(whole.output / LOCK)
    with ExitStack() as stack:
        for folder in written:
            stack.enter_context(writing_in(folder, is_recursive))
        todo, failures = [job for job in jobs if whole.may_replace or not job.output.exists()], 0
        if len(todo) < len(jobs):
            note(f"Leaving {len(jobs) - len(todo)} results alone that are already there. --overwrite replaces them.")
        for job in tqdm(todo, unit="image", disable=None):
            name = job.source.relative_to(whole.source)
            try:
                with about(str(name)):
                    restore(job, _only(edits.get(name) or edits.get(name.with_suffix(""), []), name, edited))
            except DiskFullError:
                raise
            except Step1XError as error:
                failures += 1
                tell([Message("error", f"{name}: {error}")])
            else:
                tqdm.write(str(job.output))
                sys.stdout.flush()
    if failures:
        raise Step1XError(f"{failures} of {len(todo)} images failed. Run again to retry only those.")


def _is_inside(file: Path, edited: Path, sources: Path) -> bool:
    """Whether the file is itself an edit, because the folder of edits lies in the folder of sources."""
    return edited.resolve() in file.resolve().parents and sources.resolve() in edited.resolve().parents


def _only(found: list[Path], name: Path, edited: Path) -> Path:
    if not found:
        raise Step1XError(
            f"{edited} has no edit of it. Name the edit like its source, such as {name.with_suffix('.png')}."
        )
    if len(found) > 1:
        raise Step1XError(f"{found[0]} and {found[1]} could both be its edit. Move one of them away.")
    return found[0]
