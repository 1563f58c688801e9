"""A gain map, in the terms of Ultra HDR and ISO 21496-1."""

from dataclasses import dataclass, replace

import numpy as np

from ...arrays import Array

PerChannel = tuple[float, ...]
"""One value for all channels, or three."""


@dataclass(frozen=True, eq=False)
class GainMap:
    """In linear light, HDR = (SDR + offset_sdr) * 2 ** stops - offset_hdr.

    The stops go from `least` at level 0 to `most` at level 255, with the level's share raised to 1 / `gamma`.
    """

    levels: Array
    """Height x width x 1 or 3 channels, in 8 bits and upright. It is often smaller than the photo."""
    least: PerChannel
    most: PerChannel
    gamma: PerChannel
    offset_sdr: PerChannel
    offset_hdr: PerChannel
    capacity: tuple[float, float]
    """The stops of a screen's headroom at which the map starts to apply, and applies in full."""
    profile: bytes | None = None
    """The colour space of the HDR image, if the file names one."""
    is_in_base_space: bool = True
    """Whether the gain applies in the photo's colour space, and not in that of `profile`."""
    has_iso_block: bool = False
    """Whether the source gave the scale in ISO 21496-1's block, which older programs report as unknown data."""

    def __post_init__(self) -> None:
        columns = self.least, self.most, self.gamma, self.offset_sdr, self.offset_hdr
        is_bounded = all(abs(value) < 1000 for column in (*columns, self.capacity) for value in column)
        is_ordered = min(self.gamma, default=0) > 0 and 0 <= self.capacity[0] < self.capacity[1]
        if not (is_bounded and is_ordered and all(len(column) in (1, 3) for column in columns)):
            raise ValueError("the gain map's scale is unusable")

    def with_one_scale(self) -> "GainMap":
        """Returns the same gains on one scale for all channels. Adobe writes three, which Android cannot read."""
        scales = np.unique(rows := self.rows()[:, :3], axis=0)
        if len(scales) == 1 or (span := (high := rows[:, 1].max()) - (low := rows[:, 0].min())) <= 0:
            return self
        stops = [least + (most - least) * np.linspace(0, 1, 256) ** (1 / gamma) for least, most, gamma in rows]
        tables = (255 * (np.array(stops) - low) / span).round().clip(0, 255).astype(np.uint8)
        levels = np.broadcast_to(self.levels, (*self.levels.shape[:2], 3))
        levels = np.dstack([table[levels[..., channel]] for channel, table in enumerate(tables)])
        return replace(self, levels=levels, least=(low,), most=(high,), gamma=(1,))

    def rows(self) -> Array:
        """Returns least, most, gamma and the two offsets, as one row for all channels or three rows."""
        return np.stack(np.broadcast_arrays(self.least, self.most, self.gamma, self.offset_sdr, self.offset_hdr), 1)
