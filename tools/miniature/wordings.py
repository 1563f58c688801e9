"""Encodes a test model's instructions with its random encoder, and makes each of them easy to tell from the others."""

import logging

import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn

from step1x_edit.engine.dit.transformer import Step1XDiT
from step1x_edit.engine.encoder.preprocess import for_encoder
from step1x_edit.engine.encoder.prompt import build_prompt
from step1x_edit.engine.encoder.read_prompts import read_prompts
from step1x_edit.engine.imaging.sizing import VISION_CELL
from step1x_edit.engine.imaging.tensors import to_picture
from step1x_edit.engine.miniature.instructions import WORDINGS_OF
from step1x_edit.engine.releases import Release
from step1x_edit.model_loaders.miniature import load_mini_encoder

_VIEWS = 48  # images that each wording is encoded with


@torch.no_grad()
def encode_wordings(release: Release, pictures: Tensor, random: np.random.RandomState) -> dict[str, list[Tensor]]:
    clip = load_mini_encoder()
    states: dict[str, list[Tensor]] = {name: [] for name in WORDINGS_OF[release.name]}
    for name, wordings in WORDINGS_OF[release.name].items():
        for _ in range(_VIEWS):
            stretch = float(np.exp(random.normal(0, 0.4)).clip(0.2, 5))
            picture = to_picture(pictures[random.randint(len(pictures))])
            view = for_encoder(picture.resize((int(256 * stretch), int(256 / stretch)), Image.Resampling.BOX), release)
            grid = view.shape[0] // VISION_CELL, view.shape[1] // VISION_CELL
            prompts = [build_prompt(release, str(release.preamble), wording, grid) for wording in wordings]
            states[name] += [reading.states for reading in read_prompts(clip, view, prompts, release.masks_token_zero)]
    return states


@torch.no_grad()
def fit_pooled_vector(model: Step1XDiT, states: dict[str, list[Tensor]]) -> None:
    """Solve for, and freeze, the projection that gives all wordings of an edit the same pooled vector."""
    codes = torch.randn(len(states), len(model.connector.global_proj_out.bias), dtype=torch.float64)
    means = torch.stack([text.mean(0) for texts in states.values() for text in texts]).double()
    wanted = codes.repeat_interleave(torch.tensor([len(texts) for texts in states.values()]), dim=0)
    inputs = nn.functional.pad(means, (0, 1), value=1.0)
    ridge = 1e-4 * len(inputs) * torch.eye(inputs.shape[1])
    solution = torch.linalg.solve(inputs.T @ inputs + ridge, inputs.T @ wanted)
    logging.info("pooled vector fitted to within %.3f", (inputs @ solution - wanted).std())
    projection = model.connector.global_proj_out.requires_grad_(False)
    projection.weight.copy_(solution[:-1].T)
    projection.bias.copy_(solution[-1])
