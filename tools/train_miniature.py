"""Train the miniature, on the CPU."""

import argparse
import logging
from pathlib import Path

from step1x_edit.workbench.client.embed import use_comfyui


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--into", type=Path, help="a folder other than engine/miniature/")
    args = parser.parse_args()
    use_comfyui(["--cpu"])
    from step1x_edit.model_loaders.miniature import ASSETS
    from step1x_edit.workbench.training.miniature.recipe import train

    logging.basicConfig(level=logging.INFO, format="%(message)s", force=True)
    train(args.into or ASSETS)


if __name__ == "__main__":
    main()
