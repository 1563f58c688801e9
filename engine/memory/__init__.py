"""Fitting the models into VRAM and RAM."""
