"""Check whether converted weights fit in RAM. Unlike memory-mapped weights, they cannot be dropped and read again."""

_FOR_THE_REST = 12 * 2**30  # RAM kept for the system, ComfyUI and as much of the encoder as will fit


def ram_holds(size: float, ram_bytes: int) -> bool:
    return size <= max(ram_bytes - _FOR_THE_REST, ram_bytes / 8)
