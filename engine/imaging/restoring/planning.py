"""Decides how an edit is blended into its source: where, with which corrections, and with which detail."""

from dataclasses import dataclass, field, replace

import numpy as np
from PIL import Image

from ...common.notices import Notice, Words, sentences
from ..align import find_flow, in_frame, warp
from ..arrays import Array, blurred, distance_to, fade, grown, resized, size_of, unit_of
from ..detail.deciding import has_lost_detail, is_smaller, transfer_within, whole_transfer
from ..detail.transfer import Transfer
from ..texture.grain import missing_grain
from .analysis import FAINT_CAST, LARGEST_CAST, Analysis, analyse, is_sharpened, is_unchanged, reduced, why_whole
from .blend import Corrections
from .cast import Cast, fit_cast
from .intent import Intent

_VISIBLE_DRIFT = 0.5  # pixels
_VISIBLE_CAST = 1.0  # levels of 255
_SMALLEST = 16  # pixels along a side; below this there is nothing to compare
_FEATHER = 1.5  # in multiples of `unit_of`


@dataclass(frozen=True)
class Plan:
    weight: Array | None
    """How much of each pixel comes from the edit. None means all of every pixel."""
    message: Words = ""
    """For the caller to tell. Planning itself says nothing, because drafts are planned too."""
    corrections: Corrections = field(default_factory=Corrections)
    is_unchanged: bool = False

    def saying(self, more: Notice) -> "Plan":
        return replace(self, message=sentences(self.message, more))


class Planner:
    """Plans for an RGB source and an edit that shows the same frame at any size."""

    def __init__(self, source: Array, edit: Image.Image, mode: str, intent: Intent) -> None:
        self.source, self.original, self.mode, self.intent = source, edit, mode, intent
        self.edit = edit.resize(size_of(source), Image.Resampling.BICUBIC)
        self.pixels = edit.width * edit.height

    def for_image(self) -> Plan:
        if self.mode in ("whole", "off"):
            return Plan(None, Notice("restore.whole_by_choice", mode=self.mode))
        if min(self.edit.size) < _SMALLEST:
            return Plan(None, Notice("restore.whole", reason=Notice("restore.too_small")))
        analysis = analyse(*reduced(self.source, self.edit))
        if self.mode == "detail":
            return self._whole(analysis, Notice("restore.set_to_detail"))
        if self.mode == "auto" and (reason := why_whole(analysis, self.intent)):
            return self._whole(analysis, reason).saying(Notice("restore.try_local"))
        weight, corrections = self._local(analysis)
        if not weight.any():
            return Plan(weight, Notice("restore.no_local_change"), is_unchanged=True)
        drift = float(np.hypot(*analysis.flow.T).max()) * self.source.shape[1] / analysis.flow.shape[1]
        kept = Notice("restore.local", share=share_of(weight))
        message = sentences(kept, _what_was_undone(drift, analysis.cast_levels), _detail_inside(corrections))
        return Plan(weight, message, corrections)

    def for_mask(self, weight: Array) -> Plan:
        """The source is the crop around the mask. The plan's message only adds to the caller's."""
        if self.mode == "off" or min(self.edit.size) < _SMALLEST:
            return Plan(weight)
        before, after = reduced(self.source, self.edit)
        analysis = analyse(before, after)
        if self.mode == "local":
            changed, corrections = self._local(analysis)
            weight = weight * changed
        else:
            corrections = self._from_context(before, after, resized(weight, size_of(before)) > 0)
        return Plan(weight, _detail_inside(corrections), corrections, is_unchanged(analysis))

    def _whole(self, analysis: Analysis, reason: Notice) -> Plan:
        plain = Plan(None, Notice("restore.whole", reason=reason), is_unchanged=is_unchanged(analysis))
        if self.mode != "detail":
            if not has_lost_detail(self.source, self.original):
                return plain
            if objection := self._objection() or self._only_detail_changed(analysis):
                return plain.saying(Notice("restore.enlarged", reason=objection))
        # An edit that has the source's size has little to gain, so it must agree much better.
        least = 0 if self.mode == "detail" else 0.15 if is_smaller(self.source, self.original) else 0.8
        transfer = whole_transfer(analysis.source, analysis.aligned, in_frame(analysis.flow), self.pixels, least)
        if transfer is None:
            return plain.saying(Notice("restore.enlarged", reason=Notice("restore.other_structure")))
        corrections = Corrections(analysis.flow, grain=self._grain_beside(transfer), transfer=transfer)
        return replace(plain, corrections=corrections).saying(Notice("restore.detail_kept", share=transfer.kept.mean()))

    def _objection(self) -> Notice | None:
        """Returns the instruction's reason against giving the source's detail back, if it has one."""
        if self.intent.removes_detail:
            return Notice("restore.asks_for_less_detail")
        if self.intent.restyles:
            return Notice("restore.asks_for_a_style")
        return Notice("restore.asks_for_a_framing") if self.intent.reframes else None

    def _only_detail_changed(self, analysis: Analysis) -> Notice | None:
        if self.intent.changes_tone:
            return None
        is_idle = not analysis.changes.region.any() and analysis.cast_levels < FAINT_CAST
        return Notice("restore.detail_would_undo") if is_idle or is_sharpened(analysis) else None

    def _local(self, analysis: Analysis) -> tuple[Array, Corrections]:
        unit, distance, corrected = unit_of(analysis.source), distance_to(analysis.changes.region), analysis.corrected
        # If the whole image was redrawn, the edit's faint parts cannot be detected, so a wider margin is kept.
        margin = unit * (3.0 if analysis.changes.redrawn else 0.3)
        weight = fade((distance - margin).clip(min=0), _FEATHER * unit)
        agrees = ((distance > 0) & analysis.changes.unremarkable)[..., None]
        seam = blurred((analysis.source - corrected) * agrees, 1.5 * unit) / (blurred(agrees, 1.5 * unit) + 0.05)
        grain = self._grain((distance > 3 * unit) & (distance < 25 * unit))
        transfer = self._transfer_within(weight > 0, analysis.source, corrected, analysis.flow)
        return resized(weight, size_of(self.source)), Corrections(analysis.flow, analysis.cast, seam, grain, transfer)

    def _from_context(self, before: Array, after: Array, masked: Array) -> Corrections:
        context = ~grown(masked, 4 * unit_of(before))  # the model may draw a token or two beyond the mask
        if context.mean() < 0.02:
            still = np.zeros((*masked.shape, 2), dtype=np.float32)
            return Corrections(transfer=self._transfer_within(masked, before, after, still))
        flow = find_flow(before, after, context)
        aligned = warp(after, flow, order=3)
        cast = fit_cast(before, aligned, context)
        if cast.size_on(aligned[context]) > (FAINT_CAST if self.intent.changes_tone else LARGEST_CAST):
            cast = Cast()  # so large a change is the edit itself, applied to the whole crop
        transfer = self._transfer_within(masked, before, cast.undo(aligned), flow)
        return Corrections(flow, cast, grain=self._grain(context), transfer=transfer)

    def _transfer_within(self, area: Array, before: Array, after: Array, flow: Array) -> Transfer | None:
        if self.mode == "detail":
            return whole_transfer(before, after, in_frame(flow), self.pixels, least=0)
        if self.mode == "whole" or self._objection() or not has_lost_detail(self.source, self.original):
            return None
        return transfer_within(area, before, after, in_frame(flow), self.pixels)

    def _grain(self, near: Array, only_if_flat: bool = False) -> Array | None:
        return None if self.intent.removes_detail else missing_grain(self.source, self.edit, near, only_if_flat)

    def _grain_beside(self, transfer: Transfer) -> Array | None:
        """Returns grain for the parts that the model drew, as strong as the source's is after the edit."""
        kept = transfer.kept > 0.9
        grain = None if kept.all() else self._grain(kept, only_if_flat=True)
        return None if grain is None else grain @ np.median(transfer.gains[kept], axis=0).T


def share_of(weight: Array) -> float:
    return np.count_nonzero(weight) / weight.size


def _detail_inside(corrections: Corrections) -> Words:
    return "" if corrections.transfer is None else Notice("restore.detail_inside")


def _what_was_undone(drift: float, cast_levels: float) -> Notice | None:
    """Mention only the corrections that are large enough to see."""
    if cast_levels < _VISIBLE_CAST:
        return Notice("restore.undid_drift", drift=drift) if drift >= _VISIBLE_DRIFT else None
    if drift < _VISIBLE_DRIFT:
        return Notice("restore.undid_cast", cast=cast_levels)
    return Notice("restore.undid_both", drift=drift, cast=cast_levels)
