"""Decides which images of a folder to edit, and where their results go."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ....engine.common.errors import Step1XError
from ....engine.common.notices import note
from ....engine.imaging.folders import listing_of, listing_under, output_names, own_instructions_note
from .edit_records import Records
from .job_files import Job

_MOST_NAMED = 3


def jobs_like(whole: Job, is_recursive: bool = False, file_format: str = "png") -> list[Job]:
    """Returns a job for each image. The paths of `whole` are folders, except that a mask can be one file for all."""
    _check_folders(whole)
    source = whole.source
    others = [whole.output, *whole.masks, *whole.extras.values()]
    listing = listing_under(source, others) if is_recursive else listing_of(source)
    files, masks = listing.pictures, defaultdict[Path, list[Path]](list)
    for folder in filter(Path.is_dir, whole.masks):
        for mask in (listing_under if is_recursive else listing_of)(folder).pictures:
            masks[mask.with_suffix("")].append(mask)

    def masks_for(file: Path, given: Path) -> list[Path]:
        """The mask of a.jpg is a.jpg.png if there is one, or else every image named a."""
        place = given / file.relative_to(source)
        found = masks.get(place) or masks.get(place.with_suffix("")) or [place.with_suffix(".png")]
        return found if given.is_dir() else [given]

    def job_for(file: Path, name: str, png_name: str) -> Job:
        inside = file.parent.relative_to(source)
        layer, mask = (folder and folder / inside / png_name for folder in (whole.outputs.layer, whole.outputs.mask))
        outputs = replace(whole.outputs, result=whole.output / inside / name, layer=layer, mask=mask)
        own_masks = tuple(each for given in whole.masks for each in masks_for(file, given))
        return replace(whole, source=file, outputs=outputs, masks=own_masks, is_in_folder=True)

    jobs = list(map(job_for, files, output_names(files, file_format), output_names(files)))
    read = {file.parent.resolve() for file in (*files, *masks)}
    for written in {file.parent for job in jobs for file in (job.output, *job.extras.values())}:
        if written.resolve() in read:
            raise Step1XError(f"Results would go into {written}, which holds originals. Choose another output folder.")
    with_own = [job.source for job in jobs if whole.instruction and _has_own_instruction(job)]
    note(*listing.notes, *own_instructions_note(with_own, len(jobs)))
    return jobs


def _has_own_instruction(job: Job) -> bool:
    try:
        return job.read_instruction() != job.instruction
    except Step1XError:  # which is reported when that image's turn comes
        return True


def remaining(jobs: Sequence[Job], records: Records, is_updating: bool) -> tuple[list[Job], int]:
    """Says what is skipped and why. Returns the jobs to do, and the number of outdated results that are left."""
    todo, done, unknown, outdated = list[Job](), list[Job](), list[Job](), defaultdict[str, list[Job]](list)
    for job in jobs:
        if not job.output.exists():
            todo.append(replace(job, may_replace=False))
        elif (differences := records.differences(job)) is None:
            unknown.append(job)
        elif differences:
            (todo if is_updating else outdated["; ".join(differences)]).append(job)
        else:
            (done if all(file.exists() for file in job.extras.values()) else todo).append(job)
    lines = [f"Skipping {len(done)} of {len(jobs)}, which are already done with these settings."] * bool(done)
    if unknown:
        lines.append(
            f"Leaving {_names(unknown)} alone, because there is no record of what made them: they come from an earlier "
            "version, or were changed afterwards. --overwrite replaces them."
        )
    lines += [f"out of date: {_names(group)}: {reason}." for reason, group in outdated.items()]
    note(*lines)
    return todo, sum(map(len, outdated.values()))


def _names(jobs: Sequence[Job]) -> str:
    rest = len(jobs) - _MOST_NAMED
    return ", ".join(str(job.output) for job in jobs[:_MOST_NAMED]) + f" and {rest} more" * (rest > 0)


def _check_folders(whole: Job) -> None:
    if missing := [mask for mask in whole.masks if not mask.exists()]:
        raise Step1XError(f"--mask {missing[0]} does not exist. Check the path.")
    folders = {"-o": whole.output} | whole.extras
    for option, folder in folders.items():
        if folder.exists() and (not folder.is_dir() or folder.samefile(whole.source)):
            raise Step1XError(
                f"{option} {folder} must be a folder other than the source folder. Source images are never overwritten."
            )
        if folder.exists() and any(map(folder.samefile, whole.masks)):
            raise Step1XError(f"{option} {folder} is the folder of masks. Choose another output folder.")
    if len({folder.resolve() for folder in folders.values()}) < len(folders):
        raise Step1XError(f"Two of {', '.join(folders)} name the same folder. Give each its own.")
