"""Decides how an edit is blended into its source: where, with which corrections, and with which detail."""

from dataclasses import dataclass, field, replace

import numpy as np
from PIL import Image

from .align import find_flow, in_frame, warp
from .analysis import FAINT_CAST, LARGEST_CAST, Analysis, analyse, is_sharpened, is_unchanged, reduced, why_whole
from .arrays import Array, blurred, distance_to, fade, grown, resized, size_of, unit_of
from .blend import Corrections
from .cast import Cast, fit_cast
from .detail.deciding import has_lost_detail, is_smaller, transfer_within, whole_transfer
from .detail.transfer import Transfer
from .grain import missing_grain
from .intent import Intent

_VISIBLE_DRIFT = 0.5  # pixels
_VISIBLE_CAST = 1.0  # levels of 255
_SMALLEST = 16  # pixels along a side; below this there is nothing to compare
_FEATHER = 1.5  # in multiples of `unit_of`
_DETAIL_INSIDE = " Where the edit only changed colour or light, the source's detail is kept."


@dataclass(frozen=True)
class Plan:
    weight: Array | None
    """How much of each pixel comes from the edit. None means all of every pixel."""
    message: str
    corrections: Corrections = field(default_factory=Corrections)
    is_unchanged: bool = False


class Planner:
    """Plans for an RGB source and an edit that shows the same frame at any size."""

    def __init__(self, source: Array, edit: Image.Image, mode: str, intent: Intent) -> None:
        self.source, self.original, self.mode, self.intent = source, edit, mode, intent
        self.edit = edit.resize(size_of(source), Image.Resampling.BICUBIC)
        self.pixels = edit.width * edit.height

    def for_image(self) -> Plan:
        if self.mode in ("whole", "off"):
            return Plan(None, f"Kept the whole edit, because restore is set to {self.mode}.")
        if min(self.edit.size) < _SMALLEST:
            return Plan(None, "Kept the whole edit: the image is too small to compare.")
        analysis = analyse(*reduced(self.source, self.edit))
        if self.mode == "detail":
            return self._whole(analysis, "restore is set to detail")
        if self.mode == "auto" and (reason := why_whole(analysis, self.intent)):
            plan = self._whole(analysis, reason)
            return replace(plan, message=f"{plan.message} Set restore to local to keep only local changes.")
        weight, corrections = self._local(analysis)
        if not weight.any():
            return Plan(weight, "Found no local change, so the result is the source.", is_unchanged=True)
        drift = float(np.hypot(*analysis.flow.T).max()) * self.source.shape[1] / analysis.flow.shape[1]
        message = f"Kept a local edit over {share_of(weight)} of the image; the rest is the source."
        message += _what_was_undone(drift, analysis.cast_levels) + _DETAIL_INSIDE * (corrections.transfer is not None)
        return Plan(weight, message, corrections)

    def for_mask(self, weight: Array) -> Plan:
        """The source is the crop around the mask. The plan's message only adds to the caller's."""
        if self.mode == "off" or min(self.edit.size) < _SMALLEST:
            return Plan(weight, "")
        before, after = reduced(self.source, self.edit)
        analysis = analyse(before, after)
        if self.mode == "local":
            changed, corrections = self._local(analysis)
            weight = weight * changed
        else:
            corrections = self._from_context(before, after, resized(weight, size_of(before)) > 0)
        return Plan(weight, _DETAIL_INSIDE * (corrections.transfer is not None), corrections, is_unchanged(analysis))

    def _whole(self, analysis: Analysis, reason: str) -> Plan:
        plain = Plan(None, f"Kept the whole edit: {reason}.", is_unchanged=is_unchanged(analysis))
        if self.mode != "detail":
            if not has_lost_detail(self.source, self.original):
                return plain
            if objection := self._objection() or self._only_detail_changed(analysis):
                return replace(plain, message=f"{plain.message} {_enlarged(objection)}")
        # An edit that has the source's size has little to gain, so it must agree much better.
        least = 0 if self.mode == "detail" else 0.15 if is_smaller(self.source, self.original) else 0.8
        transfer = whole_transfer(analysis.source, analysis.aligned, in_frame(analysis.flow), self.pixels, least)
        if transfer is None:
            return replace(plain, message=f"{plain.message} {_enlarged('too little of the structure is the same')}")
        message = f"{plain.message} The source's detail is kept in {transfer.kept.mean():.0%} of the image."
        corrections = Corrections(analysis.flow, grain=self._grain_beside(transfer), transfer=transfer)
        return replace(plain, message=message, corrections=corrections)

    def _objection(self) -> str | None:
        """Returns the instruction's reason against giving the source's detail back, if it has one."""
        for applies, asked in (
            (self.intent.removes_detail, "less detail"),
            (self.intent.restyles, "another style"),
            (self.intent.reframes, "another framing"),
        ):
            if applies:
                return f"the instruction asks for {asked}"
        return None

    def _only_detail_changed(self, analysis: Analysis) -> str | None:
        if self.intent.changes_tone:
            return None
        is_idle = not analysis.changes.region.any() and analysis.cast_levels < FAINT_CAST
        return "the detail would undo this edit" if is_idle or is_sharpened(analysis) else None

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


def share_of(weight: Array) -> str:
    return f"{np.count_nonzero(weight) / weight.size:.1%}"


def _enlarged(reason: str) -> str:
    return f"It has the model's resolution and none of the source's detail, because {reason}."


def _what_was_undone(drift: float, cast_levels: float) -> str:
    """Mention only the corrections that are large enough to see."""
    undone = []
    if drift >= _VISIBLE_DRIFT:
        undone.append(f"a drift of up to {drift:.1f} px")
    if cast_levels >= _VISIBLE_CAST:
        undone.append(f"a colour cast of {cast_levels:.1f} levels")
    return f" Undid {' and '.join(undone)}." if undone else ""
