"""`step1x download`."""

import argparse
from functools import partial
from typing import Any

from tqdm import tqdm

from ..client.install import model_folders, models_folder
from ..hub import texts
from ..hub.catalogue import BUNDLES, DEFAULT_RELEASE
from .arguments import add_models_dir


def add_parser(commands: Any) -> None:
    parser = commands.add_parser("download", help="fetch a release into ComfyUI's model folders (about 42 GB)")
    parser.set_defaults(run=run)
    parser.add_argument("release", nargs="?", choices=BUNDLES, default=DEFAULT_RELEASE, help="default: %(default)s")
    parser.add_argument("--texts-only", action="store_true", help="fetch only the publisher's prompts (under 1 MB)")
    add_models_dir(parser)


def run(args: argparse.Namespace) -> None:
    from ..hub.download import download  # slow to import, and the other commands do without it

    bundle, models = BUNDLES[args.release], models_folder(args.models_dir)
    if args.texts_only:
        for text in bundle.published_texts:
            texts.load(text, texts.folder_in(models))
        print(f"The texts for {args.release} are in {texts.folder_in(models)}")
        return
    with tqdm(unit="B", unit_scale=True, leave=False, mininterval=1) as bar:

        def progress(name: str, done: int, total: int) -> None:
            bar.desc, bar.total = name, total
            bar.update(done - bar.n)

        fetched = download(bundle, partial(model_folders, models), texts.folder_in(models), progress)
    for file in fetched:
        print(file)
    print(f"{args.release} is ready.")
