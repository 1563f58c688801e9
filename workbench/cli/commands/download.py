"""`step1x download`."""

import argparse
from functools import partial
from typing import Any

from tqdm import tqdm

from ....engine.hub import judge_texts, texts
from ....engine.hub.catalogue import BUNDLES, DEFAULT_JUDGE, DEFAULT_RELEASE, JUDGES
from ...client.install import data_folder, model_folders, models_folder
from ..options.arguments import add_models_dir


def add_parser(commands: Any) -> None:
    parser = commands.add_parser("download", help="download a release into ComfyUI's model folders (about 42 GB)")
    parser.set_defaults(run=run)
    parser.add_argument(
        "release",
        nargs="?",
        choices=BUNDLES,
        default=DEFAULT_RELEASE,
        help="the release to download; default: %(default)s",
    )
    parser.add_argument(
        "--texts-only", action="store_true", help="download only the published prompts (under 1 MB), not the weights"
    )
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument(
        "--judge",
        nargs="?",
        choices=JUDGES,
        const=DEFAULT_JUDGE,
        help="download a local judge model instead of a release; without a name: %(const)s",
    )
    choice.add_argument(
        "--rubrics", action="store_true", help="download the published prompts of all judges instead of a release"
    )
    add_models_dir(parser)


def run(args: argparse.Namespace) -> None:
    from ....engine.hub.download import download  # slow to import, and no other command needs it

    name, bundle = args.judge or args.release, JUDGES[args.judge] if args.judge else BUNDLES[args.release]
    models = (data_folder if args.judge or args.rubrics else models_folder)(args.models_dir)
    if args.texts_only or args.rubrics:
        for text in judge_texts.ONE_OF_EACH_FILE if args.rubrics else bundle.published_texts:
            texts.load(text, texts.folder_in(models))
        print(f"The texts for {'the judges' if args.rubrics else name} are in {texts.folder_in(models)}")
        return
    with tqdm(unit="B", unit_scale=True, leave=False, mininterval=1) as bar:

        def progress(name: str, done: int, total: int) -> None:
            bar.desc, bar.total = name, total
            bar.update(done - bar.n)

        fetched = download(bundle, partial(model_folders, models), texts.folder_in(models), progress)
    for file in fetched:
        print(file)
    print(f"{name} is ready.")
