"""Chooses how an edit gets back the detail that it lacks: the source's own, borrowed texture, or grain."""

from dataclasses import replace
from functools import partial

import numpy as np

from ...common.notices import Notice
from ..align import in_frame
from ..arrays import Array, size_of, together
from ..detail.deciding import has_lost_detail, transfer_within, whole_transfer
from ..detail.transfer import Transfer
from ..filters import local_max, local_min
from ..resampling import resized
from ..texture.borrowing import borrow
from ..texture.grain import missing_grain
from .analysis import Analysis
from .blend import Corrections
from .closeup import Closeup
from .intent import Intent
from .margins import carried_on
from .pair import MOST_PIXELS, Pair

_LEAST_AGREEMENT = 0.15
_WIDE = 7  # of the model's pixels, from the middle of a change to its edge


def objection_of(intent: Intent) -> Notice | None:
    """Returns the instruction's reason against giving the source's detail back, if it has one."""
    if intent.removes_detail:
        return Notice("restore.asks_for_less_detail")
    if intent.restyles:
        return Notice("restore.asks_for_a_style")
    return Notice("restore.asks_for_a_framing") if intent.reframes else None


def with_detail_all_over(pair: Pair, analysis: Analysis) -> Corrections | None:
    """For a change of the whole image. The parts that the model drew get grain as strong as the edited source's."""
    # An edit that has the source's size has little to gain, so it must agree much better.
    least = 0 if pair.mode == "detail" else _LEAST_AGREEMENT if pair.is_smaller else 0.8
    visible = in_frame(analysis.flow)
    if (transfer := whole_transfer(analysis.source, analysis.aligned, visible, pair.pixels, least)) is None:
        return None
    kept, corrections = transfer.kept > 0.9, Corrections(analysis.flow, transfer=transfer)
    if kept.all():
        return corrections
    corrections = replace(corrections, margins=carried_on(analysis.source, analysis.aligned, visible))
    grain = missing_grain(pair.source, pair.edit, analysis.aligned, resized(kept, size_of(analysis.aligned)) > 0.5)
    if pair.intent.removes_detail or not grain:
        return corrections
    return replace(corrections, grain=replace(grain, tile=grain.tile @ np.median(transfer.gains[kept], axis=0).T))


def transfer_where_wide(pair: Pair, area: Array, analysis: Analysis) -> Transfer | None:
    """At the size of the fit, a removed wire passes for a change of colour, and the transfer would put it back."""
    wide = local_max(local_min(area, _WIDE), _WIDE + 2)
    within = resized(wide, size_of(analysis.source)) > 0
    if not (transfer := transfer_in(pair, within, analysis.source, analysis.corrected, analysis.flow)):
        return None
    return replace(transfer, kept=transfer.kept * resized(wide, size_of(transfer.kept)))


def transfer_in(pair: Pair, area: Array, before: Array, after: Array, flow: Array) -> Transfer | None:
    if pair.mode == "detail":
        return whole_transfer(before, after, in_frame(flow), pair.pixels, least=0)
    if pair.mode == "whole" or objection_of(pair.intent) or not pair.has_lost_detail:
        return None
    if pair.intent.only_tone:  # nothing was to be removed, so nothing can come back
        return whole_transfer(before, after, in_frame(flow), pair.pixels, _LEAST_AGREEMENT)
    return transfer_within(area, before, after, in_frame(flow), pair.pixels)


def with_texture(pair: Pair, corrections: Corrections, close: Closeup, drawn: Array, doubtful: Array) -> Corrections:
    """The masks have the close-up's size. Nothing is borrowed from `doubtful`, which may be what was removed."""
    if pair.intent.removes_detail:
        return corrections
    untouched = close.visible & ~drawn
    grain = partial(missing_grain, pair.source, pair.edit, close.edit, untouched)
    # The close-up of a very large edit has less detail than the edit, unless that was only enlarged.
    is_sharper = pair.pixels > MOST_PIXELS and not has_lost_detail(pair.source, pair.enlarged())
    if pair.is_draft or is_sharper or pair.mode == "whole" or objection_of(pair.intent):
        return replace(corrections, grain=grain())
    if corrections.transfer:
        drawn = drawn & ~close.mask(corrections.transfer.kept > 0.99)
    guide = corrections.margins.pixels if corrections.margins else close.edit
    texture = partial(borrow, pair.source, close.source, guide, drawn, untouched & ~doubtful, close.softness)
    made = together(texture, grain)
    return replace(corrections, texture=made[0], grain=made[1])
