"""Train the network, and test it on source images that it has not seen."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from ...common.errors import Step1XError
from ...common.notices import Notice
from .features import Features
from .network import Network, Variant, loss

_BATCH = 32
_SAMPLED = 512  # rows used to estimate each channel's mean and standard deviation


@dataclass(frozen=True)
class Schedule:
    epochs: int = 20
    seed: int = 42
    device: str = "cpu"


def folds_by_source(sources: Sequence[str], count: int, seed: int) -> Tensor:
    """Assign each row a fold. All edits of one source image share a fold, so no test image is seen in training."""
    sizes = Counter(sources)
    if len(sizes) < count:
        raise Step1XError(Notice("scoring.too_few_sources", sources=len(sizes), count=count))
    order = [sorted(sizes)[index] for index in np.random.RandomState(seed).permutation(len(sizes))]
    loads, fold_of = [0] * count, {}
    for source in sorted(order, key=sizes.__getitem__, reverse=True):
        fold_of[source] = loads.index(min(loads))
        loads[fold_of[source]] += sizes[source]
    return torch.tensor([fold_of[source] for source in sources])


def fit(features: Features, opinions: Tensor, rows: Tensor, variant: Variant, schedule: Schedule) -> Network:
    if len(rows) < 8 or opinions[rows].std() == 0:
        raise Step1XError(Notice("scoring.too_few_edits"))
    device = torch.device(schedule.device)
    with torch.inference_mode(False), torch.enable_grad(), torch.random.fork_rng([]):
        torch.manual_seed(schedule.seed)
        network = Network(features.edited.shape[-1], features.text.shape[-1], variant).to(device)
        sample = features.take(rows[torch.randperm(len(rows))[:_SAMPLED]], device)
        network.picture.set_from(sample.edited.flatten(0, 1))
        network.change.set_from((sample.edited - sample.source).flatten(0, 1))
        network.text.set_from(sample.text[~sample.padding])
        batches = max(1, round(len(rows) / _BATCH))
        optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05)
        rates = torch.optim.lr_scheduler.OneCycleLR(
            optimiser, 3e-3, total_steps=schedule.epochs * batches + 10, pct_start=0.15
        )
        for _ in range(schedule.epochs):
            for batch in rows[torch.randperm(len(rows))].tensor_split(batches):
                optimiser.zero_grad()
                loss(network(features.take(batch, device)), opinions[batch].to(device)).backward()
                torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
                optimiser.step()
                rates.step()
        line = np.polyfit(predict(network, features, rows).double().numpy(), opinions[rows].double().numpy(), 1)
        network.scale = torch.tensor(line, dtype=torch.float32, device=device)
    return network


@torch.no_grad()
def predict(network: Network, features: Features, rows: Tensor) -> Tensor:
    network.eval()
    return torch.cat([network(features.take(batch, network.scale.device)).cpu() for batch in rows.split(256)])


def cross_validate(
    features: Features,
    opinions: Tensor,
    folds: Tensor,
    variant: Variant,
    schedule: Schedule,
    progress: Callable[[], object] = lambda: None,
) -> Tensor:
    """Each row's score, from the network that was trained without its fold."""
    predictions = torch.empty(len(folds))
    for fold in folds.unique():
        unseen, seen = torch.where(folds == fold)[0], torch.where(folds != fold)[0]
        predictions[unseen] = predict(fit(features, opinions, seen, variant, schedule), features, unseen)
        progress()
    return predictions
