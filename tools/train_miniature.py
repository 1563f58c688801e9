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

    from step1x_edit.model_loaders.miniature import MODEL_FILE

    logging.basicConfig(level=logging.INFO, format="%(message)s", force=True)
    if args.model == MINI.name:
        recipe.train(args.into or MODEL_FILE.parent)
    else:
        scenes_recipe.train(args.into or MODEL_FILE.parent, resume_at=args.resume_at)


if __name__ == "__main__":
    main()
