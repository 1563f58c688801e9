"""Decides how an edit is blended into its source: where, with which corrections, and with which detail."""

from dataclasses import dataclass, field, replace

import numpy as np
from PIL import Image
from scipy import ndimage

from ...common.notices import Notice, Words, sentences
from ..align import find_flow, in_frame, warp
from ..arrays import Array, blurred, distance_to, fade, grown, length, resized, size_of, unit_of
from ..detail.deciding import has_lost_detail, is_smaller, transfer_within, whole_transfer
from ..detail.transfer import Transfer
from ..texture.borrowing import borrow
from ..texture.grain import missing_grain
from .analysis import FAINT_CAST, LARGEST_CAST, Analysis, analyse, is_sharpened, is_unchanged, reduced, why_whole
from .blend import Corrections
from .cast import Cast, as_tone_change, fit_cast
from .closeup import MOST_PIXELS, Closeup, close_up
from .intent import Intent
from .margins import carried_on
from .outline import Outline, trace
from .placement import Frame, inside_frame

_VISIBLE_DRIFT = 0.5  # pixels
_VISIBLE_CAST = 1.0  # levels of 255
_LEAST_AGREEMENT = 0.15
_WIDE = 15  # of the model's pixels
_DRAWN = 12.0  # levels that no change of tone explains
_SMALLEST = 16  # pixels along a side; below this there is nothing to compare


@dataclass(frozen=True)
class Plan:
    weight: Array | None
    """How much of each pixel comes from the edit. None means all of every pixel."""
    message: Words = ""
    """For the caller to tell. Planning itself says nothing, because drafts are planned too."""
    corrections: Corrections = field(default_factory=Corrections)
    is_unchanged: bool = False

    @property
    def carried(self) -> float:
        if (transfer := self.corrections.transfer) is None:
            return 0.0
        weight = np.ones_like(transfer.kept) if self.weight is None else resized(self.weight, size_of(transfer.kept))
        return float((weight * transfer.kept).sum() / (weight.sum() + 1e-6))

    def saying(self, more: Notice) -> "Plan":
        return replace(self, message=sentences(self.message, more))


@dataclass
class Planner:
    """Plans for an RGB source and an edit that shows the same frame at any size."""

    source: Array
    original: Image.Image
    mode: str
    intent: Intent
    frame: Frame | None = None
    """What the editor gave, if `original` was filled up to the source's frame."""
    is_draft: bool = False
    """A draft borrows no texture, because the model draws it again."""

    def __post_init__(self) -> None:
        self.edit = self.original.resize(size_of(self.source), Image.Resampling.BICUBIC)
        self.pixels = self.original.width * self.original.height

    def for_image(self) -> Plan:
        if self.mode in ("whole", "off"):
            return Plan(None, Notice("restore.whole_by_choice", mode=self.mode))
        if min(self.edit.size) < _SMALLEST:
            return Plan(None, Notice("restore.whole", reason=Notice("restore.too_small")))
        analysis = analyse(*reduced(self.source, self.edit), self.intent.is_given and not self.intent.changes_tone)
        if self.mode == "detail":
            return self._whole(analysis, Notice("restore.set_to_detail"))
        is_idle = is_unchanged(analysis, self.intent)  # so far as shows at this size
        if self.mode == "auto" and not is_idle and (reason := why_whole(analysis, self.intent)):
            return self._whole(analysis, reason).saying(Notice("restore.try_local"))
        plan = self._local(analysis)
        if plan.is_unchanged or plan.weight is None:
            return plan
        drift = float(np.hypot(*analysis.flow.T).max()) * self.source.shape[1] / analysis.flow.shape[1]
        kept = Notice("restore.local", share=share_of(plan.weight))
        return replace(plan, message=sentences(kept, _what_was_undone(drift, analysis.cast_levels), plan.message))

    def for_mask(self, weight: Array) -> Plan:
        """The source is the crop around the mask. The plan's message only adds to the caller's."""
        if self.mode == "off" or min(self.edit.size) < _SMALLEST:
            return Plan(weight)
        before, after = reduced(self.source, self.edit)
        analysis = analyse(before, after)
        if self.mode == "local":
            plan = self._local(analysis)
            return replace(plan, weight=weight * plan.weight)
        is_idle = is_unchanged(analysis, self.intent) and self._shows_nothing(analysis)
        if is_idle and self.mode == "auto":
            return Plan(np.zeros_like(weight), Notice("restore.no_local_change"), is_unchanged=True)
        corrections = self._from_context(analysis, after, resized(weight, size_of(before)) > 0)
        plan = Plan(weight, _what_was_added(corrections), corrections, is_idle)
        if self.intent.changes_tone and not corrections.transfer and has_lost_detail(self.source, self.original):
            reason = self._objection() or Notice("restore.other_structure")
            return plan if self.mode == "whole" else plan.saying(Notice("restore.enlarged", reason=reason))
        return plan

    def _whole(self, analysis: Analysis, reason: Notice) -> Plan:
        is_idle = is_unchanged(analysis, self.intent)
        plain = Plan(None, Notice("restore.whole", reason=reason), self._to_the_edges(analysis), is_idle)
        if self.mode != "detail":
            if not has_lost_detail(self.source, self.original):
                return plain
            if objection := self._objection() or self._only_detail_changed(analysis):
                return plain.saying(Notice("restore.enlarged", reason=objection))
        # An edit that has the source's size has little to gain, so it must agree much better.
        least = 0 if self.mode == "detail" else _LEAST_AGREEMENT if is_smaller(self.source, self.original) else 0.8
        transfer = whole_transfer(analysis.source, analysis.aligned, in_frame(analysis.flow), self.pixels, least)
        if transfer is None:
            return plain.saying(Notice("restore.enlarged", reason=Notice("restore.other_structure")))
        corrections = self._beside(transfer, analysis)
        return replace(plain, corrections=corrections).saying(Notice("restore.detail_kept", share=transfer.kept.mean()))

    def _to_the_edges(self, analysis: Analysis) -> Corrections:
        """Around a placed edit lies the source with the edit's tone. What the editor drew must not end there."""
        if self.frame is None:
            return Corrections()
        source, edit, visible = analysis.source, analysis.aligned, inside_frame(self.frame, size_of(analysis.source))
        is_drawn = length(blurred(edit - as_tone_change(source, edit), 2)) > _DRAWN
        if (margins := carried_on(source, edit, visible, is_drawn & visible)) is None:
            return Corrections()
        share = margins.filled * fade(distance_to(margins.region), unit_of(edit))
        return Corrections(margins=replace(margins, filled=share) if share.any() else None)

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

    def _traced(self, analysis: Analysis) -> tuple[Closeup, Outline]:
        close = close_up(self.source, self.original, analysis.flow, analysis.cast, self.frame)
        changes = analysis.changes
        return close, trace(close.source, close.edit, close.visible, close.mask(changes.region), changes.redrawn)

    def _shows_nothing(self, analysis: Analysis) -> bool:
        outline = self._traced(analysis)[1]
        return not (outline.region.any() or outline.discarded)

    def _local(self, analysis: Analysis) -> Plan:
        close, outline = self._traced(analysis)
        discarded = Notice("restore.discarded", count=outline.discarded) if outline.discarded else None
        if not outline.region.any():
            nothing = np.zeros(self.source.shape[:2], np.float32)
            return Plan(nothing, sentences(Notice("restore.no_local_change"), discarded), is_unchanged=True)
        margins = carried_on(close.source, close.edit, close.visible, outline.region)
        weight = (replace(outline, region=margins.region) if margins else outline).weight()
        unit, corrected = unit_of(analysis.source), analysis.corrected
        agrees = (~analysis.changes.region & analysis.changes.unremarkable)[..., None]
        seam = blurred((analysis.source - corrected) * agrees, 1.5 * unit) / (blurred(agrees, 1.5 * unit) + 0.05)
        transfer = self._transfer_where_wide(weight > 0, analysis)
        corrections = Corrections(analysis.flow, analysis.cast, seam, transfer=transfer, margins=margins)
        # A redrawn image is a poor guide to the source's detail, which is worth having only if the edit is smaller.
        is_no_guide = outline.is_redrawn and not is_smaller(self.source, self.original)
        corrections = self._with_texture(corrections, close, weight > 0, outline.doubtful | is_no_guide)
        edge = margins.notice(weight) if margins else None
        message = sentences(_what_was_added(corrections), edge, discarded)
        return Plan(resized(weight, size_of(self.source)), message, corrections)

    def _from_context(self, analysis: Analysis, after: Array, masked: Array) -> Corrections:
        before = analysis.source
        context = ~grown(masked, 4 * unit_of(before))  # the model may draw a token or two beyond the mask
        if context.mean() < 0.02:
            still = np.zeros((*masked.shape, 2), dtype=np.float32)
            return Corrections(transfer=self._transfer_within(masked, before, after, still))
        flow = find_flow(before, after, context)
        aligned = warp(after, flow, order=3)
        cast = fit_cast(before, aligned, context)
        if cast.size_on(aligned, context) > (FAINT_CAST if self.intent.changes_tone else LARGEST_CAST):
            cast = Cast()  # so large a change is the edit itself, applied to the whole crop
        transfer = self._transfer_within(masked, before, cast.undo(aligned), flow)
        close = close_up(self.source, self.original, flow, cast, self.frame)
        drawn, spoilt = close.mask(masked), close.mask(analysis.changes.region)
        margins = carried_on(close.source, close.edit, close.visible, drawn)
        return self._with_texture(Corrections(flow, cast, transfer=transfer, margins=margins), close, drawn, spoilt)

    def _transfer_where_wide(self, area: Array, analysis: Analysis) -> Transfer | None:
        """At the size of the fit, a removed wire passes for a change of colour, and the transfer would put it back."""
        wide = ndimage.maximum_filter(ndimage.minimum_filter(area, _WIDE), _WIDE + 4)
        within = resized(wide, size_of(analysis.source)) > 0
        if not (transfer := self._transfer_within(within, analysis.source, analysis.corrected, analysis.flow)):
            return None
        return replace(transfer, kept=transfer.kept * resized(wide, size_of(transfer.kept)))

    def _transfer_within(self, area: Array, before: Array, after: Array, flow: Array) -> Transfer | None:
        if self.mode == "detail":
            return whole_transfer(before, after, in_frame(flow), self.pixels, least=0)
        if self.mode == "whole" or self._objection() or not has_lost_detail(self.source, self.original):
            return None
        if self.intent.only_tone:  # nothing was to be removed, so nothing can come back
            return whole_transfer(before, after, in_frame(flow), self.pixels, _LEAST_AGREEMENT)
        return transfer_within(area, before, after, in_frame(flow), self.pixels)

    def _with_texture(self, corrections: Corrections, close: Closeup, drawn: Array, doubtful: Array) -> Corrections:
        """The masks have the close-up's size. Nothing is borrowed from `doubtful`, which may be what was removed."""
        if self.intent.removes_detail:
            return corrections
        untouched = close.visible & ~drawn
        corrections = replace(corrections, grain=missing_grain(self.source, self.edit, close.edit, untouched))
        # The close-up of a very large edit has less detail than the edit, unless that was only enlarged.
        is_sharper = self.pixels > MOST_PIXELS and not has_lost_detail(self.source, self.edit)
        if self.is_draft or is_sharper or self.mode == "whole" or self._objection():
            return corrections
        if corrections.transfer:
            drawn = drawn & ~close.mask(corrections.transfer.kept > 0.99)
        guide = corrections.margins.pixels if corrections.margins else close.edit
        return replace(corrections, texture=borrow(self.source, guide, drawn, untouched & ~doubtful, close.softness))

    def _beside(self, transfer: Transfer, analysis: Analysis) -> Corrections:
        """For a change of the whole image. The parts that the model drew get grain as strong as the edited source's."""
        kept, corrections = transfer.kept > 0.9, Corrections(analysis.flow, transfer=transfer)
        if kept.all():
            return corrections
        corrections = replace(
            corrections, margins=carried_on(analysis.source, analysis.aligned, in_frame(analysis.flow))
        )
        untouched = resized(kept, size_of(analysis.aligned)) > 0.5
        grain = missing_grain(self.source, self.edit, analysis.aligned, untouched)
        if self.intent.removes_detail or not grain:
            return corrections
        return replace(corrections, grain=replace(grain, tile=grain.tile @ np.median(transfer.gains[kept], axis=0).T))


def share_of(weight: Array) -> float:
    return np.count_nonzero(weight) / weight.size


def _what_was_added(corrections: Corrections) -> Words:
    borrows = corrections.texture is not None and corrections.texture.gains.any()
    inside = Notice("restore.detail_inside") if corrections.transfer else None
    return sentences(inside, Notice("restore.texture") if borrows else None)


def _what_was_undone(drift: float, cast_levels: float) -> Notice | None:
    """Mention only the corrections that are large enough to see."""
    if cast_levels < _VISIBLE_CAST:
        return Notice("restore.undid_drift", drift=drift) if drift >= _VISIBLE_DRIFT else None
    if drift < _VISIBLE_DRIFT:
        return Notice("restore.undid_cast", cast=cast_levels)
    return Notice("restore.undid_both", drift=drift, cast=cast_levels)
