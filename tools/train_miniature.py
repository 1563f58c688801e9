"""Train one of the two test models, on the CPU."""

import argparse
import logging
from pathlib import Path

from embed import use_comfyui

from step1x_edit.engine.releases import BUILT_IN, MINI


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", choices=list(BUILT_IN), default=MINI.name)
    parser.add_argument("--into", type=Path, help="a folder other than engine/miniature/")
    parser.add_argument("--resume-at", type=int, default=0, help="for mini-scenes: the last step that was saved")
    args = parser.parse_args()
    use_comfyui(["--cpu"])
    from miniature import recipe
    from miniature.scenes import recipe as scenes_recipe

    logging.basicConfig(level=logging.INFO, format="%(message)s", force=True)
    folder = args.into or BUILT_IN[args.model].model_file.parent
    if args.model == MINI.name:
        recipe.train(folder)
    else:
        scenes_recipe.train(folder, resume_at=args.resume_at)


if __name__ == "__main__":
    main()
