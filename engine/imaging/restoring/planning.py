"""Decides how an edit is blended into its source: where, and with which corrections."""

from dataclasses import dataclass, field, replace

import numpy as np

from ...common.notices import Notice, Words, sentences
from ..align import find_flow
from ..arrays import Array, hypot, length, planes_of, size_of, unit_of
from ..filters import blurred, distance_to, fade, grown
from ..patch import Drawn
from ..resampling import LANCZOS, resized, warp
from .analysis import (
    FAINT_CAST,
    LARGEST_CAST,
    Analysis,
    analyse,
    is_sharpened,
    is_unchanged,
    why_whole,
    with_cast_from_afar,
)
from .blend import Corrections
from .cast import Cast, as_tone_change, fit_cast
from .closeup import Closeup, close_up
from .margins import carried_on
from .outline import Outline, trace
from .pair import Pair
from .placement import inside_frame
from .sharpening import objection_of, transfer_in, transfer_where_wide, with_detail_all_over, with_texture

_VISIBLE_DRIFT = 0.5  # pixels
_VISIBLE_CAST = 1.0  # levels of 255
_DRAWN = 12.0  # levels that no change of tone explains
_SMALLEST = 16  # pixels along a side; below this there is nothing to compare
_NOWHERE = np.zeros((1, 1), np.float32)


@dataclass(frozen=True)
class Plan:
    weight: Array | None
    """How much of each pixel comes from the edit, at any size. None means all of every pixel."""
    message: Words = ""
    """For the caller to tell. Planning itself says nothing, because drafts are planned too."""
    corrections: Corrections = field(default_factory=Corrections)
    is_unchanged: bool = False
    drawn: Drawn | None = None

    @property
    def carried(self) -> float:
        if (transfer := self.corrections.transfer) is None:
            return 0.0
        weight = np.ones_like(transfer.kept) if self.weight is None else resized(self.weight, size_of(transfer.kept))
        return float((weight * transfer.kept).sum() / (weight.sum() + 1e-6))

    def saying(self, more: Notice) -> "Plan":
        return replace(self, message=sentences(self.message, more))


def plan_image(pair: Pair) -> Plan:
    intent = pair.intent
    if pair.mode in ("whole", "off"):
        return Plan(None, Notice("restore.whole_by_choice", mode=pair.mode))
    if min(size_of(pair.source)) < _SMALLEST:
        return Plan(None, Notice("restore.whole", reason=Notice("restore.too_small")))
    analysis = analyse(*pair.reduced, pair.flow, intent.is_given and not intent.changes_tone)
    if pair.mode == "detail":
        return _whole(pair, analysis, Notice("restore.set_to_detail"))
    is_idle = is_unchanged(analysis, intent)  # so far as shows at this size
    if pair.mode == "auto" and not is_idle and (reason := why_whole(analysis, intent)):
        return _whole(pair, analysis, reason).saying(Notice("restore.try_local"))
    plan = _local(pair, with_cast_from_afar(analysis, pair.intent))
    if plan.is_unchanged or plan.weight is None:
        return plan
    drift = float(hypot(*planes_of(analysis.flow)).max()) * pair.source.shape[1] / analysis.flow.shape[1]
    kept = Notice("restore.local", share=np.count_nonzero(plan.weight) / plan.weight.size)
    return replace(plan, message=sentences(kept, _what_was_undone(drift, analysis.cast_levels), plan.message))


def plan_mask(pair: Pair, weight: Array) -> Plan:
    """The source is the crop around the mask. The plan's message only adds to the caller's."""
    if pair.mode == "off" or min(size_of(pair.source)) < _SMALLEST:
        return Plan(weight)
    analysis = analyse(*pair.reduced, pair.flow)
    if pair.mode == "local":
        plan = _local(pair, with_cast_from_afar(analysis, pair.intent))
        return plan if plan.weight is None else replace(plan, weight=weight * resized(plan.weight, size_of(weight)))
    is_idle = is_unchanged(analysis, pair.intent) and _shows_nothing(pair, analysis)
    if is_idle and pair.mode == "auto":
        return Plan(_NOWHERE, Notice("restore.no_local_change"), is_unchanged=True)
    corrections, picture = _from_context(pair, analysis, resized(weight, size_of(analysis.source)) > 0)
    plan = Plan(weight, _what_was_added(corrections), corrections, is_idle, _drawn(pair, picture))
    if pair.intent.changes_tone and not corrections.transfer and pair.has_lost_detail:
        reason = objection_of(pair.intent) or Notice("restore.other_structure")
        return plan if pair.mode == "whole" else plan.saying(Notice("restore.enlarged", reason=reason))
    return plan


def _whole(pair: Pair, analysis: Analysis, reason: Notice) -> Plan:
    is_idle = is_unchanged(analysis, pair.intent)
    plain = Plan(None, Notice("restore.whole", reason=reason), _to_the_edges(pair, analysis), is_idle)
    if pair.mode != "detail":
        if not pair.has_lost_detail:
            return plain
        if objection := objection_of(pair.intent) or _only_detail_changed(pair, analysis):
            return plain.saying(Notice("restore.enlarged", reason=objection))
    if (corrections := with_detail_all_over(pair, analysis)) is None or corrections.transfer is None:
        return plain.saying(Notice("restore.enlarged", reason=Notice("restore.other_structure")))
    kept = Notice("restore.detail_kept", share=corrections.transfer.kept.mean())
    return replace(plain, corrections=corrections).saying(kept)


def _to_the_edges(pair: Pair, analysis: Analysis) -> Corrections:
    """Around a placed edit lies the source with the edit's tone. What the editor drew must not end there."""
    if pair.frame is None:
        return Corrections()
    source, edit, visible = analysis.source, analysis.aligned, inside_frame(pair.frame, size_of(analysis.source))
    is_drawn = length(blurred(edit - as_tone_change(source, edit), 2)) > _DRAWN
    if (margins := carried_on(source, edit, visible, is_drawn & visible)) is None:
        return Corrections()
    share = margins.filled * fade(distance_to(margins.region, unit_of(edit)), unit_of(edit))
    return Corrections(margins=replace(margins, filled=share) if share.any() else None)


def _only_detail_changed(pair: Pair, analysis: Analysis) -> Notice | None:
    if pair.intent.changes_tone:
        return None
    is_idle = not analysis.changes.region.any() and analysis.cast_levels < FAINT_CAST
    return Notice("restore.detail_would_undo") if is_idle or is_sharpened(analysis) else None


def _traced(pair: Pair, analysis: Analysis) -> tuple[Closeup, Outline]:
    close, changes = close_up(pair, analysis.flow, analysis.cast), analysis.changes
    rough, is_shrunk = close.mask(changes.region), pair.source.shape[1] > 1.5 * pair.close_size[0]
    return close, trace(close.source, close.edit, close.visible, rough, changes.redrawn, is_shrunk)


def _shows_nothing(pair: Pair, analysis: Analysis) -> bool:
    outline = _traced(pair, analysis)[1]
    return not (outline.region.any() or outline.discarded)


def _local(pair: Pair, analysis: Analysis) -> Plan:
    close, outline = _traced(pair, analysis)
    discarded = Notice("restore.discarded", count=outline.discarded) if outline.discarded else None
    if not outline.region.any():
        drawn = _drawn(pair, close.edit, outline.left_out)
        return Plan(_NOWHERE, sentences(Notice("restore.no_local_change"), discarded), is_unchanged=True, drawn=drawn)
    margins = carried_on(close.source, close.edit, close.visible, outline.region)
    weight = (replace(outline, region=margins.region) if margins else outline).weight()
    seam = _seam(analysis, weight)
    drawn = _drawn(pair, margins.pixels if margins else close.edit, outline.left_out, seam)
    transfer = transfer_where_wide(pair, weight > 0, analysis)
    corrections = Corrections(analysis.flow, analysis.cast, seam, transfer=transfer, margins=margins)
    # A redrawn image is a poor guide to the source's detail, which is worth having only if the edit is smaller.
    is_no_guide = outline.is_loose and not pair.is_smaller
    corrections = with_texture(pair, corrections, close, weight > 0, outline.doubtful | is_no_guide)
    if corrections.texture:
        corrections = replace(corrections, texture=corrections.texture.with_own_detail_in(outline.dust))
    edge = margins.notice(weight) if margins else None
    return Plan(weight, sentences(_what_was_added(corrections), edge, discarded), corrections, drawn=drawn)


def _drawn(pair: Pair, picture: Array, left_out: Array | None = None, seam: Array | None = None) -> Drawn:
    def make() -> Array:
        return picture if seam is None else picture + resized(seam, size_of(picture))

    return Drawn(
        (0, 0, *size_of(pair.source)), make, np.zeros(picture.shape[:2], bool) if left_out is None else left_out
    )


def _seam(analysis: Analysis, weight: Array) -> Array:
    """In a redrawn image, the two differ more, so their difference is evened out over a longer way."""
    changes = analysis.changes
    agrees = ~changes.region & changes.unremarkable
    if changes.redrawn:
        agrees &= resized(weight, size_of(agrees)) < 0.999
    size, unit = (max(1, agrees.shape[1] // 4), max(1, len(agrees) // 4)), unit_of(agrees) / 4
    parts = (resized(each, size) for each in ((analysis.source - analysis.corrected) * agrees[..., None], agrees))
    total, share = (blurred(each, 1.5 * unit) + 0.3 * changes.redrawn * blurred(each, 5 * unit) for each in parts)
    return total / (share[..., None] + 0.05)


def _from_context(pair: Pair, analysis: Analysis, masked: Array) -> tuple[Corrections, Array]:
    """Also returns the corrected edit."""
    before, after = pair.reduced
    context = ~grown(masked, 4 * unit_of(before))  # the model may draw a token or two beyond the mask
    if context.mean() < 0.02:
        transfer = transfer_in(pair, masked, before, after, np.zeros_like(analysis.flow))
        return Corrections(transfer=transfer), pair.close[1]
    flow = find_flow(before, after, context)
    aligned = warp(after, flow, LANCZOS)
    cast = fit_cast(before, aligned, context)
    if cast.size_on(aligned, context) > (FAINT_CAST if pair.intent.changes_tone else LARGEST_CAST):
        cast = Cast()  # so large a change is the edit itself, applied to the whole crop
    transfer = transfer_in(pair, masked, before, cast.undo(aligned), flow)
    close = close_up(pair, flow, cast)
    drawn, spoilt = close.mask(masked), close.mask(analysis.changes.region)
    margins = carried_on(close.source, close.edit, close.visible, drawn)
    corrections = Corrections(flow, cast, transfer=transfer, margins=margins)
    return with_texture(pair, corrections, close, drawn, spoilt), close.edit


def _what_was_added(corrections: Corrections) -> Words:
    texture = corrections.texture
    return sentences(
        Notice("restore.detail_inside") if corrections.transfer else None,
        Notice("restore.texture") if texture and texture.gains.any() else None,
        Notice("restore.small_print") if texture and texture.has_small_print else None,
    )


def _what_was_undone(drift: float, cast_levels: float) -> Notice | None:
    """Mention only the corrections that are large enough to see."""
    if cast_levels < _VISIBLE_CAST:
        return Notice("restore.undid_drift", drift=drift) if drift >= _VISIBLE_DRIFT else None
    if drift < _VISIBLE_DRIFT:
        return Notice("restore.undid_cast", cast=cast_levels)
    return Notice("restore.undid_both", drift=drift, cast=cast_levels)
