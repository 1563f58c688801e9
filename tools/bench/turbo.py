"""Turbo and the other speeds on mini-scenes: how many edits pass their check, and the work that they take.

The work is counted from the calls that really happen, as the full model's FLOPs at size 1024.

The work includes every call of the encoder and the VAE, and every edit that is made again.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any
from unittest.mock import patch

from miniature.scenes.cases import Case, Verdict, make_case
from torch import Tensor

from step1x_edit.engine.common.notices import collected
from step1x_edit.engine.common.options import EditOptions
from step1x_edit.engine.edit import edit
from step1x_edit.engine.encoder import cache
from step1x_edit.engine.imaging.tensors import from_array, to_array
from step1x_edit.engine.miniature.codec import CELL
from step1x_edit.engine.pipeline.job import Job
from step1x_edit.engine.releases import BUILT_IN, MINI_SCENES
from step1x_edit.engine.sampling.presets import Step
from step1x_edit.engine.turbo import work
from step1x_edit.model_loaders.dit import load_model
from step1x_edit.model_loaders.miniature import load_mini_encoder
from step1x_edit.model_loaders.vae import load_vae

FIRST_UNSEEN = 40_000
"""Tuning and the tests use only scenes with lower seeds. Raise it after tuning on this benchmark's results."""
_SCENES = {"remove_red": 12, "remove_blue": 12, "move_green": 18, "left_yellow": 9, "right_yellow": 9, "add_white": 18}
_SCENES |= {"darker": 8, "warmer": 8, "grey": 8, "stripes": 12}
_FILES, _WORK = BUILT_IN[MINI_SCENES.name], work.Work(MINI_SCENES)


@dataclass(frozen=True)
class Method:
    speed: str = "exact"
    size: int = MINI_SCENES.size
    steps: int = MINI_SCENES.steps
    cfg: float = MINI_SCENES.cfg


@dataclass(frozen=True)
class Outcome:
    case: Case
    verdict: Verdict
    flops: float
    said: list[str]


def scenes(first_seed: int = FIRST_UNSEEN) -> Iterator[Case]:
    """In every third scene of a task that changes a ball, that ball is small."""
    seeds = count(first_seed)
    return (make_case(task, next(seeds), index % 3 == 2) for task, total in _SCENES.items() for index in range(total))


class Trials:
    def __init__(self, model_file: Path = _FILES.model_file) -> None:
        self._model, self._clip = load_model(model_file), load_mini_encoder()
        self._flops, self._tokens = 0.0, 0
        dit = self._model.model.diffusion_model
        dit.register_forward_pre_hook(self._pass_begins)
        dit.img_in.register_forward_pre_hook(self._count_pass)

    def run(self, case: Case, method: Method) -> Outcome:
        """Nothing is reused from an earlier run."""
        cache._recent.clear()
        vae, self._flops = load_vae(_FILES.codec_file), 0.0
        codec, options = (
            vae.first_stage_model,
            EditOptions(case.seed, method.steps, method.cfg, method.size, method.speed),
        )
        codec.encode = self._counting(codec.encode, work.VAE_ENCODE_PER_TOKEN)
        codec.decode = self._counting(codec.decode, work.VAE_DECODE_PER_TOKEN * CELL**2)
        job = Job(
            self._model.clone(), self._clip, vae, Path(), from_array(case.photo())[None], case.instruction, options
        )
        with patch.object(cache, "read_prompts", wraps=cache.read_prompts) as encoder, collected() as said:
            results = edit(job)
        self.picture = to_array(results.images[0])
        flops = self._flops + encoder.call_count * work.ENCODER_CALL
        return Outcome(case, case.check(self.picture), flops, [*map(str, said)])

    def _counting(self, function: Callable[[Tensor], Tensor], per_token: float) -> Callable[[Tensor], Tensor]:
        def counted(x: Tensor) -> Tensor:
            self._flops += len(x) * per_token * _WORK.tokens((x.shape[-1], x.shape[-2]))
            return function(x)

        return counted

    def _pass_begins(self, dit: Any, inputs: tuple[Tensor, ...]) -> None:
        self._size = inputs[0].shape[-1] * CELL, inputs[0].shape[-2] * CELL
        self._tokens = inputs[0][0, 0].numel() // 4

    def _count_pass(self, layer: Any, inputs: tuple[Tensor, ...]) -> None:
        batch, rows = inputs[0].shape[:2]
        self._flops += batch * work.pass_flops(_WORK.tokens(self._size), rows / (2 * self._tokens))


def measure(first_seed: int = FIRST_UNSEEN) -> dict[str, Any]:
    trials, cases = Trials(), list(scenes(first_seed))

    def run(method: Method) -> list[Outcome]:
        return [trials.run(case, method) for case in cases]

    outcomes = {speed: run(Method(speed)) for speed in ("exact", "turbo", "balanced", "fast")}
    main = _local_and_tone(outcomes["turbo"])
    budget = sum(each.flops for each in main) / len(main)
    others = {
        "half_size": _within(budget, Method(size=MINI_SCENES.size // 2)),
        "fewer_steps": _within(budget, Method()),
    }
    others["no_guidance"] = Method(cfg=1.0)
    outcomes |= {name: run(method) for name, method in others.items()}
    tables = {name: by_kind(each, outcomes["exact"]) for name, each in outcomes.items()}
    ways = ("made the edit again", "nothing to redraw", "crop", "whole draft")
    return {
        "turbo_speedup": tables["turbo"]["local and tone"]["speedup"],
        "turbo_success": tables["turbo"]["local and tone"]["success"],
        "turbo": {
            "methods": tables,
            "baseline_steps": {name: method.steps for name, method in others.items()},
            "ways": {way: sum(any(way in line for line in each.said) for each in outcomes["turbo"]) for way in ways},
        },
    }


def by_kind(outcomes: Sequence[Outcome], exact: Sequence[Outcome]) -> dict[str, dict[str, Any]]:
    def groups(some: Sequence[Outcome]) -> dict[str, list[Outcome]]:
        kinds = {each.case.kind: [other for other in some if other.case.kind == each.case.kind] for each in some}
        small = [each for each in some if each.case.is_small]
        return {"local and tone": _local_and_tone(some), **kinds, "small objects": small}

    return {name: _summary(group, groups(exact)[name]) for name, group in groups(outcomes).items()}


def _summary(outcomes: Sequence[Outcome], exact: Sequence[Outcome]) -> dict[str, Any]:
    passed, passed_exactly = (sum(each.verdict.passes for each in some) for some in (outcomes, exact))
    return {
        "scenes": len(outcomes),
        "passed": passed,
        "done": sum(each.verdict.is_done for each in outcomes),
        "passed_sharp_or_not": sum(each.verdict.is_done and each.verdict.left_the_rest for each in outcomes),
        "success": passed / passed_exactly if passed_exactly else None,
        "speedup": sum(each.flops for each in exact) / sum(each.flops for each in outcomes),
    }


def _local_and_tone(outcomes: Sequence[Outcome]) -> list[Outcome]:
    return [each for each in outcomes if each.case.kind != "redraw"]


def _within(budget: float, method: Method) -> Method:
    """The method with as many steps as the budget pays for, rounded up."""
    fixed, one = (_WORK.of_edit((method.size,) * 2, [Step("full")] * steps, method.cfg) for steps in (0, 1))
    return replace(method, steps=math.ceil((budget - fixed) / (one - fixed)))
