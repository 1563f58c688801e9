"""Which layers `dit/precompute.py` runs once for all steps. They need not stay in VRAM."""

_ONCE_PER_RUN = ("connector.", "text_token_mapping", "txt_in", "time_in.", "vector_in.", "final_layer.adaLN")
_MODULATIONS = ("_mod.lin", "modulation.lin")


def runs_once(module_name: str) -> bool:
    """Whether a layer of the DiT is precomputed, instead of running at every step."""
    return module_name.startswith(_ONCE_PER_RUN) or any(mark in module_name for mark in _MODULATIONS)
