"""Trains the miniature, the small test model in engine/miniature/."""
