"""`step1x restore`."""

import argparse
import atexit
import gc
import importlib
import warnings
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ....engine.common.errors import Step1XError
from ....engine.common.notices import note
from ....engine.common.options import EDGE_OPTIONS, FILE_FORMATS, RESTORING_OPTIONS
from ....engine.imaging.arrays import together
from ....engine.imaging.folders import own_instruction
from ....engine.imaging.photos.photo import Photo
from ....engine.imaging.photos.reading import read_photo
from ...api.saving import check_distinct, check_lut_file
from ...api.unused import no_effect
from ..allocation import reuse_freed_memory
from ..options import flags, saving
from ..options.arguments import add_output, add_path
from ..options.flags import given_in
from .job_files import Job

if TYPE_CHECKING:
    from ...api.results import EditResult


def add_parser(commands: Any) -> None:
    parser = commands.add_parser(
        "restore", help="keep only what an edit changed and take the rest from the source; works with any editor"
    )
    parser.set_defaults(run=run)
    add_path(parser, "source", "the image before the edit, or a folder of images")
    add_path(parser, "edited", "the editor's result, at any resolution, or a folder of results named like the images")
    add_output(parser, "where to save the result, or a folder; use .png to keep unchanged pixels exact")
    saving.add_options(parser, "; a folder, if SOURCE is one")
    parser.add_argument(
        "--instruction",
        default="",
        metavar="TEXT",
        help="what the editor was asked to do; it helps to tell a wanted change of colour from an unwanted one",
    )
    flags.add(parser, [*RESTORING_OPTIONS, *EDGE_OPTIONS, "edit_profile"])
    add_path(
        parser,
        "--lut-out",
        "also save the edit as a .cube LUT, for other photos or a video; it must be a pure colour grade",
    )
    add_path(
        parser,
        "--mask",
        "keep the edit only where this image is white or erased; or a folder of masks named like the images; "
        "repeat it to merge several",
        action="append",
    )
    group = parser.add_argument_group("folders")
    group.add_argument("--recursive", action="store_true", help="also restore the images in subfolders")
    group.add_argument("--overwrite", action="store_true", help="replace images that are already in the output folder")
    group.add_argument("--format", choices=FILE_FORMATS, help="the results' file format; default: png")


def run(args: argparse.Namespace) -> None:
    reuse_freed_memory()
    job = Job(args.source, saving.outputs(args, args.output), args.instruction.strip() or None, tuple(args.mask or ()))
    if args.source.is_dir():
        from .restore_folder import restore_folder  # which takes longer to import than an image takes to read

        if args.lut_out:
            raise Step1XError("--lut-out names one file, so it cannot be used on a folder. Remove that option.")
        whole = replace(job, may_replace=args.overwrite)
        restore_folder(whole, args.edited, partial(_restore, args), args.recursive, args.format or "png")
        return
    for_folders = "recursive", "overwrite", "format"
    no_effect(given_in(args, for_folders), for_folders, "on a single image")
    if args.lut_out:
        check_lut_file(args.lut_out)
    atexit.register(gc.freeze)  # or Python, as it ends, would spend a tenth of a second looking for garbage
    result = _restore(args, job, args.edited)
    print(args.output)
    if args.lut_out:  # last, so that the result is saved even if the edit is not a grade
        note(result.save_lut(args.lut_out))
        print(args.lut_out)


def _restore(args: argparse.Namespace, job: Job, edited: Path) -> "EditResult":
    def meanwhile() -> Photo:
        """This takes about as long as decoding a large photo."""
        importlib.import_module("...api.restoring", __package__)
        return read_photo(edited)

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # as each reader does, but the first to finish would end it for the other
        photo, edit = together(partial(read_photo, job.source), meanwhile)
    from ...api.restoring import restore
    from ...api.results import save_result

    check_distinct([job.source, edited, *job.masks], [job.output, *job.extras.values(), args.lut_out])
    job.outputs.check(photo, args.fill_transparent)
    own = own_instruction(job.source, may_have_none=True) if job.is_in_folder else ""
    result = restore(photo, edit, own or args.instruction, mask=job.masks or None, **given_in(args))
    save_result(result, job.outputs)
    return result
