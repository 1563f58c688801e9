"""Decides, region by region, whether an edit kept the source's structure or drew something else."""

from dataclasses import dataclass

import numpy as np
import scipy

from ..arrays import Array
from ..filters import distance_to, grown
from ..labels import labelled
from .gains import Moments, smoothed

_ODD = 3.0  # times the share of an edit's detail that is usually unexplained


@dataclass(frozen=True)
class Evidence:
    """Masks of cells. A cell in neither is flat in both images, and so says nothing."""

    same: Array
    different: Array

    @property
    def agreement(self) -> float:
        """The share of the evidence that lies in wide areas which kept their structure.

        A restyle keeps an outline here and there, but no whole area.
        """
        same, different = (
            smoothed(each.astype(np.float32), 0.02 * max(each.shape)) for each in (self.same, self.different)
        )
        return float(((self.same & (same > 3 * different)).sum() + 1) / (self.same.sum() + self.different.sum() + 1))


def evidence_of(broad: Moments, fine: Moments | None, gains: Array, expected: Array, visible: Array) -> Evidence:
    """`expected` is the least energy that the source's detail should have in the edit.

    `fine` holds the finest detail, in which blur shows. Without it, blur is not looked for.
    """
    unexplained = broad.unexplained(gains)
    noise = float(np.clip(np.quantile(unexplained, 0.25), 0.05, 1.5))
    is_new = unexplained > 4 * noise + 0.6 + 0.25 * broad.edit
    is_gone = (expected > 3 * noise + 0.6) & (broad.edit - noise < 0.12 * expected)
    # A removed wire is plain against the sky, but faint against rock. So follow a difference while it stands out.
    is_busy = broad.edit > 10 * noise
    usual = float(np.median(unexplained[is_busy] / broad.edit[is_busy])) if is_busy.any() else 1.0
    is_odd = unexplained > 4 * noise + 0.6 + _ODD * usual * broad.edit
    different = scipy.ndimage.binary_propagation(is_new | is_gone, np.ones((3, 3)), is_odd | is_new | is_gone)
    if fine is not None:
        sharp = fine.predicted(gains)
        telling = sharp / (sharp + noise / 2 + 0.1)
        # Every cell with detail has the same say, so that one sharp outline does not hide the blur beside it.
        left = smoothed(telling * np.minimum(1.3, fine.edit / (sharp + 1e-3)), 2) / (smoothed(telling, 2) + 1e-6)
        different |= (smoothed(telling, 2) > 0.4) & (left < 0.68)
    same = (broad.edit > 2 * noise + 0.1) & (unexplained - noise < 0.2 * broad.edit) & ~different
    return Evidence(same & visible, different & visible)


def kept_share(evidence: Evidence, follows_tone: Array) -> Array:
    """Returns how far each cell can be made from the source, from 0 to 1."""
    different = evidence.different
    # Two unrelated images agree here and there by chance, so agreement counts only where it is the rule.
    nearby_same, nearby_different = (smoothed(each.astype(np.float32), 4) for each in (evidence.same, different))
    same = evidence.same & (nearby_same > nearby_different)
    # A flat part, such as the inside of a new object, goes with the nearest evidence.
    flat_kept = (follows_tone & (nearby_different < 0.25)) | (distance_to(same) < distance_to(different))
    kept = ~grown(different, 1) & (same | flat_kept)
    labels, count = labelled(kept)
    kept &= (np.bincount(labels.ravel(), minlength=count + 1) > 0.001 * kept.size)[labels]
    return (2 * smoothed(kept.astype(np.float32), 1) - 1).clip(0, 1)
