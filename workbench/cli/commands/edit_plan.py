"""Decides which images of a folder to edit, and where their results go."""

import sys
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ....engine.common.errors import Step1XError
from ....engine.common.text_files import printable
from ....engine.imaging.folders import output_names, pictures_in, pictures_under
from .edit_job import Job
from .edit_records import Records

_MOST_NAMED = 3


def plan(source: Path, output: Path, instruction: str | None, mask: Path | None) -> list[Job]:
    return jobs_like(Job(source, output, instruction, mask))


def jobs_like(whole: Job, is_recursive: bool = False, file_format: str = "png") -> list[Job]:
    """Returns a job for each image. The paths of `whole` are folders, except that its mask can be one file."""
    _check_folders(whole)
    source, mask = whole.source, whole.mask
    others = [folder for folder in (whole.output, mask, whole.layer_out, whole.mask_out) if folder]
    files = pictures_under(source, others) if is_recursive else pictures_in(source)
    masks = {}
    if mask and mask.is_dir():
        masks = {
            (f.parent.relative_to(mask), f.stem): f for f in (pictures_under if is_recursive else pictures_in)(mask)
        }

    def job_for(file: Path, name: str, png_name: str) -> Job:
        inside = file.parent.relative_to(source)
        return replace(
            whole,
            source=file,
            output=whole.output / inside / name,
            mask=masks.get((inside, file.stem), mask / inside / f"{file.stem}.png") if mask and masks else mask,
            layer_out=whole.layer_out and whole.layer_out / inside / png_name,
            mask_out=whole.mask_out and whole.mask_out / inside / png_name,
        )

    jobs = list(map(job_for, files, output_names(files, file_format), output_names(files)))
    read = {file.parent.resolve() for file in (*files, *masks.values())}
    for written in {file.parent for job in jobs for file in (job.output, job.layer_out, job.mask_out) if file}:
        if written.resolve() in read:
            raise Step1XError(f"Results would go into {written}, which holds originals. Choose another output folder.")
    return jobs


def remaining(jobs: Sequence[Job], records: Records, is_updating: bool) -> tuple[list[Job], int]:
    """Says what is skipped and why. Returns the jobs to do, and the number of outdated results that are left."""
    todo, done, unknown, outdated = list[Job](), list[Job](), list[Job](), defaultdict[str, list[Job]](list)
    for job in jobs:
        if not job.output.exists():
            todo.append(job)
        elif (differences := records.differences(job)) is None:
            unknown.append(job)
        elif differences:
            (todo if is_updating else outdated["; ".join(differences)]).append(job)
        else:
            (done if all(file.exists() for file in (job.layer_out, job.mask_out) if file) else todo).append(job)
    lines = [f"Skipping {len(done)} of {len(jobs)}, which are already done with these settings."] * bool(done)
    if unknown:
        lines.append(
            f"Leaving {_names(unknown)} alone, because there is no record of what made them: they come from an earlier "
            "version, or were changed afterwards. --overwrite replaces them."
        )
    lines += [f"out of date: {_names(group)}: {reason}." for reason, group in outdated.items()]
    for line in lines:
        print(printable(line), file=sys.stderr)
    return todo, sum(map(len, outdated.values()))


def _names(jobs: Sequence[Job]) -> str:
    rest = len(jobs) - _MOST_NAMED
    return ", ".join(str(job.output) for job in jobs[:_MOST_NAMED]) + f" and {rest} more" * (rest > 0)


def _check_folders(whole: Job) -> None:
    if whole.mask and not whole.mask.exists():
        raise Step1XError(f"--mask {whole.mask} does not exist. Check the path.")
    named = {"-o": whole.output, "--layer-out": whole.layer_out, "--mask-out": whole.mask_out}
    folders = {option: folder for option, folder in named.items() if folder}
    for option, folder in folders.items():
        if folder.exists() and (not folder.is_dir() or folder.samefile(whole.source)):
            raise Step1XError(
                f"{option} {folder} must be a folder other than the source folder. Source images are never overwritten."
            )
        if whole.mask and folder.exists() and folder.samefile(whole.mask):
            raise Step1XError(f"{option} {folder} is the folder of masks. Choose another output folder.")
    if len({folder.resolve() for folder in folders.values()}) < len(folders):
        raise Step1XError(f"Two of {', '.join(folders)} name the same folder. Give each its own.")
